"""What a similarity says: its density for one person, over its density for strangers."""

from typing import Any

import numpy as np

from streamreid.features.jit import kernel

SAME_VIEW, OTHER_CAMERA, OTHER_LIGHT = KINDS = range(3)
"""How two looks were seen. OTHER_LIGHT is colour against grey."""
DENSITIES = np.dtype([("low", "f8"), ("low_spread", "f8"), ("high", "f8"), ("high_spread", "f8")])
"""For one kind of pair: the mean and deviation of strangers' similarities, then of one person's."""
_RATE, _MODE = np.pi / np.sqrt(6), -np.euler_gamma * np.sqrt(6) / np.pi  # Gumbel's density, of mean 0 and deviation 1


@kernel
def kind_of(view: int, other: int) -> int:
    return SAME_VIEW if view == other else OTHER_LIGHT if (view ^ other) & 1 else OTHER_CAMERA


@kernel
def signal(weight: float, tuning: Any) -> float:
    """The share of a look that is the person, and not the noise of its few crops."""
    return weight / (weight + tuning.half_signal)


@kernel
def log_ratio(score: float, expected: float, spread: float, stranger_spread: float) -> float:
    """The log likelihood ratio of a score that is `expected` of one person, and 0 of strangers.

    One person's scores are normal. Strangers' follow Gumbel's density, whose long tail holds the look-alikes. Each
    density is levelled off on its far side, so that the ratio never falls as the score rises.
    """
    miss = min(score - expected, 0.0) / spread
    tail = max(score / stranger_spread - _MODE, 0.0) * _RATE
    return tail + np.exp(-tail) - miss * miss / 2 - np.log(np.sqrt(2 * np.pi) * _RATE * spread / stranger_spread)


@kernel
def pair_log_ratio(similarity: float, signals: float, densities: Any) -> float:
    """For two looks, the product of whose signals is `signals`."""
    expected = densities.high * np.sqrt(signals) - densities.low
    return log_ratio(similarity - densities.low, expected, densities.high_spread, densities.low_spread)
