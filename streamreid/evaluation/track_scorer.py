"""Scores whole tracks against each other by appearance alone, for the open-set protocol.

It uses the engine's colour correction, extractors and metric. It does not use the engine's odds, which also weigh time
and place: a crop set has neither. A track is the plain mean of its crops, and a match is its similarity plus its lead.
"""

import numpy as np

from streamreid.features import tone
from streamreid.features.describer import Describer
from streamreid.identity.appearance.metric import Metric
from streamreid.identity.tuning import Tuning


class TrackScorer:
    """Learns tone, means and metric from all the tracks at once, without labels."""

    def __init__(self, describer: Describer, tracks: list[tuple[str, np.ndarray]]) -> None:
        tones = {camera: tone.Tone() for camera, _ in tracks}
        for camera, crops in tracks:
            histograms, grey, _ = tone.survey(np.ascontiguousarray(crops))
            for histogram, is_grey in zip(histograms, grey.tolist(), strict=True):
                tones[camera].learn(histogram, is_grey, 1.0)
        for each in tones.values():
            each.refresh()
        described = [describer.describe(crops, tones[camera].curves).vectors for camera, crops in tracks]
        views = np.array([2 + 2 * list(tones).index(camera) for camera, _ in tracks])
        means = np.array([vectors.mean(axis=0) for vectors in described])
        metric = Metric(describer.parts, Tuning())
        metric.start_view(int(views.max()))
        for view, mean in zip(views.tolist(), means, strict=True):
            metric.learn_mean(view, mean, 1.0)
        for view, mean, vectors in zip(views.tolist(), means, described, strict=True):
            for vector in vectors if len(vectors) > 1 else ():
                metric.learn_within(view, vector - mean)
        for _ in metric.refresh(means, views, len(tracks)):
            pass
        self._embedded = metric.embed(means, views)

    def scores(self, probes: list[int], gallery: list[int]) -> np.ndarray:
        """(probes, gallery): each similarity, plus its lead over the best of the others."""
        similarities = self._embedded[probes] @ self._embedded[gallery].T
        if len(gallery) < 2:
            return similarities
        second, best = np.sort(similarities, axis=1)[:, -2:].T[:, :, None]
        return 2 * similarities - np.where(similarities == best, second, best)
