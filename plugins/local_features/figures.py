"""`evaluate paper baeuml`: the paper's figures 3-5."""

import time
from pathlib import Path
from typing import Any

from tqdm import tqdm

from streamreid.evaluation import plots
from streamreid.evaluation.bags import BagScorer
from streamreid.evaluation.datasets import load_sets
from streamreid.evaluation.open_set_protocol import OpenSetProtocol
from streamreid.evaluation.open_set_rates import Rates, compare
from streamreid.features.extractor import BagExtractor
from streamreid_plugins.extractors.rgb_histogram import RgbHistogram
from streamreid_plugins.local_features.descriptors import DESCRIPTORS
from streamreid_plugins.local_features.detectors import DETECTORS
from streamreid_plugins.local_features.extractor import LocalFeatures

# The paper varies one of these at a time, and searches approximately except in its figure 3.
_BASE = LocalFeatures("hessian-laplace", "gloh")
_DETECTORS: dict[str, BagExtractor] = {name: LocalFeatures(name, "gloh") for name in DETECTORS}
_DESCRIPTORS: dict[str, BagExtractor] = {name: LocalFeatures("hessian-laplace", name) for name in DESCRIPTORS}
_DESCRIPTORS["rgb-histogram"] = RgbHistogram()
_METHODS = {extractor.name: extractor for extractor in (*_DETECTORS.values(), *_DESCRIPTORS.values())}
_LEVELS = ("frame", "track")


def reproduce(data: list[Path], out: Path) -> dict[str, Any]:
    """Draw each crop set's figures into `out`, and return its CCR at EER, in percent, under its name."""
    protocols = [OpenSetProtocol(crops) for crops in load_sets(data)]
    return {protocol.crops.name: _reproduce(protocol, out) for protocol in protocols}


def _reproduce(protocol: OpenSetProtocol, out: Path) -> dict[str, Any]:
    rates, seconds = _measure(protocol)
    base = rates[_BASE.name]
    normalisation = {"normalised": base, "raw distances": rates["raw"]}
    search = {"approximate": base, "exact": rates["exact"]}
    detectors = {name: rates[extractor.name] for name, extractor in _DETECTORS.items()}
    descriptors = {name: rates[extractor.name] for name, extractor in _DESCRIPTORS.items()}
    figures = {
        "figure3": {"normalisation": _together(normalisation), "search": _together(search)},
        "figure4": {f"detectors with GLOH, by {level}": _at(level, detectors) for level in _LEVELS},
        "figure5": {f"descriptors on Hessian-Laplace, by {level}": _at(level, descriptors) for level in _LEVELS},
    }
    for file, panels in figures.items():
        figure, row = plots.panels(len(panels), size=(5.8, 4.6))
        for axes, (title, curves) in zip(row, panels.items(), strict=True):
            compare(axes, f"{protocol.crops.name}: {title}", curves)
        plots.save(figure, out / f"{protocol.crops.name}-{file}.png")
    return {
        "figure 3, normalisation": _table(normalisation),
        "figure 3, search": _table(search),
        "figure 4, detectors": _table(detectors),
        "figure 5, descriptors": _table(descriptors),
        "seconds of search": {"approximate": seconds[_BASE.name], "exact": seconds["exact"]},
    }


def _measure(protocol: OpenSetProtocol) -> tuple[dict[str, dict[str, Rates]], dict[str, float]]:
    """The rates at each level, and the search's CPU time, for every method and for the variants of the base."""
    rates, seconds = {}, {}
    steps = (2 * len(_METHODS) + 1) * len(protocol.tracks)
    with tqdm(desc=f"Figures 3-5 of {protocol.crops.name!r}", total=steps, disable=None) as progress:
        for method, extractor in _METHODS.items():
            bags = protocol.bags(extractor, progress.update)
            for name in (method, "exact") if method == _BASE.name else (method,):
                start = time.process_time()
                scorer = BagScorer(bags, name != "exact", progress.update)
                seconds[name] = round(time.process_time() - start, 1)
                rates[name] = _by_level(protocol, scorer, normalise=True)
                if name == _BASE.name:
                    rates["raw"] = _by_level(protocol, scorer, normalise=False)
    return rates, seconds


def _by_level(protocol: OpenSetProtocol, scorer: BagScorer, normalise: bool) -> dict[str, Rates]:
    return {level: protocol.bag_rates(scorer, level == "frame", normalise) for level in _LEVELS}


def _at(level: str, rows: dict[str, dict[str, Rates]]) -> dict[str, Rates]:
    return {name: levels[level] for name, levels in rows.items()}


def _together(rows: dict[str, dict[str, Rates]]) -> dict[str, Rates]:
    return {f"{level}, {name}": rates for level in _LEVELS for name, rates in _at(level, rows).items()}


def _table(rows: dict[str, dict[str, Rates]]) -> dict[str, dict[str, float]]:
    return {name: {level: rows[name][level].summary()["ccr_at_eer"] for level in _LEVELS} for name in rows}
