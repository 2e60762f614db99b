"""The one model: the odds that two groups of stays are one person. Matches, swaps and merges are all decided by it.

Each pair of stays gives a row of terms. Those of two groups are the sum over the pairs between them.
"""

from typing import Any

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.evidence.likeness import kind_of, log_ratio, signal
from streamreid.identity.evidence.relations import AT_ONCE, BRIEF, CLASH, CUT

WEIGHT, SCORE, EXPECTED, SPREAD, RETURNING, TOGETHER, LINKS, PENALTY, CLASHES = range(9)
"""The terms. Those from SCORE to TOGETHER are multiplied by WEIGHT. Scores are in deviations of strangers'."""
TERMS = CLASHES + 1
_HIGHEST = 6.0  # the score from which a pair counts no more for being closer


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
    routes: np.ndarray,
    share: float,
    tuned: np.ndarray,
) -> np.ndarray:
    """(rows, others, TERMS). The first arguments are those of `Pairs`, and the last those of `PairStatistics`."""
    tuning, result = tuned[0], np.zeros((len(rows), len(others), TERMS))
    # The fewer people a site has, the less likely it is that a stay shows someone new.
    eagerness = tuning.eagerness * (1 + tuning.regulars * min(share, 1 / tuning.least_crowd))
    for i, row in enumerate(rows):
        for j in range(i + 1 if half else 0, len(others)):
            one, other, relation, terms = looks[row], looks[others[j]], related[i, j], result[i, j]
            density = densities[kind_of(one["view"], other["view"])]
            signals = signal(one.weight, tuning) * signal(other.weight, tuning)
            score = (similarities[i, j] - density.low) / density.low_spread - one.commonness - other.commonness
            returning = odds[relation.lag] * routes[relation.route]
            # People are often half hidden or turned away, so their closest pairs say the most.
            weight = signals * np.exp(tuning.closest_first * min(score, _HIGHEST))
            terms[WEIGHT], terms[SCORE] = weight, weight * score
            terms[EXPECTED] = weight * (density.high * np.sqrt(signals) - density.low) / density.low_spread
            terms[SPREAD] = weight * density.high_spread / density.low_spread
            terms[RETURNING] = weight * eagerness * returning
            terms[TOGETHER] = weight * (identities[row] == identities[others[j]] != 0)
            terms[LINKS] = odds[relation.link] * relation.strength
            if relation.link == CUT and (one["view"] ^ other["view"]) & 1:
                terms[LINKS] = tuning.light_odds
            terms[CLASHES] = relation.overlap == CLASH
            if relation.overlap == BRIEF:
                terms[PENALTY] = np.log(tuning.brief_odds)
            elif relation.lag == AT_ONCE:
                terms[PENALTY] = tuning.at_once * signals * np.log(min(returning / share, 1.0))
    return result


@kernel
def likeness(terms: np.ndarray, size: float, other_size: float, tuning: Any) -> float:
    """The log likelihood ratio of two groups' looks. A group's size is the sum of its stays' signals.

    The mean score of larger groups varies less, but a part of it belongs to the people and never averages out.
    """
    weight, a, b = terms[WEIGHT] + 1e-12, max(size, 1.0), max(other_size, 1.0)
    noise = (1 / a + 1 / b) / 4 + 1 / (2 * a * b)
    spread = (terms[SPREAD] + 1e-12) / weight
    length = tuning.look_alike_length * spread
    spread *= np.sqrt(noise + (1 - noise) * tuning.match_persistence)
    stranger_spread = np.sqrt(noise + (1 - noise) * tuning.stranger_persistence)
    ratio = log_ratio(terms[SCORE] / weight, terms[EXPECTED] / weight, spread, stranger_spread, length, tuning)
    return max(ratio, np.log(tuning.unlike))


@kernel
def log_prior(terms: np.ndarray, size: float, other_size: float, tuning: Any) -> float:
    """The log odds that two groups are one person, by their times and places, leaving aside whether they clash."""
    odds = terms[RETURNING] / (terms[WEIGHT] + 1e-12) + terms[LINKS]
    return np.log(odds + 1e-12) + terms[PENALTY] + tuning.fragment * max(tuning.whole - min(size, other_size), 0.0)


@kernel
def against_each(
    terms: np.ndarray, looks: np.ndarray, identities: np.ndarray, row: int, others: np.ndarray, tuned: np.ndarray
) -> np.ndarray:
    """One stay against each identity of the `others`, which are sorted by identity.

    Returns rows of its number, the log odds, the part of those that is from looks, the count of clashes, and the
    log odds against the identity's middling stay alone.
    """
    tuning, result, count = tuned[0], np.empty((len(others), 5)), 0
    first, sums, size, own_size = 0, np.zeros(TERMS), 0.0, signal(looks[row].weight, tuning)
    for index, other in enumerate(others):
        size += signal(looks[other].weight, tuning)
        for term in range(TERMS):
            sums[term] += terms[index, term]
        if index + 1 == len(others) or identities[others[index + 1]] != identities[other]:
            ratio, answer = likeness(sums, own_size, size, tuning), result[count]
            answer[0], answer[1] = identities[other], ratio + log_prior(sums, own_size, size, tuning)
            answer[2], answer[3] = ratio, sums[CLASHES]
            answer[4] = answer[1]
            if index > first and answer[1] > 0:
                answer[4] = _middling(terms[first : index + 1], looks, own_size, others[first : index + 1], tuning)
            sums[:], size, count, first = 0, 0.0, count + 1, index + 1
    return result[:count]


@kernel
def _middling(terms: np.ndarray, looks: np.ndarray, size: float, others: np.ndarray, tuning: Any) -> float:
    """The log odds that the stays which hold over half of the weight each reach."""
    values, total = np.empty(len(others)), 0.0
    for index, other in enumerate(others):
        other_size = signal(looks[other].weight, tuning)
        values[index] = likeness(terms[index], size, other_size, tuning)
        values[index] += log_prior(terms[index], size, other_size, tuning)
        total += looks[other].weight
    best = -np.inf
    for value in values:
        above = 0.0
        for index, other in enumerate(others):
            above += looks[other].weight * (values[index] >= value)
        best = max(best, value) if above > total / 2 else best
    return best
