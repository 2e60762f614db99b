"""`evaluate paper liu`: the paper's table 1 and figures 4-6."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from streamreid.evaluation import cmc, plots
from streamreid.evaluation.datasets import CropSet, load_sets
from streamreid.evaluation.trials import Trial, make_trials
from streamreid_plugins.importance import pictures
from streamreid_plugins.importance.descriptor import BINS, CHANNELS, FEATURE_TYPES, STRIPES, TORSO, StripeHistograms
from streamreid_plugins.importance.rankers import METHODS, LiuDistances, weighted_l1

_PLAIN = "importance, whole pictures and single bins"
_AVERAGED = "importance, averaged over prototypes"  # a control: the same weights for everyone
_BEST = "best type for each probe"  # chosen with the answer known: a ceiling, not a method


def reproduce(data: list[Path], out: Path) -> dict[str, Any]:
    """Draw each crop set's pictures into `out`, and return its figures under its name."""
    sets = load_sets(data)
    splits = [make_trials(crops) for crops in sets]
    return {crops.name: _reproduce(crops, trials, out) for crops, trials in zip(sets, splits, strict=True)}


def _reproduce(crops: CropSet, trials: list[Trial], out: Path) -> dict[str, Any]:
    vectors = cmc.describe(crops, StripeHistograms())
    curves = defaultdict(list)
    weights = defaultdict(list)
    for trial in tqdm(trials, "Table 1", unit="trial", disable=None):
        learner = LiuDistances(trial.training(crops, vectors))
        for name, ranks in _ranks(crops, vectors, trial, learner).items():
            curves[name].append(cmc.curve(ranks, trial))
        for name, used in _weights(learner).items():
            weights[name].append(pictures.shares(used).sum(axis=0))
        if trial is trials[0]:
            _draw_importance(crops, vectors, trial, learner, out)
    table = {name: curves[name] for name in (*METHODS, _AVERAGED, _PLAIN)}
    types = {name: curves[name] for name in (*FEATURE_TYPES, "uniform", _BEST)}
    for file, title, lines in (("table1", "methods", table), ("figure4-features", "feature types", types)):
        figure, (axes,) = plots.panels(size=(8.0, 6.5))
        cmc.draw(axes, f"{crops.name}, gallery of {len(trials[0].gallery)}: {title} (rank 1)", lines)
        plots.save(figure, out / f"{crops.name}-{file}.png")
    return {
        "table 1": {name: cmc.summary(lines) for name, lines in table.items()},
        "feature types": {name: cmc.summary(lines) for name, lines in types.items()},
        "share of the weight": {
            name: dict(zip(FEATURE_TYPES, np.mean(parts, axis=0, dtype=float).round(1).tolist(), strict=True))
            for name, parts in weights.items()
        },
    }


def _ranks(crops: CropSet, vectors: np.ndarray, trial: Trial, learner: LiuDistances) -> dict[str, np.ndarray]:
    """Each probe's rank under each method, and under each feature type alone."""
    probes, gallery = vectors[trial.probes], vectors[trial.gallery]
    distances = {method: learner.distance(method)(probes, gallery) for method in METHODS}
    distances[_PLAIN] = learner.plain_importance(probes, gallery)
    distances[_AVERAGED] = weighted_l1(probes, gallery, _weights(learner)["importance"])
    masks = np.zeros((STRIPES, CHANNELS, BINS, len(FEATURE_TYPES)), np.float32)
    for column, channels in enumerate(FEATURE_TYPES.values()):
        masks[:, channels, :, column] = 1
    alone = weighted_l1(probes, gallery, masks.reshape(-1, len(FEATURE_TYPES)))
    distances |= dict(zip(FEATURE_TYPES, np.moveaxis(alone, 2, 0), strict=True))
    ranks = {name: cmc.match_ranks(values, crops, trial) for name, values in distances.items()}
    return ranks | {_BEST: np.min([ranks[name] for name in FEATURE_TYPES], axis=0)}


def _weights(learner: LiuDistances) -> dict[str, np.ndarray]:
    return {
        "importance": learner.prototypes.weights.mean(axis=0),
        "ranksvm": learner.svm_weights,
        "prdc": learner.prdc_columns[:, 0],
    }


def _draw_importance(crops: CropSet, vectors: np.ndarray, trial: Trial, learner: LiuDistances, out: Path) -> None:
    found = learner.prototypes
    members = [trial.train[found.members == kind] for kind in range(len(found.weights))]
    torsos = vectors[:, TORSO]
    typical = [rows[np.argsort(np.abs(torsos[rows] - torsos[rows].mean(axis=0)).sum(axis=1))] for rows in members]
    plots.save(pictures.prototypes(crops, typical, found.weights), out / f"{crops.name}-figure5-prototypes.png")
    cases = {
        "RankSVM, anyone": (trial.probes[0], learner.svm_weights),
        "PRDC, anyone": (trial.probes[0], learner.prdc_columns[:, 0]),
    }
    for kind, first in zip(*np.unique(found.classify(vectors[trial.probes]), return_index=True), strict=True):
        cases[f"Prototype {kind + 1}"] = (trial.probes[first], found.weights[kind])
    plots.save(pictures.stripes(crops, cases), out / f"{crops.name}-figure6-stripes.png")
