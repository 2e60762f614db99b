"""Finds the moment at which a track is likeliest to have passed from one person to another."""

import numpy as np
from msgspec import Struct

from streamreid.features.jit import kernel
from streamreid.identity.evidence.likeness import signal
from streamreid.identity.gallery.stays import Identity
from streamreid.identity.tuning import Tuning

_USUAL = 0.65  # steadiness, as measured on the scenes
_FIRST_CROPS, _WINDOW_CROPS = 5.0, 200.0


class Swap(Struct, frozen=True, gc=False):
    row: int
    """Of the fusion, at which the other person begins."""
    odds: float
    weight: float
    """From there on."""


class Swaps:
    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._steadiness = np.array([_USUAL, _FIRST_CROPS])  # how alike a track's crops are on this site, and a count

    def likeliest(self, cuts: np.ndarray, calm: bool) -> Swap:
        """Among `Fusion.cuts`. A `calm` latest crop, which nothing happened before, also teaches what is usual."""
        return Swap(*_likeliest(cuts, calm, self._steadiness, self._tuning.array))

    def second_look(self, before: dict[Identity, float], after: dict[Identity, float], own: Identity | None) -> float:
        """A factor on a swap's odds, from each side's log likelihood ratio of being each known person.

        It is high where the later side is more like someone else than the earlier is, and less like its own person.
        """
        rival = max((person for person in after if person is not own), key=after.__getitem__, default=None)
        drawn = 2 * max(after[rival], -1.0) - max(before[rival], -1.0) if rival else 0.0
        kept = after[own] - before[own] if own in after else 0.0
        return float(np.exp(min(self._tuning.second_look * (drawn - kept), 20.0)))


@kernel
def _likeliest(cuts: np.ndarray, calm: bool, steadiness: np.ndarray, tuned: np.ndarray) -> tuple[int, float, float]:
    tuning, best, reach = tuned[0], (0, 0.0, 0.0), 0.0
    level = tuning.swap_level + steadiness[0] - _USUAL
    for index, (similarity, before, after, prior) in enumerate(cuts):
        reach = np.sqrt(signal(before, tuning) * signal(after, tuning))
        odds = prior * np.exp(tuning.swap_slope * reach * (level * reach - similarity))
        if odds > best[1]:
            best = index + 1, odds, after
    if calm:
        steadiness[1] = min(steadiness[1] + reach**2, _WINDOW_CROPS)
        steadiness[0] += reach * (cuts[-1, 0] - steadiness[0] * reach) / steadiness[1]
    return best
