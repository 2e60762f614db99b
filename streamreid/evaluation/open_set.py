"""The open-set protocol: enrol half of the people from one camera, and probe with everyone from the others."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from streamreid.errors import InputError
from streamreid.evaluation import plots
from streamreid.evaluation.bags import BagScorer
from streamreid.evaluation.datasets import CropSet, CropTrack, load_crops
from streamreid.evaluation.open_set_rates import Curve, Rates
from streamreid.evaluation.track_scorer import TrackScorer
from streamreid.features.describer import Describer
from streamreid.features.extractor import BagExtractor, load_extractor

SPLITS = 10  # for each camera as the gallery
MAX_DISTANCES = 100_000_000  # pictures x tracks, for a bag of features: 800 MB

Bags = list[tuple[int, list[np.ndarray]]]


class Split(NamedTuple):
    """Indices of tracks, and for each probe its person's place in the gallery, or -1."""

    gallery: list[int]
    probes: list[int]
    truth: np.ndarray


class Protocol:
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


def run(
    data: Path,
    method: str = "default",
    model: str | Path | None = None,
    plot: Path | None = None,
    *,
    splits: int = SPLITS,
    seed: int = 0,
    frames: bool = False,
    normalise: bool = True,
    approximate: bool = False,
) -> dict[str, Any]:
    """Score an extractor on a crop set. Rates are in percent.

    An extractor with bags, and no model, is scored by the paper's equations, which `frames`, `normalise` and
    `approximate` vary. Any other is scored as the engine scores it.
    """
    if plot is not None:
        plots.prepare(plot)
    extractor = load_extractor(method)
    with_bags = extractor if isinstance(extractor, BagExtractor) and model is None else None
    if with_bags is None and (frames or approximate or not normalise):
        raise InputError(
            "frame decisions, raw distances and approximate search need a bag-of-features method "
            "(local:DETECTOR+DESCRIPTOR or rgb-histogram) and no model"
        )
    protocol = Protocol(load_crops(data), splits, seed)
    if with_bags is None:
        rates = _engine_rates(protocol, method, model)
    else:
        with _progress("Describing", protocol.tracks) as progress:
            bags = protocol.bags(with_bags, progress.update)
        with _progress("Matching", protocol.tracks) as progress:
            rates = protocol.bag_rates(BagScorer(bags, approximate, progress.update), frames, normalise)
    name = method if model is None else f"{method} with {Path(model).name}"
    if plot is not None:
        _plot(rates, f"{name} on {protocol.crops.name}", plot)
    counts = {"people": protocol.people, "probes": len(protocol.splits[0].probes), "splits": len(protocol.splits)}
    return {"data": protocol.crops.name, "method": name, **counts, **rates.summary()}


def _engine_rates(protocol: Protocol, method: str, model: str | Path | None) -> Rates:
    describer = Describer(method, model)
    with _progress("Reading", protocol.tracks) as tracks:
        crops = [(str(track.camera), protocol.crops.crops(describer.size, track.images)) for track in tracks]
    scorer = TrackScorer(describer, crops)
    return Rates([Curve.of(scorer.scores(probes, gallery), truth) for gallery, probes, truth in protocol.splits])


def _progress(doing: str, tracks: Sequence[CropTrack]) -> tqdm:
    return tqdm(tracks, doing, unit="track", leave=False, disable=None)


def _plot(rates: Rates, title: str, path: Path) -> None:
    figure, (axes,) = plots.panels(size=(6.0, 4.5))
    rates.draw(axes, "Right person (CCR)")
    rates.draw(axes, "Wrong person (FCR)", "fcr")
    axes.set_ylim(0, 100)
    plots.label(axes, title, "False acceptance rate (%)", "Known probes accepted (%)")
    plots.save(figure, path)
