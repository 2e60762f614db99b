"""What a video source implements, and how one is chosen."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from streamreid import registry
from streamreid.errors import InputError, StreamReidError

USUAL_FPS = 25.0  # for a video that states no rate
FRAMES_OVER = 2  # decoders disagree by this much on where a video ends


class Unreachable(StreamReidError):
    """A camera did not answer, and may later."""


class Video(Protocol):
    """A class in the entry point group `streamreid.sources`. An instance is an open video, used by one thread.

    A recording whose frames have numbers of their own may list them, rising, in an attribute `numbers`. A live source
    may set `stamp` to the current frame's seconds on the stream's own clock, by which late frames are dated.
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


def open_video(location: str, fps: float | None = None) -> Video:
    if fps is not None and not 0.001 <= fps <= 10_000:
        raise InputError(f"the frame rate must be between 0.001 and 10,000, not {fps}")
    kinds = [registry.load("sources", name) for name in registry.names("sources")]
    video: Video = max(kinds, key=lambda kind: kind.recognises(location))(location, fps)
    return video


class Cursor:
    """Reads chosen frames of a recording, going forward only. The frames in between are never converted to BGR."""

    def __init__(self, video: Video, frames: int = 0) -> None:
        """A video that decodes to clearly fewer than `frames` frames is refused when a missing one is asked for."""
        self._video, self._frames = video, frames
        self._image: np.ndarray | None = None
        self._grabbed = 0

    def image(self, index: int) -> np.ndarray | None:
        """The frame at `index`, counted from 0, or None past the end."""
        while self._grabbed <= index:
            if not self._video.grab():
                if self._grabbed + 2 * FRAMES_OVER < self._frames:
                    raise InputError(f"frame {index + 1} is needed, but only {self._grabbed} frames decode")
                return None
            self._grabbed += 1
            self._image = None
        if self._image is None:
            self._image = self._video.retrieve()
        return self._image


def nearest(times: Sequence[float], time: float, period: float) -> int | None:
    """The index of the frame nearest to `time`, or None if that is over a frame before the first or after the last."""
    if not times or not times[0] - period <= time <= times[-1] + period:
        return None
    after = min(bisect_left(times, time), len(times) - 1)
    return after - 1 if after and time - times[after - 1] <= times[after] - time else after
