"""Keeps the metric and the pair statistics up to date, in steps short enough not to delay a frame."""

from collections.abc import Iterator

import numpy as np

from streamreid.identity.appearance.metric import Metric
from streamreid.identity.evidence.judge import Judge
from streamreid.identity.evidence.statistics import PairStatistics
from streamreid.identity.gallery.table import Table

_WHITENED = 1024  # the latest stays, whose scatter goes into the metric
_SURVEYED = 384  # the latest stays, whose pairs are counted
_OLDER = 384  # and the sample of the others with which they are paired too
_EMBEDDED_A_STEP, _EMBEDDED_AT_ONCE = 16, 128  # stays; the second where no frame waits
_PAIRS_A_STEP = 4_000
_ROUND_CROPS = 700  # between two rounds once the metric has settled, or one for each stay if that is more


class Learner:
    """A round refreshes the metric, embeds the gallery anew, surveys its pairs and fits their statistics."""

    def __init__(self, metric: Metric, statistics: PairStatistics, table: Table, judge: Judge) -> None:
        self._metric, self._statistics, self._table, self._judge = metric, statistics, table, judge
        self._round: Iterator[None] | None = None
        self._crops = 0

    @property
    def busy(self) -> bool:
        return self._round is not None

    def note(self, crops: int) -> None:
        """So many more crops have been learned from, which may call for a round."""
        self._crops += crops
        if not self._round and (self._crops >= max(_ROUND_CROPS, len(self._table)) or self._metric.is_stale()):
            self.restart()

    def restart(self) -> None:
        self._round, self._crops = self._learn(), 0

    def step(self) -> bool:
        """Take one step of the round in progress. Returns whether that was its last."""
        if self._round and next(self._round, True):
            self._round = None
        return self._round is None

    def start_over(self) -> None:
        """Take a whole round at once, after a restore."""
        self._statistics.fit(len(self._table), float(self._metric.weights[:2].sum()))
        for _ in self._learn(_EMBEDDED_AT_ONCE):
            pass
        self._round, self._crops = None, 0

    def _learn(self, embedded: int = _EMBEDDED_A_STEP) -> Iterator[None]:
        """A row may be freed or given again between two steps. It then counts for nothing, or as its new stay."""
        table, statistics = self._table, self._statistics
        rows = table.latest_first()
        rows = rows[table.looks.weights[rows] >= 1][:_WHITENED]
        yield from self._metric.refresh(table.looks.raw[rows], table.looks.views[rows], statistics.crowd)
        rows = table.latest_first()
        small = len(rows) <= _EMBEDDED_A_STEP  # a young metric changes much, so no frame may see it half applied
        for start in range(0, len(rows), embedded):
            table.looks.refresh(rows[start : start + embedded])
            if not small:
                yield
        latest, older = rows[:_SURVEYED], rows[_SURVEYED:]
        statistics.begin(np.concatenate([latest, older[:: len(older) // _OLDER + 1]]), table.looks.weights[latest])
        step = max(_PAIRS_A_STEP // max(len(statistics.cohort), 1), 1)
        for start in range(0, len(latest), step):
            pairs = self._judge.pairs(latest[start : start + step], statistics.cohort)
            tails = statistics.tails(pairs)
            table.looks.commonness[pairs.rows] = statistics.commonness(tails)
            statistics.count(pairs, tails)
            if not small:
                yield
        statistics.fit(len(rows), self._metric.stays)
