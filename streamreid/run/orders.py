"""What `run` and a camera's process say to each other.

`run` sends the orders once, and then an empty message for each picture that it wants. The process answers each with a
JPEG, or with nothing. They go over a socket pair, so no password stands in a command line.
"""

from enum import IntEnum
from typing import NamedTuple

from streamreid.feed.settings import CameraSettings
from streamreid.service.keys import ClientKey


class Orders(NamedTuple):
    camera: str
    settings: CameraSettings
    address: str
    key: ClientKey | None
    threads: int
    """Its share of the cores."""


class Exit(IntEnum):
    """The process's status, once it has told the service why it ends. Any other status is a crash."""

    ENDED = 70
    RETRY = 71
    FAILED = 72
    """A recording that fails part of the way through would do so again, and count its people once more each time."""
