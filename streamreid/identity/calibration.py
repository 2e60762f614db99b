"""Turns similarities into evidence, by what they are on this site for people who are not the same."""

from collections.abc import Callable

import numpy as np

from streamreid.features.jit import kernel

SAME_VIEW, OTHER_CAMERA, OTHER_LIGHT = KINDS = range(3)
"""How two appearances were seen. OTHER_LIGHT is colour against grey."""

# After whitening, two tracks of one person are about this similar on any site. Learning it from the engine's own
# matches is unstable: each false match lowers it, which brings more.
_MATCH_MEAN = np.array([0.44, 0.39, 0.33])
_MATCH_SPREAD = 0.115
_DOUBT = 2.0  # the prior odds that one of the gallery is a track's own person, under another number
_HALF_CROPS = 0.5  # with this many crops, half of a track's mean is noise

# Among a thousand strangers some are far more alike than a normal density allows, and each false match brings more.
# So a ratio is capped by the strangers' own tail: exponential from two deviations up, at the rate and length seen.
_MATCH_DENSITY = 1.0  # the most that the density of one person's similarities is taken to be, in that tail
_SMALL_GALLERY = 300.0  # below this the cap is eased: the tail is then mostly duplicates of the track's own person

# A metric that has seen few crops leaves strangers far more alike, and more unlike, than they will be later.
_EARLY_VARIANCE = 0.05
_EARLY_CROPS = 60.0

_PAIRS, _MEAN, _VARIANCE, _TAIL_RATE, _TAIL_LENGTH = range(5)
_PRIOR = 100.0, 0.0, 0.12**2, 0.035, 0.06
_WINDOW_PAIRS = 3000.0


class Calibration:
    """Running statistics of strangers' similarities, for a colour or a grey track and each kind of pair."""

    def __init__(self, crops_learned: Callable[[], float]) -> None:
        self._crops_learned = crops_learned
        self.table = np.tile(_PRIOR, (2, len(KINDS), 1))

    def learn(self, view: int, similarities: np.ndarray, crops: float, known: int, unsure: list[bool]) -> None:
        """`similarities` (n, kinds) are a track's to n of `known` people. Those marked `unsure` may be its own."""
        ratios = self.ratios(view, similarities, crops, known)
        _learn(self.table[view & 1], similarities, 1 / (1 + ratios * unsure * (_DOUBT / known)), _signal(crops))

    def is_young(self, view: int) -> bool:
        return bool(self.table[view & 1, SAME_VIEW, _PAIRS] < _WINDOW_PAIRS / 3)

    def ratios(self, view: int, similarities: np.ndarray, crops: float, known: int) -> np.ndarray:
        """(n,): how many times likelier each row of similarities is for the same person than for a stranger.

        NaN marks a kind of pair that there is none of; a row of NaN gives 0. The gallery holds `known` people.
        """
        ceiling = _MATCH_DENSITY * (1 + (_SMALL_GALLERY / max(known, 1)) ** 2)
        early = _EARLY_VARIANCE * max(1 - self._crops_learned() / _EARLY_CROPS, 0.0) if known > 1 else 0.0
        return _ratios(self.table[view & 1], similarities, _signal(crops), _MATCH_MEAN, ceiling, early)

    def ratio(self, view: int, similarity: float, crops: float) -> float:
        """As `ratios`, for one pair from one view."""
        return float(self.ratios(view, np.array([[similarity, np.nan, np.nan]]), crops, 1)[0])


def _signal(crops: float) -> float:
    return crops / (crops + _HALF_CROPS)


@kernel
def _learn(table: np.ndarray, similarities: np.ndarray, shares: np.ndarray, signal: float) -> None:
    for index, row in enumerate(similarities):
        for kind, value in enumerate(row):
            if np.isnan(value):
                continue
            line = table[kind]
            line[_PAIRS] = min(line[_PAIRS] + shares[index] * signal, _WINDOW_PAIRS)
            step, spread = shares[index] * signal / line[_PAIRS], np.sqrt(line[_VARIANCE])
            deviation = value / np.sqrt(signal) - line[_MEAN]
            excess = deviation - 2 * spread
            line[_TAIL_RATE] = max(line[_TAIL_RATE] + step * ((excess > 0) - line[_TAIL_RATE]), 0.005)
            if excess > 0:
                line[_TAIL_LENGTH] += min(step / line[_TAIL_RATE], 0.2) * (excess + 1e-3 - line[_TAIL_LENGTH])
            # Clipped: the first few people are each other's opposites, and a stranger may be a duplicate.
            deviation = min(max(deviation, -2 * spread), 3 * spread)
            line[_MEAN] = max(line[_MEAN] + step * deviation, 0.0)
            line[_VARIANCE] += step * (deviation**2 + 1e-4 - line[_VARIANCE])


@kernel
def _ratios(
    table: np.ndarray, similarities: np.ndarray, signal: float, matches: np.ndarray, ceiling: float, early: float
) -> np.ndarray:
    """Two normal densities of one pooled variance, so that the evidence never falls as the similarity rises."""
    totals, counts = np.zeros(len(similarities)), np.zeros(len(similarities))
    for kind, line in enumerate(table):
        low, spread = line[_MEAN], np.sqrt(line[_VARIANCE] + early)
        high = max(matches[kind], low + 3 * spread)  # where strangers are alike, ask for more
        slope = signal * (high - low) / ((spread**2 + _MATCH_SPREAD**2) / 2)
        cap = np.log(ceiling * line[_TAIL_LENGTH] / line[_TAIL_RATE])
        for index, value in enumerate(similarities[:, kind] / np.sqrt(signal)):
            if not np.isnan(value):
                evidence = min(
                    slope * (value - (low + high) / 2), cap + (value - low - 2 * spread) / line[_TAIL_LENGTH]
                )
                totals[index] += np.exp(min(max(evidence, -40.0), 40.0))
                counts[index] += 1
    return totals / np.maximum(counts, 1)
