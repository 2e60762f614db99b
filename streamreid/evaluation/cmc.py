"""Closed-set ranking: how often a probe's true match is among the first r of the gallery (the CMC curve)."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from tqdm import tqdm

from streamreid import registry
from streamreid.errors import InputError
from streamreid.evaluation import plots
from streamreid.evaluation.datasets import CropSet, load_crops
from streamreid.evaluation.metric import learn_metric
from streamreid.evaluation.ranking import Ranker
from streamreid.evaluation.trials import Trial, make_trials
from streamreid.features.extractor import Extractor, load_extractor

RANKS = (1, 5, 10, 20)
_BATCH = 64  # crops held decoded at once
_PLOTTED_RANKS = 50


def run(
    data: Path, method: str = "default", gallery_size: int | None = None, plot: Path | None = None
) -> dict[str, Any]:
    """Ten trials of one method on a crop set. Rates are in percent."""
    if plot:
        plots.prepare(plot)
    ranker = load_ranker(method)
    extractor = load_extractor(ranker.features)
    crops = load_crops(data)
    trials = make_trials(crops, gallery_size)
    vectors = describe(crops, extractor)
    curves = []
    for trial in tqdm(trials, "Ranking", unit="trial", leave=False, disable=None):
        distance = ranker.learn(trial.training(crops, vectors))
        curves.append(curve(match_ranks(distance(vectors[trial.probes], vectors[trial.gallery]), crops, trial), trial))
    result = {"data": crops.name, "method": method, "gallery_size": len(trials[0].gallery), "trials": len(trials)}
    if plot:
        figure, (axes,) = plots.panels()
        draw(axes, crops.name, {method: curves})
        plots.save(figure, plot)
    return result | summary(curves) | {"cmc": np.mean(curves, axis=0).round(4).tolist()}


def load_ranker(method: str) -> Ranker:
    """The ranker of this name or, for an extractor's name, its vectors under our learned metric."""
    rankers, extractors = registry.names("rankers"), registry.names("extractors")
    if method in rankers:
        return registry.load("rankers", method)
    if method.partition(":")[0] in extractors:
        return Ranker(method, learn_metric)
    raise InputError(
        f"{method!r} is neither an extractor ({', '.join(extractors)}) nor a ranker ({', '.join(rankers)})"
    )


def describe(crops: CropSet, extractor: Extractor) -> np.ndarray:
    """float32 (pictures, length)."""
    vectors = np.empty((len(crops), extractor.length), np.float32)
    with tqdm(desc="Describing", total=len(crops), unit="crop", leave=False, disable=None) as progress:
        for start in range(0, len(crops), _BATCH):
            batch = range(start, min(start + _BATCH, len(crops)))
            vectors[batch] = extractor.describe(crops.crops(extractor.size, batch))
            progress.update(len(batch))
    return vectors


def match_ranks(distances: np.ndarray, crops: CropSet, trial: Trial) -> np.ndarray:
    """The place, from 1, of each probe's true match. Ties and NaN count against it."""
    true = distances[crops.people[trial.probes, None] == crops.people[trial.gallery]]
    return (~(distances > true[:, None])).sum(axis=1)


def curve(ranks: np.ndarray, trial: Trial) -> np.ndarray:
    """The percentage of probes matched by each rank, from 1 to the gallery's size."""
    return 100 * np.bincount(ranks - 1, minlength=len(trial.gallery)).cumsum() / len(ranks)


def summary(curves: list[np.ndarray]) -> dict[str, float]:
    """The customary points of the trials' mean curve, the area under it, and rank 1's deviation between trials."""
    mean = np.mean(curves, axis=0)
    figures = {f"rank{rank}": mean[min(rank, len(mean)) - 1] for rank in RANKS}
    figures |= {"rank1_deviation": np.std(curves, axis=0, ddof=1)[0], "auc": mean.mean()}
    return {name: round(float(value), 4) for name, value in figures.items()}


def draw(axes: Axes, title: str, curves: Mapping[str, list[np.ndarray]]) -> None:
    """One line for each method, from its trials' curves."""
    for method, trials in curves.items():
        mean = np.mean(trials, axis=0)[:_PLOTTED_RANKS]
        axes.plot(np.arange(1, len(mean) + 1), mean, label=f"{method} ({mean[0]:.1f})")
    axes.set_ylim(0, 101)
    axes.locator_params(axis="x", integer=True)
    plots.label(axes, title, "Rank", "Probes matched (%)")
