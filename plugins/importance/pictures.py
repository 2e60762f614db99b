"""Pictures of the prototypes, and of which features matter in each stripe of a person."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from streamreid.evaluation import plots
from streamreid.evaluation.datasets import CropSet
from streamreid_plugins.importance.descriptor import FEATURE_TYPES, HEIGHT, STRIPES, WIDTH, by_type

_EXAMPLES = 12


def shares(weights: np.ndarray) -> np.ndarray:
    """The percentage of all absolute weight that lies in each stripe and feature type: (stripes, types)."""
    sums = by_type(np.abs(weights))
    return 100 * sums / (sums.sum() or 1)


def prototypes(crops: CropSet, members: list[np.ndarray], weights: np.ndarray) -> Figure:
    """A row for each prototype: its first `members`, and its weights."""
    figure = Figure(figsize=(9, 1.35 * len(members) + 0.4), layout="constrained")
    rows = figure.subplots(len(members), 2, width_ratios=(2.4, 1), squeeze=False)
    for number, (images, (left, right)) in enumerate(zip(members, rows, strict=True)):
        _show(left, np.hstack(list(crops.crops((WIDTH, HEIGHT), images[:_EXAMPLES]))))
        left.set(xlim=(0, WIDTH * _EXAMPLES), ylabel=f"Prototype {number + 1}\n{len(images)} pictures")
        _bars(right, weights[number])
    return _finished(figure, list(rows[:, 1]))


def stripes(crops: CropSet, cases: Mapping[str, tuple[int, np.ndarray]]) -> Figure:
    """For each title, a picture by its index, beside the weights that are used for it."""
    figure, panels = plots.panels(8, -(-len(cases) // 4), size=(1.5, 3.0))
    for (title, (image, weights)), left, right in zip(cases.items(), panels[::2], panels[1::2], strict=False):
        _show(left, crops.crops((WIDTH, HEIGHT), [image])[0])
        left.hlines(np.arange(1, STRIPES) * HEIGHT / STRIPES, 0, WIDTH - 1, color="white", linewidth=0.6)
        left.set_title(title, fontsize="medium")
        _bars(right, weights)
    for unused in panels[2 * len(cases) :]:
        unused.set_axis_off()
    return _finished(figure, panels[1 : 2 * len(cases) : 2])


def _show(axes: Axes, picture: np.ndarray) -> None:
    axes.imshow(picture[..., ::-1], aspect="auto")
    axes.set(xticks=[], yticks=[], frame_on=False)


def _bars(axes: Axes, weights: np.ndarray) -> None:
    parts = shares(weights)
    for name, part, end in zip(FEATURE_TYPES, parts.T, parts.cumsum(axis=1).T, strict=True):
        axes.barh(range(STRIPES), part, left=end - part, label=name)
    axes.set(ylim=(STRIPES - 0.5, -0.5), yticks=[])


def _finished(figure: Figure, charts: list[Axes]) -> Figure:
    widest = max(axes.get_xlim()[1] for axes in charts)
    for axes in charts:
        axes.set_xlim(0, widest)
    figure.legend(
        *charts[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=len(FEATURE_TYPES),
        title="Share of the weight (%) in each stripe, head to feet",
    )
    return figure
