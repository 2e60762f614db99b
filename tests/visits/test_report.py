"""Reports against a plain count, second by second."""

from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid import InputError
from streamreid.visits import times
from streamreid.visits.log import Log
from streamreid.visits.report import report
from streamreid.visits.steps import Merged, Named, Seen
from streamreid.visits.stretches import Stretch

LISBON = "Europe/Lisbon"
MIDNIGHT = datetime(2026, 10, 24, tzinfo=ZoneInfo(LISBON)).timestamp()  # the next day has 25 hours


def seen(identity, camera, first, last, kind="camera", place=None, confirmed=True):
    return Seen(identity, camera, kind, place, Stretch(("", 1), first, last, 0.0, 0.9, confirmed))


def log_of(steps):
    log = Log(None)
    log.begin(steps, MIDNIGHT, 3600)
    return log


def count(log, start, end, zone=LISBON, named=False, without=(), away=600):
    with log.reading() as reader:
        return report(reader, start, end, zone, named, without, away)


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([LISBON, "Asia/Kathmandu"]), st.sampled_from([600, 7200]))
def test_every_figure_equals_a_plain_count(seed, packed, zone, away):
    rng, steps = np.random.default_rng(seed), []
    for person in range(1, 13):
        time = MIDNIGHT + 60 * int(rng.integers(3 * 1440))
        for _ in range(rng.integers(1, 9)):
            length = 60 * int(rng.choice([1, 5, 90]))
            steps.append(seen(person, str(rng.choice(list("abc"))), time, time + length, confirmed=rng.random() < 0.7))
            time += length + 60 * int(rng.choice([-1, 1, 10, 70, 600]))
    log = log_of(steps)
    while packed and log.pack(2e9):
        pass
    start = MIDNIGHT + 60 * int(rng.integers(1440))
    end = start + 60 * int(rng.integers(30, 2 * 1440))
    result = count(log, start, end, zone, away=away)

    with log.reading() as reader:
        every = list(reader.visits())
    visits = [visit for visit in every if visit.last > start and visit.first < end]
    minutes = defaultdict(set)
    for visit in visits:
        for minute in np.arange(max(visit.first, start), min(visit.last, end), 60):
            minutes[minute].add(visit.identity)
    returns, flows = [], Counter()
    for person in range(1, 13):
        own = [visit for visit in every if visit.identity == person]
        for at, (before, visit) in enumerate(pairwise(own), 1):
            if start <= visit.first < end:
                returns += [visit] * (visit.first - max(each.last for each in own[:at]) >= away)
                flows[before.camera, visit.camera] += (
                    before.camera != visit.camera and visit.first - before.last <= 3600
                )

    def figures(since, until):
        present = [people for minute, people in minutes.items() if since <= minute < until]
        return (
            len(set().union(*present)),
            len({visit.identity for visit in returns if since <= visit.first < until}),
            sum(since <= max(visit.first, start) < until for visit in visits),
            60 * sum(map(len, present)),
            max(map(len, present), default=0),
        )

    def told(period):
        return period.visitors, period.returning, period.visits, period.dwell, period.peak

    assert told(result) == figures(start, end)
    assert result.doubtful == sum(visit.status == "tentative" for visit in visits)
    for hour in result.hours:
        since = datetime.fromisoformat(hour.start).timestamp()
        assert hour.start[13:19] == ":00:00" and told(hour) == figures(since, since + 3600)
    for day in result.days:
        assert told(day) == figures(*times.day_around(datetime.fromisoformat(day.start).timestamp(), ZoneInfo(zone)))
    assert sum(hour.dwell for hour in result.hours) == result.dwell
    assert {(flow.source, flow.target): flow.count for flow in result.flows} == +flows
    assert {place.camera for place in result.places} == {visit.camera for visit in visits}
    for place in result.places:
        there = [visit for visit in visits if visit.camera == place.camera]
        assert (place.visitors, place.visits) == (len({visit.identity for visit in there}), len(there))
        assert place.dwell == sum(min(visit.last, end) - max(visit.first, start) for visit in there)
        assert place.median_dwell == np.median([visit.last - visit.first for visit in there])
        assert place.peak == max(sum(visit.first <= minute < visit.last for visit in there) for minute in minutes)


def test_a_packed_hour_follows_corrections():
    log = log_of([seen(1, "a", MIDNIGHT, MIDNIGHT + 9), seen(2, "b", MIDNIGHT + 60, MIDNIGHT + 69)])
    assert log.pack(2e9) and not log.pack(2e9)
    assert count(log, MIDNIGHT, MIDNIGHT + 99).visitors == 2
    log.write([Merged(2, 1)], MIDNIGHT)
    result = count(log, MIDNIGHT, MIDNIGHT + 99)
    assert (result.visitors, len(result.flows)) == (1, 1)


def test_people_are_left_out_by_name_or_number():
    steps = [seen(person, "a", MIDNIGHT, MIDNIGHT + 9) for person in (1, 2, 3)]
    log = log_of([*steps, Named(1, "Ada Lovelace"), Named(2, "Bo")])
    span = MIDNIGHT, MIDNIGHT + 99
    assert count(log, *span, named=True).visitors == 1
    result = count(log, *span, without=["ada  LOVELACE", "3"])
    assert result.visitors == 1 and "2 people are left out." in result.notes
    assert "after more than 1 hour (max_age) counts again" in result.notes[0]
    with pytest.raises(InputError, match="nobody is called 'Cy'"):
        count(log, *span, without=["Cy"])


def test_a_span_with_no_end_stops_with_the_last_visits_day():
    result = count(log_of([seen(1, "a", MIDNIGHT + 86_400, MIDNIGHT + 86_409)]), 0, times.LATEST)
    assert (result.end, result.visitors, len(result.days)) == ("2026-10-26T00:00:00+00:00", 1, 1)
    assert count(log_of([]), 0, times.LATEST).visitors == 0


@pytest.mark.parametrize(
    ("first", "last", "hours"),
    [
        ("2026-10-24", "2026-10-24", (0, 24)),
        ("2026-10-25", "2026-10-25", (24, 49)),
        (None, "2026-10-24T09:30", (0, 9.5)),
        (" 2026-10-24 09:00", "2026-10-24t10:00z", (9, 11)),
        (str(int(MIDNIGHT)), "2026-10-24T12:00:00.000+02:00", (0, 11)),
    ],
)
def test_spans_as_people_write_them(first, last, hours):
    assert times.span(first, last, LISBON) == tuple(MIDNIGHT + 3600 * each for each in hours)


def test_spans_from_the_present_and_bad_ones():
    now = datetime.now().timestamp()
    start, end = times.span(None, None, None)
    assert start <= now < end and times.span("yesterday", "today", None)[1] == end
    assert times.span("2h", "now", None) == pytest.approx((now - 7200, now), abs=30)
    for first, last, cause in [
        ("04/01/2027", None, "not a time"),
        ("25:00", None, "not a time"),
        ("now", "1d", "ends"),
    ]:
        with pytest.raises(InputError, match=cause):
            times.span(first, last, None)
    with pytest.raises(InputError, match="not a time zone"):
        times.span(None, None, "../etc")
