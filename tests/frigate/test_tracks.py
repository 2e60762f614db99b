"""Frigate's messages and pictures, as they reach the engine."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.frigate_objects import LOST, Objects
from benchmarks.frigate_server import FrigateServer
from streamreid_plugins.frigate import snapshots
from streamreid_plugins.frigate.api import Api
from streamreid_plugins.frigate.camera import FrigateCamera
from streamreid_plugins.frigate.messages import Change, Snapshot, Tracked, decode
from streamreid_plugins.frigate.settings import FrigateSettings
from streamreid_plugins.frigate.snapshots import Wanted
from tests.frigate.support import ALICE, BOB, SIZES, picture


@pytest.mark.parametrize("version", [16, 17, 18])
def test_a_picture_is_used_only_with_its_own_box_and_with_nothing_drawn_on_it(version):
    said = []
    objects = Objects(lambda _, payload: said.append(decode(payload.encode(), Change, "events")))

    def see(seconds, left, score):
        image, boxes = picture({ALICE: left})
        objects.see("door", 1e9 + seconds, image, {1: (boxes[ALICE], score)})
        return image

    def fetch():
        return snapshots.fetch(api, Wanted(said[-1].after.id, said[-1].after.snapshot, said[-1].type == "end"))

    def is_copy(fetched, image):
        return fetched.shape == image.shape and (np.abs(fetched.astype(int) - image).max(axis=2) > 60).mean() < 0.002

    with FrigateServer(objects, SIZES, version) as frigate:
        api = Api(FrigateSettings(frigate.url))
        first, _, _ = see(0, 100, 0.8), see(0.2, 104, 0.8), see(0.4, 108, 0.8)
        assert is_copy(fetch(), first)
        announced, better = len(said), see(0.6, 120, 0.9)
        assert len(said) == announced, "Frigate has moved on to a better picture without a word"
        assert fetch() is None
        objects.see("door", 1e9 + 6, first, {})
        assert said[-1].type == "end"
        assert is_copy(fetch(), better)


@pytest.mark.parametrize("version", [16, 18])
def test_one_person_has_one_number_in_two_cameras(make_home, version):
    home = make_home(version)
    door, other, garden = home.walk("door", ALICE), home.walk("garden", BOB), home.walk("garden", ALICE)
    assert home.identity(door) == home.identity(garden) != home.identity(other)
    assert home.rig.status.dropped == 0


def test_someone_who_stands_still_makes_one_visit_and_no_picture_is_taught_twice(home):
    crops, taken = home.service.stats().crops, set()
    event = home.walk("door", ALICE, frames=500, during=lambda _, one, __: taken.add(one.best.frame_time))
    (visit,) = home.visits(event)
    assert 99 < visit.last - visit.first < 101 + LOST
    assert 2 <= home.service.stats().crops - crops <= len(taken)


def test_twins_who_are_in_view_together_stay_apart(home):
    for frame in range(40):  # one stands, so that Frigate says nothing of them while the other passes
        image, boxes = picture({ALICE: 500})
        found = {"standing": (boxes[ALICE], 0.9)}
        if frame >= 25:
            left = 20 + 12 * (frame - 25)
            image[:, left : left + 48] = image[:, 500:548]
            found["passing"] = picture({ALICE: left})[1][ALICE], 0.7 + 0.02 * (frame - 24)
        home.objects.see("door", home.rig.now, image, found)
        home.rig.run_until(home.rig.now + 0.2)
    one, other = (each.id for each in home.objects.tracked.values())
    home.wait(15)
    assert home.identity(one) != home.identity(other)


def test_someone_whom_frigate_finds_again_under_a_new_id_stays_one_person(home):
    home.walk("door", BOB)
    lost = home.walk("door", ALICE, wait=0.6)
    found = home.walk("door", ALICE, start=175)
    assert home.identity(lost) == home.identity(found)


def test_a_track_whose_end_never_comes_is_ended(home):
    event = home.walk("door", ALICE, wait=0)
    home.objects.restart()
    home.rig.run_until(home.rig.now + 90, step=0.5)
    assert home.visits(event) and not home.service.snapshot().tracks


def test_a_picture_is_fetched_once_frigate_answers_again(home):
    home.rig.frigate.down = True

    def recover(frame, *_):
        home.rig.frigate.down = frame < 20

    assert home.visits(home.walk("door", ALICE, frames=40, during=recover, wait=0))
    assert home.rig.status.dropped > 0


def test_other_objects_and_other_cameras_are_left_alone(home):
    image, boxes = picture({ALICE: 100})
    asked = len(home.rig.frigate.asked)
    for _ in range(4):
        home.objects.see("door", home.rig.now, image, {1: (boxes[ALICE], 0.9)}, label="dog")
        home.objects.see("attic", home.rig.now, image, {1: (boxes[ALICE], 0.9)})
        home.objects.see("garden", home.rig.now, image, {1: (boxes[ALICE], 0.6)})  # a false positive
        home.rig.run_until(home.rig.now + 0.2)
    assert len(home.rig.frigate.asked) == asked and not home.service.snapshot().tracks


def test_malformed_messages_and_floods_are_counted_and_do_no_harm(home):
    good = {"id": "1.5-abc", "camera": "door", "label": "person", "box": [1, 1, 50, 100]}
    changes = [{"id": "../config"}, {"id": "a/sub_label?x"}, {"id": 7}, {"box": [9, 9, 1, 1]}, {"box": [0, 0, 1e99, 1]}]
    bad = [json.dumps({"type": "new", "after": good | change}).encode() for change in changes]
    bad += [b"", b"\xff", b"null", b'{"type": "new"}', b'{"a":' * 100_000, b" " * 5_000_000]
    for payload in bad:
        home.rig.bridge.hear("events", payload, home.rig.now)
    assert home.rig.status.dropped == len(bad)
    for _ in range(2_010):
        home.rig.bridge.hear("tracked_object_update", b'{"type": "description", "id": "1"}', home.rig.now)
    assert home.rig.status.dropped == len(bad) + 10
    home.wait(0.2)
    assert home.visits(home.walk("door", ALICE))


_ACTIONS = st.sampled_from(["new", "update", "end", "fetch", "fail", "wait"])


@given(st.lists(st.tuples(_ACTIONS, st.integers(0, 2), st.integers(0, 9)), min_size=20, max_size=80))
def test_in_any_order_a_picture_goes_once_and_with_its_box(steps):
    camera, now, pending, shown = FrigateCamera((640, 240)), 0.0, [], []
    for action, who, value in steps:
        now += 0.1 * value + 0.01
        if action in ("new", "update", "end"):
            snapshot = Snapshot(now, (now, who, now + 40, 100))
            camera.note(Change(action, Tracked(str(who), "door", "person", (value, 0, 50, 100), snapshot)), now)
        elif pending and action == "fetch":
            person, wanted = pending.pop(who % len(pending))
            person.received(wanted, np.array([[int(wanted.event), wanted.snapshot.frame_time]]))
        elif pending and action == "fail":
            pending.pop()[0].failed(now)
        pending += camera.requests(now)
        if (frame := camera.frame(now)) and frame.pictured:
            person, (event, taken) = frame.people[frame.pictured[0]], frame.image[0]
            assert (person.tracked.id, person.box) == (str(int(event)), (taken, event, taken + 40, 100))
            assert (person, taken) not in shown
            shown.append((person, taken))
        camera.take_gone(now)
    camera.take_gone(now + 100)
    assert not camera.people
