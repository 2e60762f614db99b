"""Rules that hold for any stream, however unruly its tracker and its operator."""

from contextlib import suppress

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamreid import Engine, InputError, Settings
from streamreid.identity.gallery.anchors import SIGHTINGS
from streamreid.identity.history import History
from streamreid.settings import Apart

CLOCKS = {"steady": float, "whole seconds": round, "stopped": lambda time: 0, "looping": lambda time: time % 7}


def unruly_frames(rng, count, clock="steady"):
    """Few, similar people on tracks that flicker, swap, double and change their ids."""
    people = rng.standard_normal((5, 16)) + rng.uniform(0, 2) * rng.standard_normal(16)
    tracks, time = {"a": {}, "b": {}}, 0.0
    for _ in range(count):
        time += rng.choice([0.05, 0.2, 3.0], p=[0.6, 0.39, 0.01])
        camera = str(rng.choice(["a", "b"]))
        here = tracks[camera]
        if rng.random() < 0.2:
            here[int(rng.integers(8))] = rng.integers(len(people))
        if rng.random() < 0.1:
            here.pop(int(rng.integers(8)), None)
        ids = [track for track in here if rng.random() < 0.9]
        boxes = [[30 * track + rng.normal(0, 5), 0, 30 * track + 50, 120] for track in ids]
        embeddings = people[[here[track] for track in ids]] + 0.4 * rng.standard_normal((len(ids), 16))
        yield camera, boxes, ids, CLOCKS[clock](time), embeddings


class PlainHistory(History):
    """Follows the events and nothing more, as a subscriber would."""

    whole = True
    """False once an operator has merged someone whose oldest stays the engine no longer lists."""

    def _resolved(self, frame):
        return [super(PlainHistory, self)._resolved([identity])[0] for identity in frame]


def distinct(identities):
    decided = [identity for identity in identities if identity is not None]
    return len(decided) == len(set(decided))


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from(list(CLOCKS)), st.booleans())
def test_no_identity_stands_on_two_boxes_live_or_final(seed, apart, clock, operator):
    rng, engine = np.random.default_rng(seed), Engine(Settings(apart=(Apart(("a", "b"), 1.0),) * apart))
    history, plain = History(), PlainHistory()
    for camera, boxes, ids, time, embeddings in unruly_frames(rng, 600, clock):
        decisions = engine.update(camera, None, boxes, ids, time, embeddings=embeddings)
        assert [each.track_id for each in decisions] == ids
        assert distinct(each.identity for each in decisions)
        assert all(0 <= each.confidence <= 1 for each in decisions)
        if operator and rng.random() < 0.02 and len(engine.people) > 1:
            pair = rng.choice(engine.people.identities(), 2, replace=False).tolist()
            plain.whole &= all(len(engine.people.get(each).sightings) < SIGHTINGS for each in pair)
            with suppress(InputError):
                engine.people.merge(*pair)
        events = engine.take_events()
        for each in (history, plain):
            each.record(camera, time, decisions)
            each.apply(events)
    for each in (history, plain)[: 1 + plain.whole]:
        assert all(distinct(frame) for camera in "ab" for frame in each.final(camera))


@given(st.integers(0, 2**32))
def test_events_and_saved_changes_mirror_the_engine_whatever_an_operator_does(seed):
    rng, engine = np.random.default_rng(seed), Engine(Settings(max_identities=6, max_age=20))
    mirror, stored, gone = {}, {}, set()
    for camera, boxes, ids, time, embeddings in unruly_frames(rng, 400):
        decisions = engine.update(camera, None, boxes, ids, time, embeddings=embeddings)
        assert distinct(each.identity for each in decisions)
        assert not gone & {each.identity for each in decisions}
        if rng.random() < 0.1 and len(engine.people):
            one, other = rng.choice(engine.people.identities(), 2).tolist()
            actions = [
                (engine.people.forget, one),
                (engine.people.merge, one, other),
                (engine.people.rename, one, rng.choice([None, "Guest"])),
                (engine.people.enroll_track, camera, one % 8, f"Guest {one}"),
                (engine.end_camera, camera),
            ]
            action, *arguments = actions[rng.integers(len(actions))]
            with suppress(InputError):
                action(*arguments)
        for event in engine.take_events():
            if event.kind in ("decided", "split"):
                mirror[event.camera, event.decision.track_id] = event.identity
            elif event.kind == "ended":
                mirror.pop((event.camera, event.decision.track_id), None)
        live = {(track.camera, track.decision.track_id): track.decision.identity for track in engine.live_tracks()}
        assert all(mirror.get(track) == identity for track, identity in live.items())
        assert set(live.values()) <= {None, *engine.people.identities()}
        records, removed = engine.saved.take_changes()
        gone.update(removed)
        stored = {number: record for number, record in (stored | records).items() if number not in gone}
        assert sorted(stored) == engine.people.identities()
