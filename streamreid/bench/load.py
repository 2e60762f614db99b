"""What a run sends, and what every kind of simulated camera implements."""

from typing import Annotated, Protocol

import numpy as np
from msgspec import Meta, Struct

from streamreid import limits
from streamreid.decisions import TrackId

CAMERA_PREFIX = "streamreid-bench-"

TrackedFrame = tuple[np.ndarray, np.ndarray, list[TrackId]]
"""A frame, which the next shot draws over; its boxes; and their track ids."""


class SimulatedCamera(Protocol):
    def shoot(self) -> TrackedFrame:
        """The next frame. It must be cheap: one core drives dozens of cameras."""


class Footage(Protocol):
    """What the cameras see. It is sent once to each client process."""

    @property
    def fps(self) -> float: ...

    @property
    def size(self) -> tuple[int, int]: ...

    def camera(self, number: int) -> SimulatedCamera:
        """Each number gives another view."""


class Schedule(Struct, frozen=True):
    cameras: Annotated[int, Meta(ge=1, le=limits.CAMERAS)]
    seconds: Annotated[float, Meta(gt=0, le=3600)]
    """That are measured."""
    warm_up: Annotated[float, Meta(ge=0, le=3600)] = 3.0
    """Seconds before those. At the start every track is new, and so costs several times the usual."""
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 0.2
    """Of `Client.update`."""
