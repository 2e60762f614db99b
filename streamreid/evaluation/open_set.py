"""`evaluate open-set`: one extractor's rates under the open-set protocol."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from streamreid.errors import InputError
from streamreid.evaluation import plots
from streamreid.evaluation.bags import BagScorer
from streamreid.evaluation.datasets import CropTrack, load_crops
from streamreid.evaluation.open_set_protocol import SPLITS, OpenSetProtocol
from streamreid.evaluation.open_set_rates import Curve, Rates
from streamreid.evaluation.track_scorer import TrackScorer
from streamreid.features.describer import Describer
from streamreid.features.extractor import BagExtractor, load_extractor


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
    `approximate` vary. Any other is scored by `TrackScorer`.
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
    protocol = OpenSetProtocol(load_crops(data), splits, seed)
    if with_bags is None:
        rates = _track_rates(protocol, method, model)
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


def _track_rates(protocol: OpenSetProtocol, method: str, model: str | Path | None) -> Rates:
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
