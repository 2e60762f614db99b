"""Puts questions about the gallery's stays to the model. It changes nothing."""

from typing import NamedTuple

import numpy as np

from streamreid.identity.evidence import odds
from streamreid.identity.evidence.floors import Floors
from streamreid.identity.evidence.relations import relate
from streamreid.identity.evidence.statistics import Pairs, PairStatistics
from streamreid.identity.gallery.gallery import Gallery
from streamreid.identity.gallery.stays import Identity, Stay
from streamreid.identity.tracking.cameras import Cameras
from streamreid.identity.tuning import Tuning

NEGLIGIBLE = -5.0  # log odds


class Answer(NamedTuple):
    """One person who a stay might be."""

    identity: Identity
    log_odds: float
    """Against "someone new"."""
    clashes: bool
    support: float
    """The mean log odds against each of the person's stays by itself: low where only some of them are alike."""


class Judge:
    def __init__(
        self, gallery: Gallery, cameras: Cameras, statistics: PairStatistics, floors: Floors, tuning: Tuning
    ) -> None:
        self._table, self._roster, self._cameras = gallery.table, gallery.roster, cameras
        self._floors = floors
        self._statistics, self._tuning, self._tuned = statistics, tuning, tuning.array

    @property
    def eagerness(self) -> float:
        """The factor on the odds of a return. The fewer people a site has, the less likely it is that one is new."""
        tuning = self._tuning
        return tuning.eagerness * (1 + tuning.regulars * min(self._statistics.share, 1 / tuning.least_crowd))

    @property
    def late(self) -> float:
        """One more factor on those odds, once both visits are over. For each match that shows, weaker ones do not."""
        matches = self._statistics.matches
        return 1 + self._tuning.late_odds * matches / (matches + self._tuning.few_matches)

    def pairs(self, rows: np.ndarray, others: np.ndarray) -> Pairs:
        table, half = self._table, rows is others
        related = relate(
            table.fields, table.identities, table.ends, self._cameras.walks, self._floors.maps, rows, others, half,
            self._tuned,
        )  # fmt: skip
        return Pairs(table.looks.similarities(rows, others, half), related, table.looks.table, rows, others, half)

    def terms(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        learned = self._statistics
        return odds.pair_terms(
            *self.pairs(rows, others), self._table.identities, learned.densities, learned.odds, learned.lag_odds,
            learned.routes, learned.share, self._tuned,
        )  # fmt: skip

    def commonness(self, stay: Stay) -> float:
        learned = self._statistics
        return float(learned.commonness(learned.tails(self.pairs(np.array([stay.row]), learned.cohort)))[0])

    def answers(self, stay: Stay, candidates: np.ndarray) -> list[Answer]:
        """Someone who has expired by the clock of the stay's camera is no answer, even while that time is unproven."""
        roster, camera = self._roster, self._cameras.get(stay.camera)
        ahead = camera.clock.unproven if camera else 0.0
        return [
            Answer(person, value, clashes > 0, support)
            for number, value, _, clashes, support in self._against(stay, candidates)
            if value > NEGLIGIBLE and not roster.overdue(person := roster[int(number)], ahead)
        ]

    def likenesses(self, stay: Stay, candidates: np.ndarray) -> dict[Identity, float]:
        """The log likelihood ratio of each person, by looks alone."""
        return {self._roster[int(number)]: ratio for number, _, ratio, *_ in self._against(stay, candidates)}

    def _against(self, stay: Stay, candidates: np.ndarray) -> list[list[float]]:
        table, terms = self._table, self.terms(np.array([stay.row]), candidates)[0]
        return odds.against_each(
            terms, table.looks.table, table.fields, table.identities, stay.row, candidates, self.eagerness, self._tuned
        ).tolist()
