"""IDF1 on annotated scenes and on altered copies of them, what each part of the engine adds, and its reliability.

python -m benchmarks.accuracy SCENES [--model FILE.onnx] [--ablations] [--held-out] [--reliability PLOT.png]
"""

from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import numpy as np
import typer

from benchmarks import scenes
from benchmarks.variations import VARIATIONS
from streamreid import Engine, Settings
from streamreid.evaluation import plots

# Each ablation is settings, and constants of streamreid.identity or streamreid.features to replace.
ABLATIONS = {
    "Everything": ({}, {}),
    "No colour correction": ({}, {"features.tone._PRIOR_CROPS": 1e9}),
    "No camera means": ({}, {"identity.metric._PRIOR_TRACKS": 1e9}),
    "No learned metric": ({}, {"identity.metric.Metric.work": lambda _: False}),
    "No scatter between tracks": ({}, {"identity.metric._BETWEEN": 0.0}),
    "No learned calibration": ({}, {"identity.calibration._learn": lambda *_: None}),
    "No place and time of vanishing": ({}, {"identity.priors._LOST_ODDS": 0.0}),
    "No splitting of swaps": ({}, {"identity.fusion._SETTLED_CROPS": 1e9}),
    "No merging": ({}, {"identity.upkeep._UNLIKE": np.inf}),
    "Doubtful tracks feed the gallery": ({}, {"identity.fusion._TRUSTED": 0.0}),
    "No Fast-Hessian points (`colour`)": ({"features": "colour"}, {}),
    "With prototype weights": ({"weighting": "prototypes"}, {}),
}
# The constants that matter most, each with the factor by which it is tried higher and lower.
TUNED = {
    "identity.metric._RIDGE": 2.0,
    "identity.metric._BETWEEN": 2.0,
    "identity.calibration._MATCH_MEAN": 1.15,
    "identity.fusion._OWN": 1.4,
    "identity.priors._LOST_ODDS": 3.0,
}
_ABLATED_ON = ("As recorded", "Backwards", "Mirrored", "A third of the frames", "SORT's tracks")


def _row(name: str, results: list[list[scenes.Result]], *more: str) -> None:
    """`results` is by variation, then by scene."""
    scores = np.array([[(each.final, each.live) for each in row] for row in results]).mean(axis=0)
    cells = [f"{final:.1f} / {live:.1f}" for final, live in (*scores, scores.mean(axis=0))]
    doubles = sum(each.doubles for row in results for each in row)
    print("|", " | ".join([name, *cells, *more]), "|", f"{doubles} DOUBLES" if doubles else "", flush=True)


def _plot_reliability(judged: np.ndarray, path: Path) -> None:
    confidence, right, confirmed = judged.T
    bins = np.digitize(confidence, [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
    said, was, counts = zip(
        *((confidence[bins == at].mean(), right[bins == at].mean(), (bins == at).sum()) for at in np.unique(bins)),
        strict=True,
    )
    figure, (axes,) = plots.panels(size=(5.0, 4.5))
    axes.plot([0, 1], [0, 1], ":", color="grey", label="Exact")
    axes.plot(said, was, label=f"{len(judged):,} live decisions; area is count")
    axes.scatter(said, was, s=600 * np.array(counts) / len(judged))
    plots.label(axes, "Reliability of confidence", "Confidence", "Share that was right")
    plots.save(figure, path)
    error = np.average(np.abs(np.subtract(said, was)), weights=counts)
    print(f"\nCalibration error {error:.1%}; confirmed matches that were wrong {1 - right[confirmed > 0].mean():.1%}")


def _changed(varied: dict, model: Path | None, settings: dict, constants: dict) -> list[list[scenes.Result]]:
    with ExitStack() as stack:
        for constant, value in constants.items():
            stack.enter_context(patch(f"streamreid.{constant}", value))
        return [
            [scenes.run(scene, Engine(Settings(**settings), model=model)) for scene in varied[name]]
            for name in _ABLATED_ON
        ]


def _hold_out(varied: dict, model: Path | None) -> None:
    """Scores each scene with the constants that do best on the others, and with those that do worst on it."""
    trials = [{}] + [
        {name: resolve_name(f"streamreid.{name}") * factor**power}
        for name, factor in TUNED.items()
        for power in (1, -1)
    ]
    results = np.array([_changed(varied, model, {}, constants) for constants in trials], object)
    finals = np.vectorize(lambda result: result.final)(results).mean(axis=1)
    for title, chosen in (
        ("Tuned on the other scenes", (finals.sum(axis=1, keepdims=True) - finals).argmax(axis=0)),
        ("The worst trial for each scene", finals.argmin(axis=0)),
    ):
        _row(title, results[chosen, :, np.arange(len(chosen))].T.tolist())


def main(
    folder: Path,
    model: Path | None = None,
    ablations: bool = False,
    held_out: bool = False,
    reliability: Path | None = None,
) -> None:
    loaded = {path.name: scenes.load(path) for path in sorted(folder.iterdir()) if path.is_dir()}
    varied = {name: [list(map(vary, scene)) for scene in loaded.values()] for name, vary in VARIATIONS.items()}
    print("| Final / live IDF1 |", " | ".join([*loaded, "Mean"]), "| Tracker alone |")
    judged = []
    for name, altered in varied.items():
        results = [scenes.run(scene, Engine(model=model)) for scene in altered]
        _row(name, [results], " ".join(f"{each.tracker:.1f}" for each in results))
        judged += [each.confidences for each in results] if name in _ABLATED_ON else []
    if reliability:
        _plot_reliability(np.vstack(judged), reliability)
    for name, changes in ABLATIONS.items() if ablations else ():
        _row(name, _changed(varied, model, *changes))
    if held_out:
        _hold_out(varied, model)


if __name__ == "__main__":
    typer.run(main)
