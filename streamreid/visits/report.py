"""The figures of a span. They are taken a day at a time, so that a month needs little more memory than a day."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from streamreid.errors import InputError
from streamreid.visits import columns, times
from streamreid.visits.answers import Flow, Line, Period, Place, Report
from streamreid.visits.columns import Site
from streamreid.visits.intervals import NEVER, distinct, last_seen, load, people_by_period, run_starts
from streamreid.visits.notes import left_out, notes
from streamreid.visits.reader import Reader
from streamreid.visits.schema import HOUR

_WALK = HOUR  # seconds; two visits that are further apart make no flow
_MS = 1_000
_MOST_DAYS = 4_000  # with visits
_FIELDS = columns.ROW.names or ()


class _Rows(NamedTuple):
    """Entries in the order of person and start. Each lasts a millisecond at least."""

    person: np.ndarray
    site: np.ndarray
    first: np.ndarray
    last: np.ndarray
    doubtful: np.ndarray

    def where(self, chosen: np.ndarray) -> _Rows:
        return self if chosen.dtype == bool and chosen.all() else _Rows(*(column[chosen] for column in self))


@dataclass
class _Tally:
    """One camera, zone or direction of a line, over the days so far."""

    people: list[np.ndarray] = field(default_factory=list)
    lengths: list[np.ndarray] = field(default_factory=list)
    dwell: int = 0
    peak: int = 0


def report(
    reader: Reader,
    start: float,
    end: float,
    time_zone: str | None,
    without_named: bool,
    without: Sequence[str],
    away: float,
) -> Report:
    """`without` holds names or numbers to leave out. Someone who was unseen for `away` seconds is returning."""
    if not start < end:
        raise InputError("a report's span must end after it starts")
    zone, excluded = times.zone_of(time_zone), left_out(reader, without_named, without)
    count = _Count(reader, start, end, zone, [*reader.hidden, *excluded], away)
    for day in count.days_with_entries():
        count.add_day(*day)
    if end >= times.LATEST:
        end = times.day_around(max(count.open[1] / _MS, start), zone)[1]
    return Report(
        times.iso(start, zone), times.iso(end, zone), time_zone or times.local_name(),
        _people(count.visitors), _people(count.returning), sum(day.visits for day in count.days), count.doubtful,
        round(sum(day.dwell for day in count.days), 1), max((day.peak for day in count.days), default=0),
        count.days, count.hours, count.places(), count.flows(), count.lines(), notes(reader, len(excluded), away),
    )  # fmt: skip


class _Count:
    def __init__(
        self, reader: Reader, start: float, end: float, zone: tzinfo | None, excluded: list[int], away: float
    ) -> None:
        self._database, self._start, self._end, self._zone = reader.database, start, end, zone
        self._excluded, self._away, self._lookback = excluded, round(away * _MS), max(away, _WALK)
        self._hours = columns.hours_within(self._database, start - self._lookback, end)
        self._loaded: dict[int, np.ndarray] = {}
        self._sites: dict[Site, int] = {}
        self._tallies: dict[int, _Tally] = defaultdict(_Tally)
        self._moves: Counter[tuple[int, int]] = Counter()
        # Only these can have a visit before the hours that a day looks back on.
        sql = (
            f"SELECT identity, earliest FROM people WHERE latest - earliest >= {HOUR} AND latest >= ? AND earliest < ?"
        )
        self._regulars = np.fromiter(self._database.execute(sql, (start, end)), [("person", "i8"), ("since", "f8")])
        self.visitors: list[np.ndarray] = []
        self.returning: list[np.ndarray] = []
        self.days: list[Period] = []
        self.hours: list[Period] = []
        self.doubtful = 0
        self.open = -NEVER, NEVER
        """From the first visit to the last."""

    def days_with_entries(self) -> Iterator[tuple[float, float]]:
        reached, days = self._start, 0
        for hour, until in self._hours:
            while (moment := max(reached, hour * HOUR)) <= until and moment < self._end:
                day = times.day_around(moment, self._zone)
                reached, days = day[1], days + 1
                if days > _MOST_DAYS:
                    raise InputError(f"a report covers at most {_MOST_DAYS:,} days with visits: give a shorter span")
                yield day

    def add_day(self, midnight: float, next_midnight: float) -> None:
        start, end = max(midnight, self._start), min(next_midnight, self._end)
        hours = np.arange(midnight, next_midnight, HOUR)
        edges = np.round(np.append(hours, next_midnight).clip(start, end) * _MS).astype(np.int64)
        rows = self._rows(start - self._lookback, end)
        kinds = np.array([kind for _, kind, _ in self._sites], str)
        cameras, zones = (rows.where((kinds == kind)[rows.site]) for kind in ("camera", "zone"))
        # A visit counts in the period in which it begins, or at the start of the span if it is under way.
        counted_from = NEVER if start == self._start else int(edges[0])
        self._add_periods(cameras, midnight, hours, edges, counted_from)
        self._add_places(rows.where(rows.last > edges[0]), edges[[0, -1]], counted_from)
        for each in (cameras, zones):
            self._add_moves(each, int(edges[0]))

    def _rows(self, start: float, end: float) -> _Rows:
        wanted = [hour for hour, until in self._hours if until >= start and hour * HOUR < end]
        self._loaded = {hour: self._loaded[hour] if hour in self._loaded else self._load(hour) for hour in wanted}
        parts = [np.empty(0, columns.ROW), *self._loaded.values()]
        person, site, first, last, doubtful = (np.concatenate([part[name] for part in parts]) for name in _FIELDS)
        chosen = np.flatnonzero((last >= start) & (first < end) & ~np.isin(person, self._excluded))
        chosen = chosen[np.argsort(person[chosen], kind="stable")]
        first, last = (np.round(each[chosen] * _MS).astype(np.int64) for each in (first, last))
        return _Rows(person[chosen], site[chosen], first, np.maximum(last, first + 1), doubtful[chosen])

    def _load(self, hour: int) -> np.ndarray:
        sites, rows = columns.read_hour(self._database, hour)
        numbers = np.array([self._sites.setdefault(site, len(self._sites)) for site in sites], np.int32)
        rows = np.frombuffer(bytearray(rows.data), columns.ROW)
        rows["site"] = numbers[rows["site"]]
        return rows

    def _add_periods(
        self, rows: _Rows, midnight: float, hours: np.ndarray, edges: np.ndarray, counted_from: int
    ) -> None:
        before = last_seen(rows.person, rows.last)
        back = (rows.first >= edges[0]) & (rows.first - before >= self._away)
        unknown = back & (before == NEVER)
        earlier = self._regulars["person"][self._regulars["since"] < edges[0] / _MS - self._lookback]
        back[unknown] = np.isin(rows.person[unknown], earlier)
        # Each visit without the part in which another camera had the person, so that nobody counts twice.
        first, last = np.maximum(rows.first, before).clip(edges[0]), rows.last.clip(None, edges[-1])
        present, within = first < last, rows.last > edges[0]
        if not present.any():
            return
        counted = within & (rows.first >= counted_from)
        people, first, last = rows.person[present], first[present], last[present]
        visits = np.bincount(np.searchsorted(edges, rows.first[counted].clip(edges[0]), "right") - 1, None, len(hours))
        visitors = people_by_period(people, first, last, edges)
        returning = people_by_period(rows.person[back], rows.first[back], rows.first[back] + 1, edges)
        dwell, peaks = load(first, last, edges)
        busy = np.flatnonzero(visitors)
        for at in range(busy[0], busy[-1] + 1):
            self.hours.append(self._period(hours[at], visitors[at], returning[at], visits[at], dwell[at], peaks[at]))
        self.visitors.append(distinct(people))
        self.returning.append(distinct(rows.person[back]))
        totals = len(self.visitors[-1]), len(self.returning[-1]), int(visits.sum()), dwell.sum(), peaks.max()
        self.days.append(self._period(midnight, *totals))
        self.doubtful += int((rows.doubtful & counted).sum())
        self.open = min(self.open[0], int(first.min())), max(self.open[1], int(last.max()))

    def _period(self, start: float, visitors: int, returning: int, visits: int, dwell: int, peak: int) -> Period:
        return Period(
            times.iso(start, self._zone), int(visitors), int(returning), int(visits), _seconds(dwell), int(peak)
        )

    def _add_places(self, rows: _Rows, edges: np.ndarray, counted_from: int) -> None:
        rows = rows.where(np.argsort(rows.site.astype(np.min_scalar_type(len(self._sites))), kind="stable"))  # by radix
        starts = np.flatnonzero(run_starts(rows.site)).tolist()
        for begin, end in zip(starts, [*starts[1:], None], strict=False):
            people, first, last = rows.person[begin:end], rows.first[begin:end], rows.last[begin:end]
            counters, (dwell, peak) = (
                self._tallies[int(rows.site[begin])],
                load(first.clip(*edges), last.clip(*edges), edges),
            )
            counters.people.append(people[run_starts(people)])
            counters.lengths.append((last - first)[first >= counted_from])
            counters.dwell, counters.peak = counters.dwell + int(dwell[0]), max(counters.peak, int(peak[0]))

    def _add_moves(self, rows: _Rows, start: int) -> None:
        source, target = rows.site[:-1].astype(np.int64), rows.site[1:]
        moved = (rows.person[1:] == rows.person[:-1]) & (source != target) & (rows.first[1:] >= start)
        moved &= rows.first[1:] - rows.last[:-1] <= _WALK * _MS
        sites = len(self._sites)
        pairs = np.sort((source * sites + target)[moved].astype(np.min_scalar_type(sites**2)), kind="stable")
        starts = np.flatnonzero(run_starts(pairs))
        for pair, count in zip(pairs[starts].tolist(), np.diff(starts, append=len(pairs)).tolist(), strict=True):
            self._moves[divmod(pair, sites)] += count

    def _counted(self, *kinds: str) -> list[tuple[Site, _Tally]]:
        found = [(site, self._tallies[at]) for site, at in self._sites.items() if at in self._tallies]
        return sorted((each for each in found if each[0][1] in kinds), key=lambda each: (each[0][0], each[0][2] or ""))

    def places(self) -> list[Place]:
        places = []
        for (camera, _, zone), counters in self._counted("camera", "zone"):
            lengths = np.concatenate(counters.lengths)
            median = _seconds(np.median(lengths)) if len(lengths) else 0.0
            occupancy = round(counters.dwell / max(self.open[1] - self.open[0], 1), 3)
            places.append(
                Place(
                    camera,
                    zone,
                    _people(counters.people),
                    len(lengths),
                    _seconds(counters.dwell),
                    median,
                    counters.peak,
                    occupancy,
                )
            )
        return places

    def flows(self) -> list[Flow]:
        names = [camera if zone is None else f"{camera}/{zone}" for camera, _, zone in self._sites]
        flows = [Flow(names[source], names[target], count) for (source, target), count in self._moves.items()]
        return sorted(flows, key=lambda flow: (-flow.count, flow.source, flow.target))

    def lines(self) -> list[Line]:
        ways: dict[tuple[str, str], dict[str, _Tally]] = defaultdict(lambda: defaultdict(_Tally))
        for (camera, kind, line), counters in self._counted("in", "out"):
            ways[camera, line or ""][kind] = counters
        return [
            Line(
                camera, line, _people(way["in"].people + way["out"].people), _people(way["in"].people),
                _people(way["out"].people), sum(map(len, way["in"].lengths)), sum(map(len, way["out"].lengths)),
            )
            for (camera, line), way in ways.items()
        ]  # fmt: skip


def _people(days: list[np.ndarray]) -> int:
    return len(distinct(np.concatenate(days))) if days else 0


def _seconds(milliseconds: float) -> float:
    return round(float(milliseconds) / _MS, 1)
