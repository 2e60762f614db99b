"""What a similarity says: its density for one person, over its density for strangers."""

from typing import Any

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.tracking.cameras import PICTURES, view_of

SAME_VIEW, OTHER_CAMERA, OTHER_LIGHT, OTHER_SOURCE, GREY_VIEW, GREY_CAMERAS = KINDS = range(6)
"""How two looks were seen: OTHER_LIGHT is colour against grey, and OTHER_SOURCE is a camera against pictures.

The last two are the first two in grey.
"""
DENSITIES = np.dtype([("low", "f8"), ("low_spread", "f8"), ("high", "f8"), ("high_spread", "f8")])
"""For one kind of pair: the mean and deviation of strangers' similarities, then of one person's."""
_FIRST_CAMERA_VIEW = view_of(PICTURES + 1, False)
_SUREST = 50.0  # a log ratio that settles any question, and whose odds still fit a float
_RATE, _MODE = np.pi / np.sqrt(6), -np.euler_gamma * np.sqrt(6) / np.pi  # Gumbel's density, of mean 0 and deviation 1


@kernel
def kind_of(view: int, other: int) -> int:
    if view == other:
        return GREY_VIEW if view & 1 else SAME_VIEW
    if (view ^ other) & 1:
        return OTHER_LIGHT
    if min(view, other) < _FIRST_CAMERA_VIEW:
        return OTHER_SOURCE
    return GREY_CAMERAS if view & 1 else OTHER_CAMERA


@kernel
def signal(weight: float, tuning: Any) -> float:
    """The share of a look that is the person, and not the noise of its few crops."""
    return weight / (weight + tuning.half_signal)


@kernel
def log_ratio(score: float, expected: float, spread: float, stranger_spread: float) -> float:
    """The log likelihood ratio of a score that is `expected` of one person, and 0 of strangers.

    One person's scores are normal. Strangers' follow Gumbel's density, whose long tail holds the look-alikes.
    Each density is levelled off on its far side, so that the ratio only rises.
    """
    miss = min(score - expected, 0.0) / spread
    tail = max(score / stranger_spread - _MODE, 0.0) * _RATE
    scale = np.sqrt(2 * np.pi) * spread * _RATE / stranger_spread + 1e-30
    return min(tail + np.exp(-tail) - miss * miss / 2 - np.log(scale), _SUREST)


@kernel
def pair_ratio(similarity: float, signals: float, densities: Any) -> float:
    """The likelihood ratio for two looks, the product of whose signals is `signals`."""
    score, expected = similarity - densities.low, densities.high * np.sqrt(signals) - densities.low
    return np.exp(log_ratio(score, expected, densities.high_spread, densities.low_spread))
