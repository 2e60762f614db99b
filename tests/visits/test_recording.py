"""The log holds what the engine's decisions and events say, however they are revised."""

from collections import defaultdict
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from streamreid import Engine, InputError
from streamreid.features.describer import from_embeddings
from streamreid.identity.history import History
from streamreid.visits.dates import Calendar, Dates
from streamreid.visits.log import Log
from streamreid.visits.places import Places
from streamreid.visits.recorder import VisitRecorder
from streamreid.visits.steps import Revised, Seen
from streamreid.visits.stretches import HIDDEN, Stretch
from tests.identity.test_properties import unruly_frames

DATE = 1_800_000_000.0
PLACES = Places({"a": {"left": [(0, 0), (100, 0), (100, 200), (0, 200)]}}, {"a": {"gate": [(55, 0), (55, 200)]}})


@lru_cache(1)
def decided(seed, clock, start):
    """Each frame's time, plan, decisions and events."""
    rng, engine, frames = np.random.default_rng(seed), Engine(), []
    for camera, boxes, ids, time, embeddings in unruly_frames(rng, 600, clock):
        plan = engine.plan(camera, None, boxes, ids, start + time)
        if ids:
            engine.match(plan, from_embeddings(embeddings[plan.wanted].astype(np.float32)))
        decisions = engine.decide(plan)
        if rng.random() < 0.01 and len(engine.people) > 1:
            with suppress(InputError):
                engine.people.merge(*rng.choice(engine.people.identities(), 2, replace=False).tolist())
        frames.append((time, plan, decisions, engine.take_events()))
    return frames


def play(seed, flush_every, clock="steady", start=DATE, on_flush=lambda log: None):
    log, recorder, times = Log(None), VisitRecorder(PLACES, lambda: DATE + now), defaultdict(list)
    log.begin([], DATE, 3600)
    now, history = 0.0, History()
    for count, (time, plan, decisions, events) in enumerate(decided(seed, clock, start)):
        now = time if clock == "steady" else 0.0
        history.record(plan.camera, start + time, decisions)
        history.apply(events)
        recorder.record(plan, None, decisions)
        recorder.apply(events)
        times[plan.camera].append(DATE + time)
        if count % flush_every == 0:
            log.write(recorder.take(), DATE)
            on_flush(log)
    log.write(recorder.take(), DATE)
    on_flush(log)
    return log, {camera: list(zip(times[camera], history.final(camera), strict=True)) for camera in times}


def everything(log):
    with log.reading() as reader:
        changes = reader.changes(None, 100_000)
    return changes.visits + changes.crossings


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.sampled_from([1, 17, 10_000]), st.sampled_from([0.0, DATE]))
def test_the_visits_are_the_final_identities_of_the_frames(seed, flush_every, start):
    log, frames = play(seed, flush_every, start=start)
    with log.reading() as reader:
        visits = [visit for visit in reader.visits() if visit.zone is None]
    for camera, shown in frames.items():
        for time, identities in shown:
            here = [v.identity for v in visits if v.camera == camera and v.first - 0.002 <= time <= v.last + 0.002]
            assert set(identities) - {None} <= set(here)
            assert len(here) == len(set(here))
    for visit in visits:
        seen = [time for time, identities in frames[visit.camera] if visit.identity in identities]
        inside = [time for time in seen if visit.first - 0.002 <= time <= visit.last + 0.002]
        assert inside, "a visit that no frame shows"
        # A stay that was cut reaches to the next one's first frame.
        assert max(np.diff([visit.first, *inside, visit.last])) <= 3 * HIDDEN


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.sampled_from(["steady", "whole seconds"]))
def test_the_log_does_not_depend_on_when_it_is_written(seed, clock):
    often, once = ([astuple(each)[1:] for each in everything(play(seed, every, clock)[0])] for every in (3, 10_000))
    assert sorted(often, key=repr) == sorted(once, key=repr)


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.sampled_from([2, 1000]), st.sampled_from(["steady", "looping", "stopped"]))
def test_a_copy_that_asks_for_changes_stays_equal_to_the_log(seed, page, clock):
    copy, cursor = {}, None

    def catch_up(log):
        nonlocal cursor
        more = True
        while more:
            with log.reading() as reader:
                changes = reader.changes(cursor, page)
            assert changes.reset == (cursor is None)
            for gone in changes.removed:
                copy.pop(gone, None)
            copy.update({each.id: each for each in changes.visits + changes.crossings})
            cursor, more = changes.cursor, changes.more

    log, _ = play(seed, 60, clock, 0.0, catch_up)
    assert copy == {each.id: each for each in everything(log)}


@pytest.mark.parametrize("seed", range(5))
def test_a_clock_that_starts_over_goes_on_in_the_log(seed):
    log, frames = play(seed, 17, "looping", 0.0)
    with log.reading() as reader:
        visits = [visit for visit in reader.visits(cameras=["a"]) if visit.zone is None]
    assert {visit.identity for visit in visits} == {each for _, shown in frames["a"] for each in shown} - {None}
    assert max(visit.last for visit in visits) > DATE + 60


def test_a_revision_covers_the_frames_before_a_small_step_back_of_the_clock():
    dates = Dates(Calendar(DATE))
    for timestamp in (10, 11, 13, 11.5, 12):
        dates.advance(timestamp, has_boxes=True)
    assert list(dates.parts(10, 12, (0, 1))) == [(10, 13, DATE)]
    assert list(dates.parts(11.5, 12, (1, 1))) == [(11.5, 12, DATE)]


def test_a_hidden_tracks_visits_are_joined_once_what_stood_between_them_is_revised():
    log = Log(None)
    log.begin([], DATE, 3600)
    spans = ("own", 0, 3), ("other", 5.5, 6), ("own", 6, 9)
    stretches = [Stretch(("", track), first, last, DATE, 1.0, True) for track, first, last in spans]
    log.write([Seen(1, "a", "camera", None, each) for each in stretches], DATE)
    assert len(everything(log)) == 2
    log.write([Revised("a", ("", "other"), 5.5, 6, DATE, 1, 2, 1.0, True)], DATE)
    assert sorted((each.identity, each.last - each.first) for each in everything(log)) == [(1, 9), (2, 0.5)]
