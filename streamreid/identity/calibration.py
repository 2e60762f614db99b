"""Turns similarities into evidence, by what they are on this site for people known to be different."""

import numpy as np

from streamreid.features.jit import kernel

SAME_VIEW, OTHER_CAMERA, OTHER_LIGHT = KINDS = range(3)
"""How two appearances were seen. OTHER_LIGHT is colour against grey."""

_PRIOR_SPREAD = 0.2
_PRIOR_PAIRS = 20.0
_WINDOW_PAIRS = 3000.0
_SEPARATION = np.array([3.5, 3.0, 2.0])
_SLOPE = 1.0
_HALF_CROPS = 1.0


class Calibration:
    """The running mean and spread of strangers' similarities, for a colour or a grey track and each kind of pair."""

    def __init__(self) -> None:
        self.strangers = np.zeros((2, len(KINDS), 3))
        """Weight, mean and variance."""
        self.strangers[:] = _PRIOR_PAIRS, 0.0, _PRIOR_SPREAD**2

    def learn(self, grey: bool, similarities: np.ndarray) -> None:
        """`similarities` (n, kinds) belong to people who were in one frame with the track; NaN where there is none."""
        _learn(self.strangers[int(grey)], similarities, _WINDOW_PAIRS)

    def ratios(self, grey: bool, similarities: np.ndarray, crops: float) -> np.ndarray:
        """(n,): how many times likelier each row of similarities is for the same person than for a stranger."""
        return _ratios(self.strangers[int(grey)], similarities, _SEPARATION, _SLOPE * crops / (crops + _HALF_CROPS))


@kernel
def _learn(strangers: np.ndarray, similarities: np.ndarray, window: float) -> None:
    for row in similarities:
        for kind, value in enumerate(row):
            if not np.isnan(value):
                weight, mean, variance = strangers[kind, 0], strangers[kind, 1], strangers[kind, 2]
                weight = strangers[kind, 0] = min(weight + 1, window)
                strangers[kind, 1] += (value - mean) / weight
                strangers[kind, 2] += ((value - mean) ** 2 - variance) / weight


@kernel
def _ratios(strangers: np.ndarray, similarities: np.ndarray, separation: np.ndarray, trust: float) -> np.ndarray:
    ratios = np.empty(len(similarities))
    for index, row in enumerate(similarities):
        total = count = 0.0
        for kind, value in enumerate(row):
            if not np.isnan(value):
                deviations = (value - strangers[kind, 1]) / np.sqrt(strangers[kind, 2] + 1e-4)
                total += np.exp(min(trust * separation[kind] * (deviations - separation[kind] / 2), 40.0))
                count += 1
        ratios[index] = total / count if count else 1.0
    return ratios
