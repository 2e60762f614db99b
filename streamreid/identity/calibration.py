"""Turns similarities into evidence, by what they are on this site for strangers and for the same person."""

import numpy as np

from streamreid.features.jit import kernel

SAME_VIEW, OTHER_CAMERA, OTHER_LIGHT = KINDS = range(3)
"""How two appearances were seen. OTHER_LIGHT is colour against grey."""

_STRANGERS, _STRANGER_MEAN, _STRANGER_VARIANCE, _MATCHES, _MATCH_MEAN = range(5)
_PRIOR_SPREAD = 0.12
_PRIOR_MATCH = np.array([0.5, 0.45, 0.35])
_PRIOR_STRANGERS = 100.0
_PRIOR_MATCHES = 100.0
_MATCH_SPREAD = 0.115
_WINDOW = 3000.0  # pairs
_HALF_CROPS = 0.5  # with this many crops, half of a track's mean is noise
_TEMPER = 0.8  # strangers' similarities have a longer tail than a normal density's
_LEAN = 0.03  # the matches that are learned from are the clearer ones, so their mean is too high


class Calibration:
    """Running statistics of similarities, for a colour or a grey track and each kind of pair."""

    def __init__(self) -> None:
        self.table = np.zeros((2, len(KINDS), 5))
        self.table[:] = _PRIOR_STRANGERS, 0.0, _PRIOR_SPREAD**2, _PRIOR_MATCHES, 0.0
        self.table[..., _MATCH_MEAN] = _PRIOR_MATCH

    def learn_strangers(self, view: int, similarities: np.ndarray, crops: float, doubts: np.ndarray) -> None:
        """`similarities` (n, kinds) are a track's to n people, each with the prior odds `doubts` of being its own."""
        shares = 1 / (1 + doubts * self.ratios(view, similarities, crops))
        _learn_strangers(self.table[view & 1], similarities, shares, _signal(crops))

    def learn_match(self, view: int, similarities: np.ndarray, crops: float, chance: float) -> None:
        """`similarities` (kinds,) are a track's to a person who is its own with this chance."""
        _learn_match(self.table[view & 1], similarities, chance, _signal(crops))

    def is_young(self, view: int) -> bool:
        return bool(self.table[view & 1, SAME_VIEW, _STRANGERS] < _WINDOW / 3)

    def ratio(self, view: int, similarity: float, crops: float) -> float:
        """As `ratios`, for one pair from one view."""
        return float(self.ratios(view, np.array([[similarity, np.nan, np.nan]]), crops)[0])

    def ratios(self, view: int, similarities: np.ndarray, crops: float) -> np.ndarray:
        """(n,): how many times likelier each row of similarities is for the same person than for a stranger."""
        return _ratios(self.table[view & 1], similarities, _signal(crops), _MATCH_SPREAD, _TEMPER, _LEAN)


def _signal(crops: float) -> float:
    return crops / (crops + _HALF_CROPS)


@kernel
def _learn_strangers(table: np.ndarray, similarities: np.ndarray, shares: np.ndarray, signal: float) -> None:
    for index, row in enumerate(similarities):
        for kind, value in enumerate(row):
            if not np.isnan(value):
                line = table[kind]
                # Clipped: the first few people are each other's opposites, and a stranger may be a duplicate.
                limit = 3 * np.sqrt(line[_STRANGER_VARIANCE])
                deviation = min(max(value / np.sqrt(signal) - line[_STRANGER_MEAN], -limit * 2 / 3), limit)
                line[_STRANGERS] = min(line[_STRANGERS] + shares[index] * signal, _WINDOW)
                step = shares[index] * signal / line[_STRANGERS]
                line[_STRANGER_MEAN] += step * deviation
                line[_STRANGER_VARIANCE] += step * (deviation**2 + 1e-4 - line[_STRANGER_VARIANCE])


@kernel
def _learn_match(table: np.ndarray, similarities: np.ndarray, chance: float, signal: float) -> None:
    for kind, value in enumerate(similarities):
        if not np.isnan(value):
            line = table[kind]
            line[_MATCHES] = min(line[_MATCHES] + chance * signal, _WINDOW)
            line[_MATCH_MEAN] += (
                chance * signal / line[_MATCHES] * (min(value / np.sqrt(signal), 1.0) - line[_MATCH_MEAN])
            )


@kernel
def _ratios(
    table: np.ndarray, similarities: np.ndarray, signal: float, match_spread: float, temper: float, lean: float
) -> np.ndarray:
    """Two normal densities of one pooled variance, so that the evidence never falls as the similarity rises."""
    ratios = np.empty(len(similarities))
    for index, row in enumerate(similarities):
        total = count = 0.0
        for kind, value in enumerate(row):
            if not np.isnan(value):
                low, variance = table[kind, _STRANGER_MEAN], table[kind, _STRANGER_VARIANCE]
                high = max(table[kind, _MATCH_MEAN], low + 2 * np.sqrt(variance))
                slope = temper * (high - low) / ((variance + match_spread**2) / 2)
                evidence = min(max(slope * signal * (value / np.sqrt(signal) - (low + high) / 2 + lean), -40.0), 40.0)
                total += np.exp(evidence)
                count += 1
        ratios[index] = total / count if count else 0.0
    return ratios
