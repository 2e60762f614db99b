"""One picture of a camera, placed in time."""

from typing import NamedTuple

import numpy as np


class Frame(NamedTuple):
    number: int
    """From 0."""
    timestamp: float
    """Seconds since 1970: when a live frame arrived or should have, or when a recording's frame is due."""
    image: np.ndarray
    label: int
    """Its number in results: from 1, or the one in its picture's name."""

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]
