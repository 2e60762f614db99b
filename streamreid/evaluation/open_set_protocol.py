"""The open-set protocol: enrol half of the people from one camera, and probe with everyone from the others."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from streamreid.errors import InputError
from streamreid.evaluation.bags import BagScorer
from streamreid.evaluation.datasets import CropSet
from streamreid.evaluation.open_set_rates import Curve, Rates
from streamreid.features.extractor import BagExtractor

SPLITS = 10  # for each camera as the gallery
MAX_DISTANCES = 100_000_000  # pictures x tracks, for a bag of features: 800 MB
Bags = list[tuple[int, list[np.ndarray]]]


class Split(NamedTuple):
    """Indices of tracks, and for each probe its person's place in the gallery, or -1."""

    gallery: list[int]
    probes: list[int]
    truth: np.ndarray


class OpenSetProtocol:
    """The tracks of the people whom every camera saw, and their seeded splits."""

    def __init__(self, crops: CropSet, splits: int = SPLITS, seed: int = 0) -> None:
        if splits < 1 or seed < 0:
            raise InputError(f"there must be at least 1 split and a seed of at least 0, not {splits} and {seed}")
        if crops.camera_count < 2:
            raise InputError(f"the open-set protocol needs two cameras, and {crops.name!r} names fewer")
        tracks = crops.tracks()
        views = np.bincount([track.person for track in tracks])
        self.crops = crops
        self.tracks = [track for track in tracks if views[track.person] == crops.camera_count]
        self.people = len(self.tracks) // crops.camera_count
        if self.people < 4:
            raise InputError(
                f"the open-set protocol needs at least 4 people seen by all {crops.camera_count} cameras, "
                f"and {crops.name!r} has {self.people}"
            )
        self.splits = list(self._splits(splits, np.random.default_rng(seed)))

    def _splits(self, count: int, rng: np.random.Generator) -> Iterator[Split]:
        people, cameras = np.divmod(np.arange(len(self.tracks)), self.crops.camera_count)
        for camera in range(self.crops.camera_count):
            probes = np.flatnonzero(cameras != camera)
            for _ in range(count):
                enrolled = rng.permutation(self.people)[: self.people // 2]
                places = np.full(self.people, -1)
                places[enrolled] = np.arange(len(enrolled))
                gallery = np.flatnonzero(cameras == camera)[enrolled]
                yield Split(gallery.tolist(), probes.tolist(), places[people[probes]])

    def bags(self, extractor: BagExtractor, advance: Callable[[], object] = lambda: None) -> Bags:
        """What `BagScorer` takes. `advance` is called after each track."""
        pictures = sum(len(track.images) for track in self.tracks)
        if pictures * len(self.tracks) > MAX_DISTANCES:
            raise InputError(
                f"{self.crops.name!r} is too large for a bag of features: {pictures:,} pictures "
                f"x {len(self.tracks):,} tracks is over {MAX_DISTANCES:,}"
            )
        bags = []
        for track in self.tracks:
            crops = self.crops.crops(extractor.size, track.images)
            bags.append((track.camera, [extractor.bag(crop) for crop in crops]))
            advance()
        return bags

    def bag_rates(self, scorer: BagScorer, frames: bool = False, normalise: bool = True) -> Rates:
        """With one decision for each probe track or, with `frames`, for each of its frames."""
        score = scorer.frame_scores if frames else scorer.track_scores
        curves = []
        for gallery, probes, truth in self.splits:
            scores = [score(probe, gallery, normalise) for probe in probes]
            curves.append(Curve.of(np.concatenate(scores), np.repeat(truth, [len(rows) for rows in scores])))
        return Rates(curves)
