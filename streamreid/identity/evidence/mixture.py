"""Fits a histogram of pairs as a mixture of strangers and matches, by EM."""

from typing import Any

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.evidence.likeness import (
    GREY_CAMERAS,
    GREY_VIEW,
    OTHER_CAMERA,
    OTHER_LIGHT,
    OTHER_SOURCE,
    SAME_VIEW,
    pair_ratio,
)
from streamreid.identity.evidence.relations import BESIDE, BINS, CLOSE, CUT, ENROLLED, SAME_ID

LEVELS = 100
"""Of similarity, from -1 to 1."""
_ITERATIONS = 8
_LINK_PAIRS = 4.0  # the weight of what is assumed of a link
_ENROLLED_MATCHES = 2.0  # and of enrolled people
_SPREAD_PRIOR = 10.0  # times `prior_pairs`: a deviation needs more pairs than a mean does
_COUNT, _REACH, _SUM, _SQUARES = range(4)
"""Weighted sums for one density. A pair's reach is the share of the full similarity that its signals allow."""


@kernel
def fit(histogram: np.ndarray, densities: np.ndarray, odds: np.ndarray, spread: float, tuned: np.ndarray) -> float:
    """Set `densities` and `odds`, from the same start each time. `spread` is what is assumed of strangers.

    Returns the share of matches among pairs that have no link.
    """
    tuning, cells = tuned[0], np.argwhere(histogram[..., 0] > 1e-6)
    pairs, matches, ratios = np.zeros(BINS), np.zeros(BINS), np.empty(len(cells))
    sums = np.zeros((len(densities), 2, 4))  # for each kind: strangers, then matches
    share = _set_odds(odds, pairs, matches, tuning)
    _set_densities(densities, sums, spread, tuning)
    for kind, bin_, level in cells:
        pairs[bin_] += histogram[kind, bin_, level, 0]
    for _ in range(_ITERATIONS):
        for index, (kind, bin_, level) in enumerate(cells):
            count, signals = histogram[kind, bin_, level]
            ratios[index] = pair_ratio(_similarity(level), signals / count, densities[kind])
        for _ in range(3):  # the odds converge more slowly than the densities, and cost less
            matches[:], sums[:] = 0, 0
            for index, (kind, bin_, level) in enumerate(cells):
                count, signals = histogram[kind, bin_, level]
                strangers = count / (1 + odds[bin_] * ratios[index])
                matches[bin_] += count - strangers
                if bin_ != CLOSE:  # those share their light and background, and are more alike for it
                    _add(sums[kind, 0], strangers, 1.0, _similarity(level))
                    _add(sums[kind, 1], count - strangers, np.sqrt(signals / count), _similarity(level))
            share = _set_odds(odds, pairs, matches, tuning)
        _set_densities(densities, sums, spread, tuning)
    return share


@kernel
def _similarity(level: int) -> float:
    return (level + 0.5) * 2 / LEVELS - 1


@kernel
def _add(sums: np.ndarray, count: float, reach: float, similarity: float) -> None:
    sums[_COUNT] += count
    sums[_REACH] += count * reach**2
    sums[_SUM] += count * reach * similarity
    sums[_SQUARES] += count * similarity**2


@kernel
def _set_odds(odds: np.ndarray, pairs: np.ndarray, matches: np.ndarray, tuning: Any) -> float:
    """Each bin of lag starts from the share of all of them."""
    share = (matches[BESIDE + 1 : ENROLLED].sum() + 1) / (pairs[BESIDE + 1 : ENROLLED].sum() + 1 / tuning.first_share)
    assumed, weight = np.full(BINS, share), np.full(BINS, tuning.lag_prior)  # odds, and the matches that they are worth
    assumed[ENROLLED], weight[ENROLLED] = tuning.enrolled_odds, _ENROLLED_MATCHES
    for link, first in ((CLOSE, tuning.close_odds), (SAME_ID, tuning.same_id_odds), (CUT, tuning.cut_odds)):
        assumed[link], weight[link] = first, _LINK_PAIRS * first / (1 + first)
    odds[:] = (matches + weight) / (pairs - matches + weight / assumed)
    odds[BESIDE] = 0
    return share


@kernel
def _set_densities(densities: np.ndarray, sums: np.ndarray, spread: float, tuning: Any) -> None:
    prior = tuning.prior_pairs
    for kind, density in enumerate(densities):
        assumed = spread * (tuning.grey_spread if kind >= GREY_VIEW else 1.0)
        if kind == OTHER_SOURCE:  # a search is seldom repeated, so it starts from what the cameras have learned
            assumed = min(assumed, densities[SAME_VIEW].low_spread)
        density.low, density.low_spread = _estimate(sums[kind, 0], 0.0, prior, assumed, prior)
        if kind in (SAME_VIEW, GREY_VIEW):
            high, assumed = tuning.match_mean + tuning.same_view_lift, tuning.match_spread
        else:  # a metric that brings strangers' similarities close to 0 does the same to one person's across views
            scale = np.sqrt(density.low_spread / tuning.usual_spread)
            high = scale * (tuning.match_mean - tuning.picture_drop * (kind in (OTHER_LIGHT, OTHER_SOURCE)))
            assumed = scale * tuning.match_spread
        high = max(high, density.low + tuning.match_lead * density.low_spread)
        assumed = max(assumed, density.low_spread)
        density.high, density.high_spread = _estimate(sums[kind, 1], high, prior, assumed, _SPREAD_PRIOR * prior)
        if kind in (OTHER_CAMERA, GREY_CAMERAS):
            # Where two cameras share few people, the fit would otherwise take their look-alikes for the matches.
            density.high = max(density.high, tuning.least_across * densities[kind - 1].high)


@kernel
def _estimate(sums: np.ndarray, mean: float, pairs: float, spread: float, spread_pairs: float) -> tuple[float, float]:
    """A mean and a deviation, each drawn to the one given as if by so many pairs."""
    mean = (sums[_SUM] + pairs * mean) / (sums[_REACH] + pairs)
    scatter = sums[_SQUARES] - 2 * mean * sums[_SUM] + mean**2 * sums[_REACH]
    return mean, np.sqrt((scatter + spread_pairs * spread**2) / (sums[_COUNT] + spread_pairs))
