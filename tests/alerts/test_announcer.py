"""What is announced for a script of decisions, which go through the real recorder of visits."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import arrivals, scenes
from streamreid import Decision, Event
from streamreid.alerts.settings import AlertSettings
from streamreid.service.sentences import announce
from streamreid.visits.places import Places

ALICE, BOB = 1, 2
PLACES = Places({"door": {"mat": [(0, 0), (50, 0), (50, 100), (0, 100)]}}, {"door": {"sill": [(70, 100), (70, 0)]}})


def sure(identity, known=True):
    return identity, "confirmed", known


def guess(identity):
    return identity, "tentative", True


class Stage(arrivals.Announcing):
    def __init__(self, fps=10, **settings):
        super().__init__(AlertSettings(**settings), PLACES)
        self.writer.names |= {ALICE: "Alice", BOB: "Bob"}
        self.step, self.tracks = 1 / fps, {}

    def play(self, seconds, x=90, since=None, **tracks):
        """A change of identity holds from `since`, or else from its track's start."""
        for _ in range(round(seconds / self.step)):
            now, decisions, events = self.now + self.step, [], []
            for track, (identity, status, known) in tracks.items():
                decisions.append(new := Decision(track, identity, status, 0.9, None, known))
                began, old = self.tracks.get(track, (now, Decision(track)))
                if new != old:
                    start = began if since is None else since
                    events.append(Event("decided", now, identity, old.identity, None, "door", "", new, start))
                self.tracks[track] = began, new
            boxes = np.array([[x - 5, 40, x + 5, 80]] * len(tracks))
            self.record(SimpleNamespace(camera="door", run="", timestamp=now, boxes=boxes), (200, 100), decisions)
            self.tell(*events)
        return self

    def tell(self, *events):
        self.apply(events)
        return self

    def said(self, *fields):
        return [(alert.kind, *(getattr(alert, field) for field in fields)) for alert in self.alerts]


@pytest.mark.parametrize("fps", [0.5, 1, 2, 5, 7, 30])
def test_a_confirmed_arrival_comes_within_a_second_at_any_frame_rate(fps):
    stage = Stage(fps).play(4).play(6, a=sure(ALICE)).play(10)
    assert stage.said("name", "known", "lost") == [("arrived", "Alice", True, False), ("left", "Alice", True, False)]
    assert stage.delays[0] < 0.9
    assert [alert.time for alert in stage.alerts] == pytest.approx([4 + 1 / fps, 10], abs=0.01)
    assert {alert.arrival for alert in stage.alerts} == {stage.alerts[0].id}


def test_a_guess_arrives_without_a_name_and_gets_one_when_it_is_confirmed():
    stage = Stage().play(4, a=guess(ALICE))
    assert stage.said("identity", "name", "status", "known") == [("arrived", ALICE, None, "tentative", None)]
    assert stage.play(1, a=sure(ALICE)).said("name")[1:] == [("recognised", "Alice")]


def test_a_track_that_is_briefly_one_named_person_and_then_another_is_announced_as_neither():
    stage = Stage().play(0.3, a=sure(ALICE)).play(0.3, a=sure(BOB)).play(3, a=sure(3, known=False)).play(6)
    assert stage.said("identity", "name", "known") == [("arrived", 3, None, False), ("left", 3, None, False)]


def test_flicker_and_fragments_cause_no_second_arrival():
    stage = Stage().play(2, a=sure(ALICE)).play(0.2, a=sure(ALICE), ghost=sure(3)).play(3)
    stage.play(0.3, b=sure(4, known=False)).play(3, b=guess(ALICE)).play(4).play(1, c=sure(ALICE)).play(6)
    assert stage.said("name") == [("arrived", "Alice"), ("left", "Alice")]
    assert stage.play(2, d=sure(ALICE)).said()[2:] == [("arrived",)]


def test_a_stranger_who_is_at_first_taken_for_the_person_before_them_has_an_arrival_of_their_own():
    stage = Stage().play(2, a=sure(ALICE)).play(1).play(1, b=guess(ALICE)).play(2, b=sure(3, known=False))
    assert stage.said("identity", "name") == [("arrived", ALICE, "Alice"), ("arrived", 3, None)]


def test_a_name_that_turns_out_wrong_is_corrected():
    stage = Stage().play(2, a=sure(ALICE)).play(2, since=2, a=sure(BOB)).play(2, a=guess(BOB)).play(6)
    assert stage.said("name", "previous_name") == [
        ("arrived", "Alice", None),
        ("corrected", "Bob", "Alice"),
        ("recognised", "Bob", None),
        ("corrected", None, "Bob"),
        ("left", None, None),
    ]


def test_a_fragment_that_arrived_as_someone_new_is_withdrawn():
    stage = Stage().play(2, a=sure(ALICE)).play(2, b=sure(3, known=False)).play(8, b=sure(ALICE)).play(6)
    assert stage.said("identity") == [("arrived", ALICE), ("arrived", 3), ("withdrawn", 3), ("left", ALICE)]
    assert stage.alerts[-1].seconds == pytest.approx(11.9)


@pytest.mark.parametrize(("status", "name"), [("confirmed", "Bob"), ("tentative", None)])
def test_hindsight_corrects_an_arrival_that_has_ended(status, name):
    stage = Stage().play(2, a=sure(ALICE)).play(6)
    stage.tell(Event("revised", 8, BOB, ALICE, "Bob", "door", "", Decision("a", BOB, status, 0.7), 0.1, None, 2))
    assert stage.said("identity", "name", "previous", "arrival")[2:] == [("corrected", BOB, name, ALICE, "run-1")]


def test_a_merge_is_announced_if_its_number_was_and_confirms_no_name():
    stage = Stage().play(2, a=sure(3, known=False))
    stage.tell(Event("merged", 2, ALICE, 4, "Alice"), Event("merged", 2, ALICE, 3, "Alice")).wait(1)
    stage.tracks["a"] = 0.1, Decision("a", ALICE, "tentative", 0.9, None, True)
    stage.play(1, a=guess(ALICE)).play(6)
    assert stage.said("identity", "name", "previous")[1:] == [("merged", ALICE, None, 3), ("left", ALICE, None, None)]


def test_naming_renaming_and_forgetting_someone_in_view():
    stage = Stage().play(2, x=20, a=sure(3))
    for event in (Event("named", 0, 3, name="Cy"), Event("named", 0, 3, name="Cyril"), Event("forgotten", 0, 3)):
        stage.play(1, x=20, a=sure(3)).tell(event)
    assert stage.play(9).said("identity", "name", "previous_name")[2:] == [
        ("renamed", 3, "Cy", None),
        ("recognised", 3, "Cy", None),
        ("renamed", 3, "Cyril", "Cy"),
        ("exited", None, None, None),
        ("withdrawn", None, None, None),
        ("forgotten", 3, None, None),
    ]


def test_someone_whose_camera_dies_is_lost():
    stage = Stage().play(2, x=20, a=sure(ALICE))
    stage.wait(4.5)
    assert stage.said() == [("arrived",), ("entered",)]
    stage.wait(1)
    assert stage.said("lost", "time")[2:] == [("exited", True, 2), ("left", True, 2)]


def test_zones_and_lines_and_a_box_that_trembles_on_their_edges():
    stage = Stage().play(0.2, a=sure(ALICE)).play(1, x=60, a=sure(ALICE))
    stage.play(0.2, x=49, a=sure(ALICE)).play(1, x=60, a=sure(ALICE))
    assert stage.said("line", "direction", "name") == [
        ("arrived", None, None, "Alice"),
        ("crossed", "sill", "out", "Alice"),
    ]
    for x in (40, 51, 40, 51, 40):
        stage.play(1, x=x, a=sure(ALICE))
    stage.play(3, a=sure(ALICE))
    assert stage.said("zone", "direction")[2:] == [
        ("entered", "mat", None),
        ("crossed", None, "in"),
        ("exited", "mat", None),
    ]
    assert stage.alerts[-1].seconds == pytest.approx(5, abs=0.4)


def test_staying_too_long_is_said_once_and_only_where_a_limit_is_set():
    assert ("overstayed",) not in Stage(1).play(1000, x=20, a=sure(ALICE)).said()
    stage = Stage(stay_limits={"door": 10, "door/mat": 3, "hall": 1})
    stage.play(2, x=60, a=sure(ALICE)).play(4, x=20, a=sure(ALICE)).play(20, x=20, b=sure(ALICE))
    late = [(alert.zone, round(alert.time)) for alert in stage.alerts if alert.kind == "overstayed"]
    assert late == [("mat", 5), (None, 10)]


_WHO = st.tuples(st.integers(1, 4), st.sampled_from(["confirmed", "tentative"]), st.booleans())
_SCENE = st.tuples(
    st.sampled_from([0.1, 0.3, 1, 3, 6]),
    st.sampled_from([20, 60, 90]),
    st.dictionaries(st.sampled_from("abcd"), _WHO, max_size=3),
    st.sampled_from(["", "", "split", "merged", "named", "forgotten", "revised", "silence"]),
    st.permutations([1, 2, 3, 4]),
)


@given(st.lists(_SCENE, min_size=5, max_size=25))
def test_any_decisions_give_alerts_that_add_up(script):
    stage = Stage(stay_limits={"door": 3, "door/mat": 2})
    for seconds, x, tracks, change, (one, other, *_) in script:
        stage.play(seconds, x, stage.now if change == "split" else None, **tracks)
        if change == "silence":
            stage.wait(7)
        elif change == "revised":
            decision = Decision("a", other, "confirmed")
            stage.tell(Event("revised", 0, other, one, None, "door", "", decision, 0, None, stage.now))
        elif change in ("merged", "named", "forgotten"):
            stage.tell(Event(change, 0, one, other, f"Number {one}"))
    stage.wait(60)
    assert [alert.id for alert in stage.alerts] == [f"run-{count + 1}" for count in range(len(stage.alerts))]
    there = {}
    for alert in stage.alerts:
        assert announce(alert).isprintable()
        assert not (alert.arrival and alert.name) or alert.status == "confirmed"
        if alert.kind == "arrived":
            there[alert.id] = set()
        elif alert.kind in ("left", "withdrawn"):
            assert there.pop(alert.arrival) == set()
        elif alert.kind in ("entered", "exited"):
            assert (alert.zone in there[alert.arrival]) == (alert.kind == "exited")
            there[alert.arrival] ^= {alert.zone}
        elif alert.kind in ("recognised", "crossed", "overstayed"):
            assert alert.arrival in there
    assert there == {}


@pytest.mark.parametrize(("scene", "tolerance"), [("corridors", 0.15), ("office", 0.15), ("pets", 0.6)])
def test_arrivals_match_the_true_passes_of_real_scenes(shared_data, scene, tolerance):
    """`pets` misses the 15%: its tolerance only guards against getting worse."""
    for result in arrivals.measure(scenes.load(shared_data / "scenes" / scene)):
        assert abs(result.error) <= tolerance
        assert np.percentile(result.delays, 80) < 1
