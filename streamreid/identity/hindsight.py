"""Groups the stays of a few identities afresh, as if none had been decided yet."""

from collections import Counter, defaultdict
from math import inf, log
from typing import Any, NamedTuple

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.evidence.likeness import signal
from streamreid.identity.evidence.odds import CLASHES, TERMS, TOGETHER, WEIGHT, log_odds
from streamreid.identity.evidence.judge import Answer, Judge
from streamreid.identity.gallery.stays import EXIT, Identity, Stay
from streamreid.identity.gallery.table import Table
from streamreid.identity.tuning import Tuning

_RIVALS = 3


class Group(NamedTuple):
    """Stays that are one person."""

    stays: list[Stay]
    identities: list[Identity]
    """Those that they carry on, the one to keep first. With none, they are someone new."""
    judged: bool
    """False for a glimpse, which gets no number of its own."""


def review(stay: Stay, answers: list[Answer], table: Table, judge: Judge, now: float, tuning: Tuning) -> list[Group]:
    """Regroup a stay, the rest of its identity, and the few others that it might be."""
    rivals = [each for each in answers if each.identity is not stay.identity and each.log_odds > log(tuning.rival)]
    rivals.sort(key=lambda answer: -answer.log_odds)
    stays = [*stay.identity.stays] if stay.identity else [stay]
    stays += [other for answer in rivals[:_RIVALS] for other in answer.identity.stays]
    rows = np.array([each.row for each in stays])
    fields, weights = table.fields[rows], table.looks.weights[rows]
    settled = fields["pinned"] | (table.times[rows, EXIT] < now - tuning.hindsight) | (weights == 0)
    named = settled & [bool(each.identity and each.identity.name) for each in stays]
    labels = _regroup(judge.terms(rows, rows), weights, fields["identity"] * settled, named, tuning.record).tolist()
    return _numbered(stays, labels, weights.tolist(), settled.tolist(), tuning)


def _numbered(
    stays: list[Stay], labels: list[int], weights: list[float], settled: list[bool], tuning: Tuning
) -> list[Group]:
    """Each number stays with the group that holds its settled stays, or else the most of its crops."""
    members: dict[int, list[Stay]] = defaultdict(list)
    totals: Counter[int] = Counter()
    claims: dict[Identity, Counter[int]] = defaultdict(Counter)
    for stay, label, weight, is_settled in zip(stays, labels, weights, settled, strict=True):
        members[label].append(stay)
        totals[label] += inf if is_settled and stay.identity else weight
        if stay.identity:
            claims[stay.identity][label] += inf if is_settled else weight
    heirs: dict[int, list[Identity]] = defaultdict(list)
    for identity in sorted(claims, key=lambda each: (each.name is None, -claims[each].total() * tuning.x7, each.number)):
        heirs[claims[identity].most_common(1)[0][0]].append(identity)
    return [
        Group(group, heirs[label], totals[label] >= (tuning.glimpse if any(s.live for s in group) else tuning.scrap))
        for label, group in members.items()
    ]


@kernel
def _regroup(terms: np.ndarray, weights: np.ndarray, bound: np.ndarray, named: np.ndarray, tuning: Any) -> np.ndarray:
    """A group for each stay: join the two likeliest groups until none are likelier one person than two.

    `terms` (n, n, TERMS) is used up. Stays with the same number above 0 in `bound` begin in one group, and two groups
    with a `named` stay are never joined.
    """
    count = len(weights)
    groups, sizes, named = np.arange(count), np.empty(count), named.copy()
    for i in range(count):
        sizes[i] = signal(weights[i], tuning)
    for j in range(count):
        for i in range(j):
            if bound[i] and bound[i] == bound[j]:
                _join(terms, groups, sizes, named, i, j)
                break
    gains = np.full((count, count), -np.inf)
    for j in range(count):
        for i in range(j):
            if groups[i] == i and groups[j] == j:
                gains[i, j] = _gain(terms, sizes, named, i, j, tuning)
    while gains.max() > -np.inf:
        i, j = divmod(gains.argmax(), count)
        _join(terms, groups, sizes, named, i, j)
        gains[j], gains[:, j] = -np.inf, -np.inf
        for k in range(count):
            if groups[k] == k and k != i:
                gains[min(i, k), max(i, k)] = _gain(terms, sizes, named, i, k, tuning)
    return groups


@kernel
def _gain(terms: np.ndarray, sizes: np.ndarray, named: np.ndarray, i: int, j: int, tuning: Any) -> float:
    """Stays that are together now get a little credit, so that a close call does not go back and forth."""
    pair = terms[i, j]
    if pair[CLASHES] or (named[i] and named[j]):
        return -np.inf
    loyalty = np.log(tuning.loyalty) * pair[TOGETHER] / (pair[WEIGHT] + 1e-12)
    gain = log_odds(pair, sizes[i], sizes[j], tuning) + loyalty + tuning.late_bias
    return gain + tuning.large_first * np.log(min(sizes[i], sizes[j]) + 1e-9) if gain > 0 else -np.inf


@kernel
def _join(terms: np.ndarray, groups: np.ndarray, sizes: np.ndarray, named: np.ndarray, i: int, j: int) -> None:
    for k in range(len(groups)):
        if groups[k] == j:
            groups[k] = i
        for term in range(TERMS):
            terms[k, i, term] = terms[i, k, term] = terms[i, k, term] + terms[j, k, term]
    sizes[i] += sizes[j]
    named[i] |= named[j]
