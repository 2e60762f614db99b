"""Puts questions about the gallery's stays to the model. It changes nothing."""

from math import inf
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from streamreid.features.jit import kernel
from streamreid.identity.appearance.looks import similarities
from streamreid.identity.evidence.floors import Floors
from streamreid.identity.evidence.odds import against_each, pair_terms
from streamreid.identity.evidence.relations import relate
from streamreid.identity.evidence.statistics import Pairs, PairStatistics
from streamreid.identity.gallery.gallery import Gallery
from streamreid.identity.gallery.stays import Identity, Stay
from streamreid.identity.tracking.cameras import Cameras
from streamreid.identity.tuning import Tuning

NEGLIGIBLE = -5.0  # log odds


class Answer(Struct, frozen=True):
    """One person who a stay might be."""

    identity: Identity
    log_odds: float
    """Against "someone new"."""
    clashes: bool
    support: float
    """The mean log odds against each of the person's stays by itself: low where only some of them are alike."""


class Facts(NamedTuple):
    """All that the kernels read: the gallery's rows, the site's geometry, and what `PairStatistics` has learned."""

    packed: np.ndarray
    looks: np.ndarray
    stays: np.ndarray
    identities: np.ndarray
    ends: np.ndarray
    walks: np.ndarray
    floors: np.ndarray
    densities: np.ndarray
    odds: np.ndarray
    lag_odds: np.ndarray
    routes: np.ndarray
    share: float
    tuned: np.ndarray


class Judge:
    def __init__(
        self, gallery: Gallery, cameras: Cameras, statistics: PairStatistics, floors: Floors, tuning: Tuning
    ) -> None:
        self._table, self._roster, self._cameras = gallery.table, gallery.roster, cameras
        self._floors = floors
        self._statistics, self._tuning, self._tuned = statistics, tuning, tuning.array

    @property
    def eagerness(self) -> float:
        """The factor on the odds of a return. The fewer people a site has, the less likely it is that one is new.

        A stay is one person at the most. If the learned share expects many of a large gallery to match it, then that
        share counts look-alikes, and is scaled back.
        """
        tuning, share, people = self._tuning, self._statistics.share, len(self._roster)
        excess = max(min(people * share / tuning.most_expected, (people / tuning.large_gallery) ** 2), 1.0)
        return tuning.eagerness * (1 + tuning.regulars * min(share, 1 / tuning.least_crowd)) / excess

    @property
    def late(self) -> float:
        """One more factor on those odds, once both visits are over. For each match that shows, weaker ones do not."""
        matches = self._statistics.matches
        return 1 + self._tuning.late_odds * matches / (matches + self._tuning.few_matches)

    @property
    def facts(self) -> Facts:
        table, learned = self._table, self._statistics
        return Facts(
            table.looks.packed, table.looks.table, table.fields, table.identities, table.ends, self._cameras.walks,
            self._floors.maps, learned.densities, learned.odds, learned.lag_odds, learned.routes, learned.share,
            self._tuned,
        )  # fmt: skip

    def pairs(self, rows: np.ndarray, others: np.ndarray) -> Pairs:
        return Pairs(*_pairs(self.facts, rows, others, False), self._table.looks.table, rows, others)

    def commonness(self, stay: Stay) -> float:
        learned = self._statistics
        return learned.commonness(learned.tails(self.pairs(np.array([stay.row]), learned.cohort))).item()

    def answers(self, stay: Stay, candidates: np.ndarray) -> list[Answer]:
        """Someone who has expired by the clock of the stay's camera is no answer, even while that time is unproven."""
        roster, camera = self._roster, self._cameras.get(stay.camera)
        horizon = roster.horizon(camera.clock.unproven if camera else 0.0)
        found = _against(self.facts, stay.row, candidates, self.eagerness, NEGLIGIBLE).tolist()
        return [
            Answer(person, value, clashes > 0, support)
            for number, value, _, clashes, support in found
            if (person := roster[int(number)]).seen >= horizon or person.lasting
        ]

    def likenesses(self, stay: Stay, candidates: np.ndarray) -> dict[Identity, float]:
        """The log likelihood ratio of each person, by looks alone."""
        found = _against(self.facts, stay.row, candidates, self.eagerness, -inf).tolist()
        return {self._roster[int(number)]: ratio for number, _, ratio, _, _ in found}


@kernel
def _pairs(facts: Facts, rows: np.ndarray, others: np.ndarray, half: bool) -> tuple[np.ndarray, np.ndarray]:
    related = relate(
        facts.stays, facts.identities, facts.ends, facts.walks, facts.floors, rows, others, half, facts.tuned
    )
    return similarities(facts.packed, facts.looks, rows, others, half), related


@kernel
def terms_of(facts: Facts, rows: np.ndarray, others: np.ndarray, half: bool) -> np.ndarray:
    """(rows, others, TERMS). With `half` the two are the same, and only the pairs above the diagonal are filled in."""
    alike, related = _pairs(facts, rows, others, half)
    return pair_terms(
        alike, related, facts.looks, rows, others, half, facts.identities, facts.densities, facts.odds, facts.lag_odds,
        facts.routes, facts.share, facts.tuned,
    )  # fmt: skip


@kernel
def _against(facts: Facts, row: int, candidates: np.ndarray, eagerness: float, least: float) -> np.ndarray:
    terms, tuned = terms_of(facts, np.full(1, row), candidates, False)[0], facts.tuned
    return against_each(terms, facts.looks, facts.stays, facts.identities, row, candidates, eagerness, least, tuned)
