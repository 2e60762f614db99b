"""Bag-of-features person models, scored by equations 1-4 of Bäuml and Stiefelhagen (2011).

The paper leaves three cases open. A frame with no feature has no say in its track, and is accepted as nobody. A model
with no feature is never chosen. Where all models are equally far, they share the score equally.
"""

from collections.abc import Callable, Sequence

import faiss
import numpy as np

from streamreid.features.jit import kernel

_SKETCH = 32  # values; up to here faiss fuses distance and minimum into one loop, several times as fast


class BagScorer:
    """Holds the distance of each frame to the model of each track in another camera.

    A track is its camera and its frames' bags, float32 (features, values). `advance` is called after each model.
    An `approximate` search picks each neighbour by a short sketch; the distance to it is still the full one.
    """

    def __init__(
        self,
        tracks: Sequence[tuple[int, Sequence[np.ndarray]]],
        approximate: bool = False,
        advance: Callable[[], object] = lambda: None,
    ) -> None:
        bags = [bag for _, frames in tracks for bag in frames]
        features = np.concatenate(bags, dtype=np.float32)
        self._starts = np.cumsum([0] + [len(frames) for _, frames in tracks])  # each track's first frame
        cameras = np.array([camera for camera, _ in tracks])
        frame_of = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
        track_of = np.searchsorted(self._starts, frame_of, side="right") - 1
        searched = _sketches(features) if approximate else features

        self.distances = np.full((len(bags), len(tracks)), np.inf)
        """Equation 1, as (frames, tracks). Infinite within a camera, and where either side has no feature."""
        for camera in np.unique(cameras):
            queries = np.flatnonzero(cameras[track_of] != camera)
            keys, frames = searched[queries], frame_of[queries]
            described = np.unique(frames)
            for track in np.flatnonzero(cameras == camera):
                first, last = np.searchsorted(track_of, [track, track + 1])
                if last > first and len(queries):
                    nearest = first + faiss.knn(keys, searched[first:last], 1)[1].ravel()
                    sums = np.bincount(frames, _distances(features, queries, nearest))
                    self.distances[described, track] = sums[described]
                advance()

    def frame_scores(self, probe: int, gallery: Sequence[int], normalise: bool = True) -> np.ndarray:
        """(frames, gallery) for one track; higher is likelier, and minus infinity where nothing could be compared."""
        distances = self.distances[self._starts[probe] : self._starts[probe + 1], gallery]
        return normalised(distances) if normalise else -distances

    def track_scores(self, probe: int, gallery: Sequence[int], normalise: bool = True) -> np.ndarray:
        """Equation 4, the mean of the frames' scores, as (1, gallery)."""
        scores = self.frame_scores(probe, gallery, normalise)
        telling = np.isfinite(scores).any(axis=1)
        return scores[telling].mean(axis=0, keepdims=True) if telling.any() else scores[:1]


def normalised(distances: np.ndarray) -> np.ndarray:
    """Equations 2 and 3: each row mapped from nearest = 1 to farthest = 0, then scaled to a sum of 1.

    The paper prints equation 2 the other way up, against its own text. The division by the range cancels in equation 3.
    """
    compared = np.isfinite(distances)
    farthest = distances.max(axis=1, keepdims=True, where=compared, initial=0)
    scores = np.where(compared, farthest - distances, 0)
    scores = np.where(scores.any(axis=1, keepdims=True), scores, compared)
    return np.divide(scores, scores.sum(axis=1, keepdims=True), out=np.full(scores.shape, -np.inf), where=compared)


def _sketches(features: np.ndarray) -> np.ndarray:
    """Short stand-ins for the features, to search among: their leading principal components."""
    if features.shape[1] <= _SKETCH or len(features) < 2:
        return features
    centred = features - features.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -_SKETCH:]


@kernel
def _distances(features: np.ndarray, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """The Euclidean distances between pairs of rows, without copying the rows."""
    out = np.empty(len(these))
    for pair in range(len(these)):
        this, that = these[pair], those[pair]
        total = np.float32(0)
        for i in range(features.shape[1]):
            total += (features[this, i] - features[that, i]) ** 2
        out[pair] = np.sqrt(total)
    return out
