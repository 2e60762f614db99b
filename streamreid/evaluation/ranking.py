"""The interface of rankers: methods that learn, from labelled people, how to order a gallery."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Training(NamedTuple):
    """One row for each training picture. There are two people or more, each with a true match."""

    vectors: np.ndarray
    people: np.ndarray
    cameras: np.ndarray
    """All equal where the set has no camera labels."""
    seed: int

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Boolean (n, n) masks of true and of wrong matches, across cameras where there are several."""
        views = self.cameras if np.ptp(self.cameras) else np.arange(len(self.people))
        apart, same = views[:, None] != views, self.people[:, None] == self.people
        return apart & same, apart & ~same


Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Probe vectors and gallery vectors to (probes, gallery); lower is likelier."""


class Ranker(NamedTuple):
    """What an entry point in `streamreid.rankers` names."""

    features: str
    """The extractor whose vectors it ranks."""
    learn: Callable[[Training], Distance]
