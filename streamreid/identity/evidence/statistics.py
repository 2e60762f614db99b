"""Learns how alike strangers and matches are, and when and where people come back, from pairs of stays.

It is Fellegi and Sunter's record linkage: the pairs are a mixture of strangers and matches, fitted by EM. It sees
similarities, times and places, and never an identity, so that no wrong decision can teach it another.
"""

from typing import Any, NamedTuple

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.evidence import mixture
from streamreid.identity.evidence.likeness import (
    DENSITIES,
    KINDS,
    kind_of,
    pair_ratio,
    signal,
)
from streamreid.identity.evidence.mixture import LEVELS
from streamreid.identity.evidence.relations import BINS, CLOSE, ENROLLED, LAGS, LINKED, ROUTES
from streamreid.identity.tuning import Tuning

_TAIL = 2.0  # deviations, from which a stranger counts as a look-alike
_TAIL_MASS = 0.035  # the mean excess over that of Gumbel's density
_TAIL_PAIRS = 50.0  # the weight of that mean in each look's commonness


class Pairs(NamedTuple):
    """Each of some stays with each of some others."""

    similarities: np.ndarray
    related: np.ndarray
    looks: np.ndarray
    """The LOOK of every row."""
    rows: np.ndarray
    others: np.ndarray


class PairStatistics:
    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self.densities = np.zeros(len(KINDS), DENSITIES)
        self.odds = np.zeros(BINS)
        """That a pair in each bin is one person."""
        self.lag_odds = np.zeros(LAGS)
        """The same for each lag, within a camera and across two together."""
        self.routes = np.ones(ROUTES)
        """By how much each route changes the odds of its bin."""
        self.share = 1.0
        """Of all pairs, that are one person."""
        self.matches = 0.0
        """How many such pairs the surveys hold."""
        self.crowd = 1.0
        """About how many different people the site's stays show."""
        self.histogram = np.zeros((len(KINDS), BINS, LEVELS, 2))
        """The pairs at each level of similarity, and the sum of their signals."""
        self.traffic = np.zeros((ROUTES, 2))
        """For each route, the matches seen on it and those that its bin would lead one to expect."""
        self.cohort = np.empty(0, np.int64)
        """The rows of the latest survey: the sample of the site's people against which a look is rare or common."""
        self.usual_weight = 0.0
        """Of the stays in the latest survey."""
        self._usual_tail = _TAIL_MASS
        self.fit(0, 0)

    def begin(self, cohort: np.ndarray, weights: np.ndarray) -> None:
        """Start a new survey, beside which the earlier ones count for less."""
        self.cohort, self.usual_weight = cohort, float(np.median(weights)) if len(weights) else 0.0
        self.histogram *= self._tuning.carry
        self.traffic *= self._tuning.carry

    def count(self, pairs: Pairs, tails: np.ndarray) -> None:
        """Count each pair of a row with one of the `others` that come after it, and the rows' `tails`."""
        self._usual_tail += min(len(tails) / 200, 1) * (np.sqrt(tails).mean() ** 2 - self._usual_tail)
        _count(self.histogram, self.traffic, *pairs, self.densities, self.odds, self.routes, self._tuning.array)

    def tails(self, pairs: Pairs) -> np.ndarray:
        """For each row, how far it resembles strangers."""
        return _tails(*pairs, self.densities, self.odds, self._usual_tail, self._tuning.array)

    def commonness(self, tails: np.ndarray) -> np.ndarray:
        """The deviations by which a look's scores are lowered for its look-alikes, or raised if it has few."""
        strength = self._tuning.rarity * self.crowd / (self.crowd + self._tuning.rare_crowd)
        return _commonness(tails, self._usual_tail, self._tuning.rarest, strength)

    def fit(self, stays: int, centred: float) -> None:
        """Fit the mixture to what was counted, among so many `stays`, under a metric `centred` on so many."""
        tuning = self._tuning
        spread = np.hypot(tuning.stranger_spread, tuning.early_spread / max(centred, 1.0) ** 0.5)
        self.share = mixture.fit(self.histogram, self.densities, self.odds, spread, tuning.array)
        pairs = self.histogram[:, :ENROLLED, :, 0].sum(axis=(0, 2)).reshape(2, LAGS) + 1e-3
        self.lag_odds = np.average(self.odds[:ENROLLED].reshape(2, LAGS), axis=0, weights=pairs)
        self.matches = self.share * pairs.sum()
        self.crowd = min(1 / self.share, max(stays, 1))
        self.routes = (self.traffic[:, 0] + tuning.route_prior) / (self.traffic[:, 1] + tuning.route_prior)


@kernel
def _commonness(tails: np.ndarray, usual: float, rarest: float, strength: float) -> np.ndarray:
    return np.maximum(np.sqrt(tails / usual) - 1, -rarest) * strength


@kernel
def _bin(relation: Any) -> int:
    return relation.link if relation.strength > LINKED else relation.lag


@kernel
def _count(
    histogram: np.ndarray,
    traffic: np.ndarray,
    similarities: np.ndarray,
    related: np.ndarray,
    looks: np.ndarray,
    rows: np.ndarray,
    others: np.ndarray,
    densities: np.ndarray,
    odds: np.ndarray,
    routes: np.ndarray,
    tuned: np.ndarray,
) -> None:
    tuning = tuned[0]
    for i, row in enumerate(rows):
        look, after = looks[row], False
        for j, other in enumerate(others):
            if after and look.weight and looks[other].weight:
                kind, relation = kind_of(look["view"], looks[other]["view"]), related[i, j]
                signals = signal(look.weight, tuning) * signal(looks[other].weight, tuning)
                common = (look.commonness + looks[other].commonness) * densities[kind].low_spread
                similarity, bin_ = similarities[i, j] - common, _bin(relation)
                cell = histogram[kind, bin_, min(max(int((similarity + 1) * LEVELS / 2), 0), LEVELS - 1)]
                cell[0] += signals
                cell[1] += signals * signals
                if bin_ < CLOSE:
                    chance = odds[bin_] * routes[relation.route]
                    chance *= pair_ratio(similarity, signals, densities[kind])
                    traffic[relation.route, 0] += signals * chance / (1 + chance)
                    traffic[relation.route, 1] += signals * odds[bin_] / (1 + odds[bin_])
            after |= other == row


@kernel
def _tails(
    similarities: np.ndarray,
    related: np.ndarray,
    looks: np.ndarray,
    rows: np.ndarray,
    others: np.ndarray,
    densities: np.ndarray,
    odds: np.ndarray,
    usual: float,
    tuned: np.ndarray,
) -> np.ndarray:
    """For each row, the mean excess of its scores over `_TAIL`. Pairs count less at lags where people return."""
    tuning, result = tuned[0], np.empty(len(rows))
    for i, row in enumerate(rows):
        total, pairs = usual * _TAIL_PAIRS, _TAIL_PAIRS
        for j, other in enumerate(others):
            if other != row and looks[other].weight:
                density = densities[kind_of(looks[row]["view"], looks[other]["view"])]
                excess = (similarities[i, j] - density.low) / density.low_spread - _TAIL
                weight = 1 / (1 + tuning.own_odds * odds[_bin(related[i, j])])
                pairs, total = pairs + weight, total + weight * max(excess, 0.0)
        result[i] = total / pairs
    return result
