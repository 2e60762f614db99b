"""The one model: the odds that two groups of stays are one person. Matches, swaps and merges are all decided by it.

Each pair of stays gives a row of terms. Those of two groups are the sum over the pairs between them.
"""

from typing import Any

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.evidence.likeness import kind_of, log_ratio, signal
from streamreid.identity.evidence.relations import AT_ONCE, BRIEF, CLASH, CUT, ENROLLED, LAGS, LINKED
from streamreid.identity.gallery.stays import NOWHERE

WEIGHT, SCORE, EXPECTED, SPREAD, RETURNING, DETOUR, TOGETHER, LINKS, PENALTY, CLASHES = range(10)
"""The terms. Those from SCORE to TOGETHER are multiplied by WEIGHT. Scores are in deviations of strangers'."""
TERMS = CLASHES + 1
_HIGHEST = 6.0  # the score from which a pair counts no more for being closer
_UNPUBLISHED = 0.3  # the weight that a stay has in the support even if it was never published under the number
_ENROLLED = 20.0  # and what enrolled pictures have on top, since the name rests on them
_TELLING = 5.0  # the most log odds that one stay adds to its identity's support, or takes from it
_LIGHT_LAGS = 8  # bins, or about three minutes, over which two stays cease to share their light and background


@kernel
def pair_terms(
    similarities: np.ndarray,
    related: np.ndarray,
    looks: np.ndarray,
    rows: np.ndarray,
    others: np.ndarray,
    half: bool,
    identities: np.ndarray,
    densities: np.ndarray,
    odds: np.ndarray,
    lag_odds: np.ndarray,
    routes: np.ndarray,
    share: float,
    tuned: np.ndarray,
) -> np.ndarray:
    """(rows, others, TERMS). The arguments from `densities` on are those of `PairStatistics`."""
    tuning, result = tuned[0], np.zeros((len(rows), len(others), TERMS))
    for i, row in enumerate(rows):
        for j in range(i + 1 if half else 0, len(others)):
            one, other, relation, terms = looks[row], looks[others[j]], related[i, j], result[i, j]
            density = densities[kind_of(one["view"], other["view"])]
            signals = signal(one.weight, tuning) * signal(other.weight, tuning)
            score = (similarities[i, j] - density.low) / density.low_spread - one.commonness - other.commonness
            returning, unlinked = odds[relation.lag] * routes[relation.route], relation.strength <= LINKED
            if unlinked and relation.lag < _LIGHT_LAGS:
                score -= tuning.same_light * (1 - relation.lag / _LIGHT_LAGS)
            # People are often half hidden or turned away, so their closest pairs say the most.
            weight = signals * np.exp(tuning.closest_first * min(score, _HIGHEST))
            terms[WEIGHT], terms[SCORE] = weight, weight * score
            terms[EXPECTED] = weight * (density.high * np.sqrt(signals) - density.low) / density.low_spread
            terms[SPREAD] = weight * density.high_spread / density.low_spread
            terms[RETURNING] = weight * returning
            terms[TOGETHER] = weight * (identities[row] == identities[others[j]] != 0)
            terms[LINKS] = odds[relation.link] * relation.strength
            if relation.link == CUT and (one["view"] ^ other["view"]) & 1:
                terms[LINKS] = tuning.light_odds
            terms[CLASHES] = relation.overlap == CLASH
            if relation.overlap == BRIEF:
                terms[PENALTY] = np.log(tuning.brief_odds)
            elif relation.lag == AT_ONCE:
                terms[PENALTY] = tuning.at_once * signals * np.log(min(returning / share, 1.0)) + relation.spot
            elif unlinked and relation.lag < ENROLLED and returning:
                terms[DETOUR] = weight * np.log(min(returning / lag_odds[relation.lag % LAGS], 1.0))
    return result


@kernel
def likeness(terms: np.ndarray, size: float, other_size: float, tuning: Any) -> float:
    """The log likelihood ratio of two groups' looks. A group's size is the sum of its stays' signals.

    The mean score of larger groups varies less, but a part of it belongs to the people and never averages out.
    """
    weight, a, b = terms[WEIGHT] + 1e-12, max(size, 1.0), max(other_size, 1.0)
    noise = (1 / a + 1 / b) / 4 + 1 / (2 * a * b)
    spread = (terms[SPREAD] + 1e-12) / weight * np.sqrt(noise + (1 - noise) * tuning.match_persistence)
    stranger_spread = np.sqrt(noise + (1 - noise) * tuning.stranger_persistence)
    ratio = log_ratio(terms[SCORE] / weight, terms[EXPECTED] / weight, spread, stranger_spread)
    return max(ratio, np.log(tuning.unlike))


@kernel
def log_prior(terms: np.ndarray, size: float, other_size: float, eagerness: float, tuning: Any) -> float:
    """The log odds that two groups are one person, by their times and places, leaving aside whether they clash."""
    weight = terms[WEIGHT] + 1e-12
    scrap = np.exp(tuning.fragment * max(tuning.whole - min(size, other_size), 0.0))
    odds = eagerness * scrap * terms[RETURNING] / weight * np.exp(tuning.detour * terms[DETOUR] / weight)
    return np.log(odds / (1 + odds / tuning.most_odds) + scrap * terms[LINKS] + 1e-12) + terms[PENALTY]


@kernel
def against_each(
    terms: np.ndarray,
    looks: np.ndarray,
    stays: np.ndarray,
    identities: np.ndarray,
    row: int,
    others: np.ndarray,
    eagerness: float,
    least: float,
    tuned: np.ndarray,
) -> np.ndarray:
    """One stay against each identity of the `others`, which are sorted by identity, whose log odds exceed `least`.

    Returns rows of its number, the log odds, the part of those that is from looks, the count of clashes, and the
    support.
    """
    tuning, result, count = tuned[0], np.empty((len(others), 5)), 0
    first, sums, size, own_size = 0, np.zeros(TERMS), 0.0, signal(looks[row].weight, tuning)
    for index, other in enumerate(others):
        size += signal(looks[other].weight, tuning)
        for term in range(TERMS):
            sums[term] += terms[index, term]
        if index + 1 == len(others) or identities[others[index + 1]] != identities[other]:
            ratio, answer = likeness(sums, own_size, size, tuning), result[count]
            answer[0], answer[1] = identities[other], ratio + log_prior(sums, own_size, size, eagerness, tuning)
            answer[2], answer[3], answer[4] = ratio, sums[CLASHES], answer[1]
            if answer[1] > -_TELLING / 2:
                own = slice(first, index + 1)
                answer[4] = _support(terms[own], looks, stays, own_size, others[own], tuning)
            sums[:], size, count, first = 0, 0.0, count + (answer[1] > least), index + 1
    return result[:count]


@kernel
def _support(
    terms: np.ndarray, looks: np.ndarray, stays: np.ndarray, size: float, others: np.ndarray, tuning: Any
) -> float:
    """The mean log odds against each of an identity's stays by itself: low where only some of them are alike.

    A match says that this is the person whom callers know by that number, so a stay counts as it was published.
    """
    bounded, total, weight, best = 0.0, 0.0, 1e-12, -np.inf
    for index, other in enumerate(others):
        other_size = signal(looks[other].weight, tuning)
        value = likeness(terms[index], size, other_size, tuning)
        value += log_prior(terms[index], size, other_size, tuning.eagerness, tuning)
        published = max(looks[other].weight - stays[other].unpublished, 0.0) + _UNPUBLISHED * other_size
        published += _ENROLLED * (stays[other].camera == NOWHERE)
        bounded += published * min(max(value, -_TELLING), _TELLING)
        total, weight, best = total + published * value, weight + published, max(best, value)
    return bounded / weight - tuning.unevenness * min(best - total / weight, 2 * _TELLING)
