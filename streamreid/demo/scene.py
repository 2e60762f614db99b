"""The scene that the demo plays, and its pace."""

import time
from collections.abc import Iterable, Iterator

from streamreid.synthetic.scene import CAMERAS, ROUND, Scene, Shot

__all__ = ["CAMERAS", "SECONDS", "Scene", "in_real_time"]

SECONDS = 4 * ROUND  # of the scene that are scored and pictured


def in_real_time(shots: Iterable[Shot]) -> Iterator[Shot]:
    start = time.monotonic()
    for shot in shots:
        time.sleep(max(0.0, start + shot.timestamp - time.monotonic()))
        yield shot
