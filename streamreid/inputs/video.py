"""What a video source implements. Plugins import it from here, as docs/plugins.md says."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from streamreid.errors import StreamReidError

USUAL_FPS = 25.0  # for a video that states no rate


class Unreachable(StreamReidError):
    """A camera did not answer, and may later."""


class Video(Protocol):
    """A class in the entry point group `streamreid.sources`. An instance is an open video, used by one thread.

    A recording whose frames have numbers of their own may list them, rising, in an attribute `numbers`. A live source
    may set `stamp` to the current frame's seconds on the stream's own clock, by which late frames are dated.

    A source may also have a method `lazy_image`, which gives the current frame as a `LazyImage` that stays good after
    the next `grab`. It is then called in place of `retrieve`.
    """

    live: bool
    """Whether frames come whether or not they are read."""
    fps: float

    def __init__(self, location: str, fps: float | None = None) -> None:
        """`fps` overrides the video's own rate. Raises Unreachable where another try may succeed."""

    @staticmethod
    def recognises(location: str) -> int:
        """How sure it is that it can open `location`: 0 for not at all. The surest source opens it."""

    def times(self) -> Sequence[float]:
        """For a recording, the seconds since the first frame of each one that `grab` will give."""

    def grab(self) -> bool:
        """Move to the next frame, as cheaply as possible. False at the end, or when a camera is lost."""

    def retrieve(self) -> np.ndarray:
        """The current frame, as a BGR array of the caller's own."""

    def close(self) -> None: ...


def believable_rate(stated: float) -> float:
    return stated if 0 < stated <= 1000 else USUAL_FPS
