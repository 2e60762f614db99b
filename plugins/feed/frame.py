"""One picture of a camera, placed in time."""

from typing import NamedTuple

import numpy as np


class Frame(NamedTuple):
    number: int
    """From 0."""
    timestamp: float
    """Seconds since 1970: when a live frame arrived, or when a recording's frame is due."""
    image: np.ndarray
