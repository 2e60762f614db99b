"""What every plot shares. Figures are made without pyplot, so no display is needed."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from streamreid.errors import InputError

_FORMATS = ("png", "svg", "pdf", "jpg")


def panels(columns: int = 1, rows: int = 1, size: tuple[float, float] = (5.0, 3.8)) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, row by row. `size` is one panel's, in inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def label(axes: Axes, title: str, x: str, y: str) -> None:
    """Title and grid a panel, and add a legend if anything drawn has a label. Dollar signs stay text."""
    axes.set_title(title, parse_math=False)
    axes.set(xlabel=x, ylabel=y)
    axes.grid(alpha=0.3)
    axes.set_axisbelow(True)
    if axes.get_legend_handles_labels()[0]:
        for text in axes.legend(fontsize="small").get_texts():
            text.set_parse_math(False)


def prepare(path: Path) -> None:
    """Make a plot's folder. Commands call this first, so that a bad name is refused before the work, not after."""
    if path.suffix[1:].lower() not in _FORMATS:
        raise InputError(f"cannot draw {path}: end its name in one of .{', .'.join(_FORMATS)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path.parent}: {error.strerror}") from error


def save(figure: Figure, path: Path) -> None:
    """Write a figure in the format that its suffix names."""
    prepare(path)
    try:
        figure.savefig(path, dpi=130)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
