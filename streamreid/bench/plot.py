"""A bench's figures as a picture."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from streamreid.bench.run import Run
from streamreid.evaluation import plots

_TAIL = {"p50": 0.5, "p90": 0.1, "p99": 1e-2, "p99.9": 1e-3, "p99.99": 1e-4}


def draw(run: Run, figures: dict[str, Any], path: Path) -> None:
    capacity = figures["capacity"]
    figure, axes = plots.panels(2, 2) if capacity else plots.panels(3)
    _over_time(axes[0], run)
    _tail(axes[1], run)
    _stages(axes[2], figures["stages_ms"])
    if capacity:
        _capacity(axes[3], capacity)
    plots.save(figure, path)


def _log_milliseconds(axes: Axes) -> None:
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.set_ylim(10 ** np.floor(np.log10(low)), 10 ** np.ceil(np.log10(high)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def _over_time(axes: Axes, run: Run) -> None:
    for name, chosen, colour in (("decided", run.fresh, "C0"), ("stale or unsent", ~run.fresh, "C3")):
        if chosen.any():
            axes.plot(run.due[chosen], run.latency[chosen] * 1e3, ".", ms=2, color=colour, label=name, rasterized=True)
    _log_milliseconds(axes)
    plots.label(axes, f"Every frame of {run.schedule.cameras} cameras", "scheduled time, s", "latency, ms")


def _tail(axes: Axes, run: Run) -> None:
    slower = np.geomspace(1, 1 / len(run.latency), 200)
    axes.plot(1 / slower, np.quantile(run.latency, 1 - slower) * 1e3)
    axes.set_xscale("log")
    ticks = {name: 1 / share for name, share in _TAIL.items() if share >= slower[-1]}
    axes.set_xticks(list(ticks.values()), list(ticks))
    axes.set_xticks([], minor=True)
    _log_milliseconds(axes)
    plots.label(axes, "The tail", "percentile", "latency, ms")


def _stages(axes: Axes, stages: dict[str, dict[str, float | None]]) -> None:
    places = np.arange(len(stages))
    for shift, key in ((-0.2, "mean"), (0.2, "p99")):
        axes.barh(places + shift, [spread[key] or 0 for spread in stages.values()], 0.4, label=key)
    axes.set_yticks(places, list(stages))
    axes.invert_yaxis()
    plots.label(axes, "Stages", "ms a frame", "")


def _capacity(axes: Axes, capacity: dict[str, Any]) -> None:
    for name, holds, style in (("holds", True, "C0o"), ("fails", False, "C3x")):
        if trials := [trial for trial in capacity["trials"] if trial["holds"] == holds]:
            axes.plot([trial["cameras"] for trial in trials], [trial["p99_ms"] for trial in trials], style, label=name)
    axes.axhline(capacity["budget_ms"], color="grey", linestyle="--", label="budget")
    axes.set_xlim(left=0)
    _log_milliseconds(axes)
    plots.label(axes, f"Capacity: {capacity['cameras']} cameras", "cameras", "p99, ms")
