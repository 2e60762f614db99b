"""Puts questions about the gallery's stays to the model. It changes nothing."""

from typing import NamedTuple

import numpy as np

from streamreid.identity.evidence import odds
from streamreid.identity.evidence.statistics import Pairs, PairStatistics
from streamreid.identity.gallery.table import Table
from streamreid.identity.tracking.cameras import Cameras
from streamreid.identity.evidence.relations import relate
from streamreid.identity.gallery.stays import Identity, Stay
from streamreid.identity.tuning import Tuning

_NEGLIGIBLE = -7.0  # log odds


class Answer(NamedTuple):
    """One person who a stay might be."""

    identity: Identity
    log_odds: float
    """Against "someone new"."""
    likeness: float
    """The part of `log_odds` that is from looks alone."""
    clashes: bool


class Judge:
    def __init__(self, table: Table, cameras: Cameras, statistics: PairStatistics, tuning: Tuning) -> None:
        self._table, self._cameras, self._statistics, self._tuning = table, cameras, statistics, tuning

    def pairs(self, rows: np.ndarray, others: np.ndarray) -> Pairs:
        table = self._table
        related = relate(table.fields, table.ends, self._cameras.walks, rows, others, self._tuning.record)
        return Pairs(table.looks.similarities(rows, others), related, table.looks.table, rows, others)

    def terms(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        learned = self._statistics
        return odds.pair_terms(
            *self.pairs(rows, others), self._table.fields, learned.densities, learned.odds, learned.routes, learned.crowd, learned.context, self._tuning.record,
        )  # fmt: skip

    def answers(self, stay: Stay, people: list[Identity], least: float = _NEGLIGIBLE) -> list[Answer]:
        """The stay against each of these people, without itself. Someone who has no other stay is left out."""
        rows, groups = [], []
        for group, person in enumerate(people):
            for other in person.stays:
                if other is not stay:
                    rows.append(other.row)
                    groups.append(group)
        if not rows:
            return []
        others = np.array(rows)
        terms = self.terms(np.array([stay.row]), others)[0]
        table, tuning = self._table.looks.table, self._tuning.record
        values = odds.against_each(terms, table, stay.row, others, np.array(groups), len(people), tuning).tolist()
        return [
            Answer(person, value, likeness, clashes > 0)
            for person, value, likeness, clashes in zip(people, *values, strict=True)
            if value > least
        ]
