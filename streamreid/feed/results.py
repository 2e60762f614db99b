"""One frame's rows with their decisions, as the output, the window and the recorded video get them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from streamreid.cameras.geometry import Size
from streamreid.decisions import Decision
from streamreid.feed.frame import Frame
from streamreid.tracks import Row


class Result(NamedTuple):
    camera: str
    frame: Frame | None
    """None for rows that met no frame."""
    rows: Sequence[Row]
    decisions: Sequence[Decision | None]
    """One for each row, or None where there is none."""
    track_size: Size | None = None
    """Of the picture that the rows' boxes are in, if that is not the frame."""
    unread: bool = False
    """Whether the frame's pixels were passed over, so that showing it would cost more than showing the next."""


class Sink(Protocol):
    def __call__(self, result: Result, /) -> None: ...
