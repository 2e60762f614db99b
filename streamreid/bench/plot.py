"""A bench's figures as a picture."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from streamreid.bench.camera_cost import STEPS, CameraCost
from streamreid.bench.run import Run
from streamreid.evaluation import plots

_TAIL = {"p50": 0.5, "p90": 0.1, "p99": 1e-2, "p99.9": 1e-3, "p99.99": 1e-4}


def draw(run: Run, figures: dict[str, Any], cost: CameraCost | None, path: Path) -> None:
    drawings: list[Callable[[Axes], None]] = [
        partial(_over_time, run=run),
        partial(_tail, run=run),
        partial(_stages, stages=figures["stages_ms"]),
    ]
    if figures["capacity"]:
        drawings.append(partial(_capacity, capacity=figures["capacity"]))
    if cost:
        drawings += [partial(_camera, cost=cost, figures=figures), partial(_site, site=figures["site"])]
    figure, panels = plots.panels(2, 2) if len(drawings) == 4 else plots.panels(3, math.ceil(len(drawings) / 3))
    for drawing, axes in zip(drawings, panels, strict=False):
        drawing(axes)
    for axes in panels[len(drawings) :]:
        axes.remove()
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
    plots.label(axes, f"The service alone: {capacity['cameras']} cameras", "cameras", "p99, ms")


def _camera(axes: Axes, cost: CameraCost, figures: dict[str, Any]) -> None:
    fps, frames = figures["load"]["fps"], len(cost.seconds)
    edges = np.linspace(0, frames, max(1, min(frames, round(frames / fps))) + 1).round().astype(int)
    percent = 100 * fps * np.add.reduceat(cost.seconds, edges[:-1]) / np.diff(edges)[:, None]
    layers = {"service": np.full(len(percent), figures["site"]["cpu_percent"]["service"])}
    layers |= {step: percent[:, at] for at, step in enumerate(STEPS) if cost.detections or step != "detection"}
    below = np.zeros(len(percent))
    for step, layer in layers.items():
        axes.stairs(below + layer, edges / fps, baseline=below, fill=True, label=step)
        below = below + layer
    axes.set(xlim=(0, frames / fps), ylim=(0, 1.45 * below.max()))  # with room for the legend
    plots.label(axes, "One camera", "time in the video, s", "% of a core")


def _site(axes: Axes, site: dict[str, Any]) -> None:
    colours = ["C0" if limit == site["limited_by"] else "lightgrey" for limit in site["limits"]]
    axes.bar_label(axes.barh(list(site["limits"]), list(site["limits"].values()), 0.5, color=colours), padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    title = f"The whole site: {site['cameras']} cameras, {site['cameras_per_core']:.1f} a core"
    plots.label(axes, title, "cameras that each limit allows", "")
