"""IDF1 on annotated scenes and on altered copies of them, what each part of the engine adds, and its reliability.

python -m benchmarks.accuracy SCENES [--market FOLDER] [--model FILE.onnx] [--ablations] [--reliability PLOT.png]
"""

from pathlib import Path

import numpy as np
import typer

from benchmarks import market as day
from benchmarks import scenes
from benchmarks.ablations import ABLATIONS
from benchmarks.variations import VARIATIONS
from streamreid import Settings
from streamreid.evaluation import plots

_ABLATED_ON = ("As recorded", "Backwards", "Mirrored")


def _row(name: str, results: list[list[scenes.Result]], mean: bool = True) -> None:
    """`results` is by variation, then by scene."""
    scores = np.array([[(e.final, e.live, e.identities) for e in row] for row in results]).mean(axis=0)
    cells = [f"{final:.1f} / {live:.1f} ({identities:.0f})" for final, live, identities in scores]
    cells += ["{:.1f} / {:.1f}".format(*scores.mean(axis=0))] * mean
    every = [each for row in results for each in row]
    matches = [each.matches for each in every]
    recognised = sum(each.recognised for each in matches) / max(sum(len(each.returns) for each in matches), 1)
    wrong = sum(each.wrong for each in matches) / max(sum(len(each.confirmed) for each in matches), 1)
    doubles = sum(each.doubles for each in every)
    print("|", " | ".join([name, *cells, f"{recognised:.0%}", f"{wrong:.1%}"]), "|", doubles or "", flush=True)


def _plot_reliability(claims: np.ndarray, path: Path) -> None:
    confidence, right = claims.T
    bins = np.digitize(confidence, [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
    said, was, counts = zip(
        *((confidence[bins == at].mean(), right[bins == at].mean(), (bins == at).sum()) for at in np.unique(bins)),
        strict=True,
    )
    figure, (axes,) = plots.panels(size=(5.0, 4.5))
    axes.plot([0, 1], [0, 1], ":", color="grey", label="Exact")
    axes.plot(said, was, label=f"{len(claims):,} live matches; area is count")
    axes.scatter(said, was, s=600 * np.array(counts) / len(claims))
    plots.label(axes, "Reliability of confidence", "Confidence", "Share that was right")
    plots.save(figure, path)
    print(f"\nConfidence is off by {np.average(np.abs(np.subtract(said, was)), weights=counts):.1%} on average")


def main(
    folder: Path,
    market: Path | None = None,
    model: Path | None = None,
    ablations: bool = False,
    reliability: Path | None = None,
) -> None:
    def run(scene: list[scenes.Camera], settings: Settings | None = None, tuning=None) -> scenes.Result:
        return scenes.run(scene, scenes.Witness(settings, model=model, tuning=tuning))

    changes = {"A rate of 1%": (Settings(false_match_rate=0.01), None)}
    if ablations:
        changes |= {name: (None, tuning) for name, tuning in ABLATIONS.items()}
        changes["No Fast-Hessian points (`colour`)"] = Settings(features="colour"), None
    loaded = {path.name: scenes.load(path) for path in sorted(folder.iterdir()) if path.is_dir()}
    varied = {name: [list(map(vary, scene)) for scene in loaded.values()] for name, vary in VARIATIONS.items()}
    print("| Final / live (identities) |", " | ".join([*loaded, "Mean"]), "| Returns confirmed | Wrong | Doubles")
    results = {}
    for name, altered in varied.items():
        results[name] = [run(scene) for scene in altered]
        _row(name, [results[name]])
        if name in ("As recorded", "True tracks"):
            print("| ... the tracker alone |", " | ".join(f"{e.tracker:.1f} ({e.people})" for e in results[name]), "|")
    _row("Everything", [results[name] for name in _ABLATED_ON])
    claims = [claim for name in _ABLATED_ON for each in results[name] for claim in each.matches.claims]
    for name, change in changes.items():
        _row(name, [[run(scene, *change) for scene in varied[each]] for each in _ABLATED_ON])
    if market:
        passes = day.load(market)
        for name, vary in day.VARIATIONS.items():
            result = run(day.scene(vary(passes)))
            _row(f"The day: {name} ({result.people} people, tracker {result.tracker:.1f})", [[result]], mean=False)
            claims += result.matches.claims * (name == "As it was")
        for name, change in changes.items():
            _row(f"The day: {name}", [[run(day.scene(passes), *change)]], mean=False)
    if reliability:
        _plot_reliability(np.array(claims, float), reliability)


if __name__ == "__main__":
    typer.run(main)
