"""Where and when a box stood: what tracks remember of their frames, and stays of their two ends."""

import numpy as np

SIGHT = np.dtype(
    [
        ("time", "f8"),  # on the site's timeline
        ("elapsed", "f8"),  # the camera's seconds of footage, which outrun `time` when a file is read fast
        ("timestamp", "f8"),  # as the camera sent it
        ("lap", "i8"),  # with `timestamp`, orders a camera's frames; see `Event.laps`
        ("x", "f8"),  # the box's centre, in pixels
        ("y", "f8"),
        ("height", "f8"),  # 0 where the place is unknown
        ("dx", "f8"),  # pixels a second
        ("dy", "f8"),
        ("zone", "i8"),  # the part of the picture
    ]
)


def doubled(rows: np.ndarray) -> np.ndarray:
    """A table that has run out of rows, with as many empty ones again."""
    return np.concatenate([rows, np.zeros_like(rows)])
