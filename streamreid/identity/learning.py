"""Keeps the metric and the pair statistics up to date, in steps short enough not to delay a frame."""

from collections.abc import Iterator

import numpy as np

from streamreid.identity.appearance.metric import Metric
from streamreid.identity.evidence.judge import Judge
from streamreid.identity.evidence.statistics import PairStatistics
from streamreid.identity.gallery.table import Table
from streamreid.identity.tuning import Tuning

_WHITENED = 1024
_SURVEYED = 384  # the latest stays, whose pairs are counted
_OLDER = 384  # and the sample of the others with which they are paired too
_EMBEDDED_A_STEP = 16  # stays
_PAIRS_A_STEP = 4_000
_ROUND_CROPS = 700  # between two rounds, at the most


class Learner:
    """A round refreshes the metric, embeds the gallery anew, surveys its pairs and fits their statistics."""

    def __init__(self, metric: Metric, statistics: PairStatistics, table: Table, judge: Judge, tuning: Tuning) -> None:
        self._metric, self._statistics, self._table, self._judge, self._tuning = metric, statistics, table, judge, tuning
        self._round: Iterator[None] | None = None
        self._crops, self._due = 0, False
        self.rounds = 0

    def note(self, crops: int) -> None:
        """So many more crops have been learned from."""
        self._crops += crops
        self._due = None

    @property
    def busy(self) -> bool:
        if self._round is None and self._due is None:
            self._due = self._crops >= _ROUND_CROPS or self._metric.is_stale()
        return bool(self._round or self._due)

    def step(self) -> bool:
        """Returns whether there was anything to do."""
        if not self.busy:
            return False
        self._round = self._round or self._learn()
        if next(self._round, True):
            self._round = None
        return True

    def restart(self) -> None:
        """Begin a whole round now, as the metric's statistics were changed from outside."""
        self._round = self._learn()

    def start_over(self) -> None:
        """Take a whole round at once, after a restore."""
        self._statistics.fit(len(self._table), float(self._metric.weights[:2].sum()))
        self.restart()
        while self._round:
            self.step()

    def _learn(self) -> Iterator[None]:
        table, statistics = self._table, self._statistics
        self._crops, self._due = 0, False
        rows = table.latest_first()
        rows = rows[table.looks.weights[rows] >= 1][:_WHITENED]
        yield from self._metric.refresh(table.looks.raw[rows], table.looks.views[rows], statistics.crowd)
        rows = table.latest_first()
        for start in range(0, len(rows), _EMBEDDED_A_STEP):
            yield from [None] if start else []
            table.looks.refresh(rows[start : start + _EMBEDDED_A_STEP])
        latest, older = rows[:_SURVEYED], rows[_SURVEYED:]
        statistics.begin(np.concatenate([latest, older[:: len(older) // _OLDER + 1]]), table.looks.weights[latest])
        step = max(_PAIRS_A_STEP // max(len(statistics.cohort), 1), 1)
        for start in range(0, len(latest), step):
            yield from [None] if len(latest) > _EMBEDDED_A_STEP else []
            pairs = self._judge.pairs(latest[start : start + step], statistics.cohort)
            table.looks.set_commonness(pairs.rows, statistics.commonness(pairs))
            statistics.count(pairs)
        statistics.fit(len(rows), self._metric.stays)
        self.rounds += 1
