"""The one model: the odds that two groups of stays are one person. Matches, swaps and merges all use it.

Each pair of stays gives a row of terms. Those of two groups are the sum over the pairs between them.
"""

from typing import Any

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.evidence.likeness import kind_of, log_ratio, signal
from streamreid.identity.evidence.relations import AT_ONCE, BRIEF, CLASH, SAME_ID

WEIGHT, SCORE, EXPECTED, SPREAD, ARRIVING, TOGETHER, LINKS, PENALTY, CLASHES = range(9)
"""The terms. Those from SCORE to TOGETHER are multiplied by WEIGHT, and scores are in strangers' deviations."""
TERMS = CLASHES + 1


@kernel
def pair_terms(
    similarities: np.ndarray,
    related: np.ndarray,
    looks: np.ndarray,
    rows: np.ndarray,
    others: np.ndarray,
    stays: np.ndarray,
    densities: np.ndarray,
    odds: np.ndarray,
    routes: np.ndarray,
    crowd: float,
    context: float,
    tuning: Any,
) -> np.ndarray:
    """(rows, others, TERMS)."""
    result = np.zeros((len(rows), len(others), TERMS))
    # The fewer people a site has, the less likely it is that a stay shows someone new.
    eagerness = tuning.eagerness * (1 + tuning.regulars / max(crowd, tuning.least_crowd))
    for i, row in enumerate(rows):
        for j, other in enumerate(others):
            one, two, relation, terms = looks[row], looks[other], related[i, j], result[i, j]
            density = densities[kind_of(one["view"], two["view"])]
            weight = signal(one.weight, tuning) * signal(two.weight, tuning)
            shared = context * weight * relation.strength * (relation.link != SAME_ID)
            score = (similarities[i, j] - shared - density.low) / density.low_spread - one.commonness - two.commonness
            arriving = odds[relation.lag] * routes[relation.route]
            expected = (density.high * np.sqrt(weight) - density.low) / density.low_spread
            weight = weight**tuning.x9 * np.exp(tuning.x8 * min(score, 6.0))
            terms[WEIGHT], terms[SCORE] = weight, weight * score
            terms[EXPECTED] = weight * expected
            terms[SPREAD] = weight * density.high_spread / density.low_spread
            terms[ARRIVING] = weight * eagerness * arriving
            terms[TOGETHER] = weight * (stays[row].identity == stays[other].identity != 0)
            terms[LINKS] = odds[relation.link] * relation.strength
            if relation.overlap == BRIEF:
                terms[PENALTY] = np.log(tuning.brief_odds)
            elif relation.lag == AT_ONCE:  # it counts against them where the two cameras seldom share a person
                terms[PENALTY] = tuning.at_once * signal(one.weight, tuning) * signal(two.weight, tuning) * np.log(min(arriving * crowd, 1.0))
            terms[CLASHES] = relation.overlap == CLASH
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
    return log_ratio(terms[SCORE] / weight, terms[EXPECTED] / weight, spread, stranger_spread)


@kernel
def log_odds(terms: np.ndarray, size: float, other_size: float, tuning: Any) -> float:
    """That two groups are one person, not two, leaving aside whether they clash."""
    prior = terms[ARRIVING] / (terms[WEIGHT] + 1e-12) * (max(size, 1.0) * max(other_size, 1.0)) ** tuning.size_power
    prior = (prior + tuning.link_gain * terms[LINKS]) * np.exp(tuning.scrap_bonus * max(0.85 - min(size, other_size), 0.0))
    return likeness(terms, size, other_size, tuning) + np.log(prior + 1e-12) + terms[PENALTY]


@kernel
def against_each(
    terms: np.ndarray, looks: np.ndarray, row: int, others: np.ndarray, groups: np.ndarray, count: int, tuning: Any
) -> np.ndarray:
    """(3, count): one stay's log odds of being each group, the part that is from its look, and whether they clash."""
    sums, sizes, result = np.zeros((count, TERMS)), np.zeros(count), np.empty((3, count))
    for index, other in enumerate(others):
        sizes[groups[index]] += signal(looks[other].weight, tuning)
        for term in range(TERMS):
            sums[groups[index], term] += terms[index, term]
    size = signal(looks[row].weight, tuning)
    for group in range(count):
        result[0, group] = log_odds(sums[group], size, sizes[group], tuning)
        result[1, group] = likeness(sums[group], size, sizes[group], tuning)
        result[2, group] = sums[group, CLASHES]
    return result
