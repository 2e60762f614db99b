"""Turns similarities into evidence, by what they are on this site for people who are not the same."""

import numpy as np

from streamreid.features.jit import kernel

SAME_VIEW, OTHER_CAMERA, OTHER_LIGHT = KINDS = range(3)
"""How two appearances were seen. OTHER_LIGHT is colour against grey."""

# After whitening, two tracks of one person are about this similar on any site. Learning it from the engine's own
# matches is unstable: each false match lowers it, which brings more.
_MATCH_MEAN = np.array([0.44, 0.39, 0.33])
_MATCH_SPREAD = 0.115
_TEMPER = 1.0  # strangers' similarities have a longer tail than a normal density's
_HALF_CROPS = 0.5  # with this many crops, half of a track's mean is noise

_PAIRS, _MEAN, _VARIANCE = range(3)
_PRIOR_SPREAD = 0.12
_PRIOR_PAIRS = 100.0
_WINDOW_PAIRS = 3000.0


class Calibration:
    """The running mean and spread of strangers' similarities, for a colour or a grey track and each kind of pair."""

    def __init__(self) -> None:
        self.table = np.zeros((2, len(KINDS), 3))
        self.table[:] = _PRIOR_PAIRS, 0.0, _PRIOR_SPREAD**2

    def learn(self, view: int, similarities: np.ndarray, crops: float, doubts: np.ndarray) -> None:
        """`similarities` (n, kinds) are a track's to n people, each with the prior odds `doubts` of being its own."""
        shares = 1 / (1 + doubts * self.ratios(view, similarities, crops))
        _learn(self.table[view & 1], similarities, shares, _signal(crops))

    def is_young(self, view: int) -> bool:
        return bool(self.table[view & 1, SAME_VIEW, _PAIRS] < _WINDOW_PAIRS / 3)

    def ratios(self, view: int, similarities: np.ndarray, crops: float) -> np.ndarray:
        """(n,): how many times likelier each row of similarities is for the same person than for a stranger.

        NaN marks a kind of pair that there is none of. A row of NaN gives 0.
        """
        return _ratios(self.table[view & 1], similarities, _signal(crops), _MATCH_MEAN, _MATCH_SPREAD, _TEMPER)

    def ratio(self, view: int, similarity: float, crops: float) -> float:
        """As `ratios`, for one pair from one view."""
        return float(self.ratios(view, np.array([[similarity, np.nan, np.nan]]), crops)[0])


def _signal(crops: float) -> float:
    return crops / (crops + _HALF_CROPS)


@kernel
def _learn(table: np.ndarray, similarities: np.ndarray, shares: np.ndarray, signal: float) -> None:
    for index, row in enumerate(similarities):
        for kind, value in enumerate(row):
            if not np.isnan(value):
                line = table[kind]
                # Clipped: the first few people are each other's opposites, and a stranger may be a duplicate.
                spread = np.sqrt(line[_VARIANCE])
                deviation = min(max(value / np.sqrt(signal) - line[_MEAN], -2 * spread), 3 * spread)
                line[_PAIRS] = min(line[_PAIRS] + shares[index] * signal, _WINDOW_PAIRS)
                step = shares[index] * signal / line[_PAIRS]
                line[_MEAN] = max(line[_MEAN] + step * deviation, 0.0)
                line[_VARIANCE] += step * (deviation**2 + 1e-4 - line[_VARIANCE])


@kernel
def _ratios(
    table: np.ndarray, similarities: np.ndarray, signal: float, matches: np.ndarray, match_spread: float, temper: float
) -> np.ndarray:
    """Two normal densities of one pooled variance, so that the evidence never falls as the similarity rises."""
    ratios = np.empty(len(similarities))
    for index, row in enumerate(similarities):
        total = count = 0.0
        for kind, value in enumerate(row):
            if not np.isnan(value):
                low, variance = table[kind, _MEAN], table[kind, _VARIANCE]
                high = max(matches[kind], low + 3 * np.sqrt(variance))  # where strangers are alike, ask for more
                slope = temper * (high - low) / ((variance + match_spread**2) / 2)
                total += np.exp(min(max(slope * signal * (value / np.sqrt(signal) - (low + high) / 2), -40.0), 40.0))
                count += 1
        ratios[index] = total / count if count else 0.0
    return ratios
