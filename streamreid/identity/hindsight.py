"""Groups the stays of a few identities afresh, as if none had been decided yet."""

from collections import defaultdict
from math import log
from typing import Any

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.evidence.judge import Answer, Facts, Judge, terms_of
from streamreid.identity.evidence.likeness import signal
from streamreid.identity.evidence.odds import CLASHES, RETURNING, TERMS, TOGETHER, WEIGHT, likeness, log_prior
from streamreid.identity.gallery.stays import ENTRY, EXIT, Group, Identity, Stay
from streamreid.identity.gallery.table import Table
from streamreid.identity.tuning import Tuning

_LEAST_SCRAP, _MOST_SCRAP = 0.9, 6.0  # weights: one clear crop can always be enough, and six always are
_FOLLOWED = 2.0  # seconds
_SECONDS_A_CROP = 0.01  # so that weight decides a claim only where nothing else does, or where it is infinite
_SENIORITY = 4.0  # of two numbers the older is kept, unless the newer was published this many times as long
_RIVALS = 3  # identities regrouped with a stay's own, at the most


def review(
    stay: Stay, answers: list[Answer], table: Table, judge: Judge, now: float, usual: float, tuning: Tuning
) -> list[Group]:
    """Regroup a stay, the rest of its identity, and the few others that it might be. Empty if all stays as it is.

    `usual` is the weight of the site's usual stay.
    """
    least = log(tuning.rival)
    rivals = [answer for answer in answers if answer.log_odds > least and answer.identity is not stay.identity]
    rivals.sort(key=lambda answer: -answer.log_odds)
    stays = [*stay.identity.stays] if stay.identity else [stay]
    own, people = len(stays), [stay.identity, *(answer.identity for answer in rivals[:_RIVALS])]
    stays += [each for answer in rivals[:_RIVALS] for each in answer.identity.stays]
    rows = np.array([each.row for each in stays])
    names = np.array([person.number if person and person.name else 0 for person in people])
    apart = np.array([(one.number, other.number) for one in people if one for other in one.apart] or [(0, 0)])
    labels, same, weights, own_weight = _review(
        judge.facts, table.pinned, rows, own, names, apart, now, judge.eagerness, judge.late
    )
    # A short stay that is like nobody is a brief visitor. One that might be someone known is too poor to judge.
    doubtful = not all(answer.clashes for answer in rivals)
    scrap = min(max(tuning.scrap * usual * doubtful, _LEAST_SCRAP), _MOST_SCRAP)
    if same and stay.identity and own_weight >= scrap:
        return []
    groups: dict[int, dict[Stay, float]] = defaultdict(dict)
    for each, label, weight in zip(stays, labels.tolist(), weights.tolist(), strict=True):
        groups[label][each] = weight
    return [
        Group([*group], heirs, sum(group.values()) >= _least_weight([*group], table, scrap, tuning))
        for group, heirs in zip(groups.values(), _heirs([*groups.values()], table), strict=True)
    ]


def _least_weight(stays: list[Stay], table: Table, scrap: float, tuning: Tuning) -> float:
    """That a group needs for a number. Whoever was followed for a while is somebody, however poorly they were seen."""
    if any(stay.live for stay in stays):
        return tuning.glimpse
    longest = max(table.times[stay.row, EXIT] - table.times[stay.row, ENTRY] for stay in stays)
    return _LEAST_SCRAP if longest >= _FOLLOWED else scrap


def _heirs(groups: list[dict[Stay, float]], table: Table) -> list[list[Identity]]:
    """For each group of weighted stays, the identities that it carries on, the one to keep first.

    An identity goes with the part of it that was published under its number the longest, which is what callers know.
    """
    claims: dict[Identity, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for index, group in enumerate(groups):
        for stay, weight in group.items():
            if stay.identity:
                claims[stay.identity][index] += _SECONDS_A_CROP * weight
    for identity, claim in claims.items():
        for index in claim:
            claim[index] += sum(table.shown(stay).get(identity.number, 0.0) for stay in groups[index])
    heirs: list[list[Identity]] = [[] for _ in groups]
    for identity, claim in claims.items():
        heirs[max(claim, key=claim.__getitem__)].append(identity)
    for index, several in enumerate(heirs):
        least = max((claims[each][index] for each in several), default=0.0) / _SENIORITY
        several.sort(key=lambda each: (each.name is None, claims[each][index] < least, each.number))
    return heirs


@kernel
def _review(
    facts: Facts, pinned: np.ndarray, rows: np.ndarray, own: int, names: np.ndarray, apart: np.ndarray, now: float,
    eagerness: float, late: float,
) -> tuple[np.ndarray, bool, np.ndarray, float]:  # fmt: skip
    """`names` holds the numbers that have a name, and `apart` the pairs of numbers that an operator has parted.

    Returns what `_regroup` does, each stay's weight, which is infinite if it is settled, and that of the first `own`.
    """
    count, terms = len(rows), terms_of(facts, rows, rows, True)
    numbers, weights, ages = facts.identities[rows], np.empty(count), np.empty(count)
    settled, named = np.empty(count, np.bool_), np.empty(count, np.bool_)
    for i, row in enumerate(rows):
        weights[i], ages[i] = facts.looks[row].weight, now - facts.ends[row, EXIT].time
        settled[i] = numbers[i] > 0 and (pinned[row] or ages[i] > facts.tuned[0].hindsight or weights[i] == 0)
        named[i] = settled[i] and numbers[i] in names
    for one, other in apart:
        for i in range(count):
            if settled[i] and numbers[i] == one:
                for j in range(count):
                    terms[i, j, CLASHES] += settled[j] and numbers[j] == other
    groups, same = _regroup(terms, weights, ages, numbers, settled, named, eagerness, late, facts.tuned)
    return groups, same, np.where(settled, np.inf, weights), weights[:own].sum()


@kernel
def _regroup(
    terms: np.ndarray,
    weights: np.ndarray,
    ages: np.ndarray,
    numbers: np.ndarray,
    settled: np.ndarray,
    named: np.ndarray,
    eagerness: float,
    late: float,
    tuned: np.ndarray,
) -> tuple[np.ndarray, bool]:
    """Join the two likeliest groups until no two are likelier one person than two. It uses up `terms` and `named`.

    An identity's settled stays begin in one group. Returns each stay's group, and whether those are its identities.
    """
    tuning, count = tuned[0], len(weights)
    groups, sizes, gains = np.arange(count), np.empty(count), np.full((count, count), -np.inf)
    for i in range(count):
        sizes[i] = signal(weights[i], tuning)
        for j in range(i + 1, count):
            terms[i, j, RETURNING] *= late if min(ages[i], ages[j]) >= tuning.late else 1.0
    for j in range(count):
        for i in range(j):
            if settled[i] and settled[j] and numbers[i] == numbers[j]:
                _join(terms, groups, sizes, named, i, j)
                break
    for j in range(count):
        for i in range(j):
            if groups[i] == i and groups[j] == j:
                gains[i, j] = _gain(terms, sizes, named, i, j, eagerness, tuning)
    left = np.flatnonzero(groups == np.arange(count))
    for alive in range(len(left), 1, -1):
        kept, place = _likeliest(gains, left[:alive])
        if not place:
            break
        _join(terms, groups, sizes, named, kept, left[place])
        for later in range(place, alive - 1):
            left[later] = left[later + 1]
        for other in left[: alive - 1]:
            if other != kept:
                low, high = min(kept, other), max(kept, other)
                gains[low, high] = _gain(terms, sizes, named, low, high, eagerness, tuning)
    same = True
    for j in range(count):
        for i in range(j):
            same &= (groups[i] == groups[j]) == (numbers[i] == numbers[j])
    return groups, same


@kernel
def _likeliest(gains: np.ndarray, groups: np.ndarray) -> tuple[int, int]:
    """Of the two to join next: the first group, and the second's place in `groups`, which is 0 if no two are to."""
    best, found = -np.inf, (0, 0)
    for first in range(len(groups)):
        for second in range(first + 1, len(groups)):
            if gains[groups[first], groups[second]] > best:
                best, found = gains[groups[first], groups[second]], (groups[first], second)
    return found


@kernel
def _gain(
    terms: np.ndarray, sizes: np.ndarray, named: np.ndarray, i: int, j: int, eagerness: float, tuning: Any
) -> float:
    """How soon to join two groups, or minus infinity for never."""
    pair = terms[i, j]
    if pair[CLASHES] or (named[i] and named[j]):
        return -np.inf
    gain = likeness(pair, sizes[i], sizes[j], tuning) + log_prior(pair, sizes[i], sizes[j], eagerness, tuning)
    # Stays that are together now get some credit, so that a close call does not go back and forth.
    gain += tuning.hindsight_bias + np.log(tuning.loyalty) * pair[TOGETHER] / (pair[WEIGHT] + 1e-12)
    return gain + tuning.large_first * np.log(min(sizes[i], sizes[j]) + 1e-9) if gain > 0 else -np.inf


@kernel
def _join(terms: np.ndarray, groups: np.ndarray, sizes: np.ndarray, named: np.ndarray, i: int, j: int) -> None:
    """Put group j into group i. Only the terms above the diagonal are kept."""
    for k in range(len(groups)):
        if groups[k] == j:
            groups[k] = i
        elif groups[k] == k and k != i:
            for term in range(TERMS):
                terms[min(i, k), max(i, k), term] += terms[min(j, k), max(j, k), term]
    sizes[i] += sizes[j]
    named[i] |= named[j]
