"""Boxes in another form are refused, and a tracker's odd box is not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid import Engine, InputError, crops
from streamreid.boxes import BoxForms

SIZE = 640, 360
FRAME = np.random.default_rng(0).integers(0, 256, (360, 640, 3), np.uint8)
CORNERS = np.array([[20.0, 40, 80, 190], [200, 100, 260, 260], [420, 150, 490, 340]])
SIDES = CORNERS[:, 2:] - CORNERS[:, :2]
SIZED = np.hstack([CORNERS[:, :2], SIDES])
CENTRED = np.hstack([CORNERS[:, :2] + SIDES / 2, SIDES])
ODD = [[0, 0, 0, 0], [0, 0, 1, 1], [5, 5, 5, 50], [260, 260, 200, 100], [300, 100, 60, 140], [900, 0, 950, 90]]
ODD += [[np.nan] * 4, [np.inf, 0, np.inf, 9], [-50, -90, -1, -1], [0, 0, 0.4, 0], [700, 100, 640, 260]]


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [
        (CORNERS / (SIZE * 2), "fractions"),
        (CORNERS[:1] / (SIZE * 2), "fractions"),
        (CENTRED[2:] / (SIZE * 2), "fractions"),
        ([[-0.02, 0.3, 0.1, 1.04], [np.nan] * 4], "fractions"),
        (SIZED, "x, y, width, height"),
        (CENTRED, "x, y, width, height"),
    ],
)
@pytest.mark.parametrize("embedded", [False, True])
def test_boxes_in_another_form_are_refused_at_once(boxes, cause, embedded):
    engine, ids = Engine(), range(len(boxes))
    with pytest.raises(InputError, match=cause):
        engine.update("door", FRAME, boxes, ids, 0, embeddings=np.eye(len(boxes), 8) if embedded else None)
    assert engine.live_tracks() == []


def test_without_a_frame_boxes_may_be_in_any_unit():
    decisions = Engine().update("door", None, CORNERS / (SIZE * 2), range(3), 0, embeddings=np.eye(3, 8))
    assert len({decision.identity for decision in decisions} - {None}) == 3


@pytest.mark.parametrize("beside", range(4))
def test_a_trackers_odd_box_is_skipped_and_counted(beside):
    engine = Engine()
    for index in range(10 * len(ODD)):
        boxes = [*CORNERS[:beside], ODD[index // 10] if index % 10 == 0 else CORNERS[1] + 80]
        decisions = engine.update("door", FRAME, boxes, range(beside + 1), index / 10)
    assert engine.skipped.total() == len(ODD)
    assert decisions[0].identity is not None


@given(st.integers(0, 2**32), st.sampled_from(ODD))
def test_one_odd_box_in_any_crowd_is_no_alarm(seed, odd):
    rng, forms = np.random.default_rng(seed), BoxForms()
    for index in range(60):
        corners = rng.uniform(-20, rng.choice([50, 600]), (rng.integers(1, 4), 2))
        boxes = np.hstack([corners, corners + rng.uniform(2, 200, corners.shape)])
        if faulty := index % 6 == 0:
            boxes[0] = odd
        forms.check("door", crops.checked_tracks(boxes, range(len(boxes)), SIZE)[0], SIZE, faulty)


@pytest.mark.parametrize("boxes", [SIZED[1:2], CENTRED[2:], SIZED[:2]])
def test_a_lone_person_given_by_width_and_height_is_refused_within_a_second(boxes):
    engine = Engine()
    with pytest.raises(InputError, match="x, y, width, height"):
        for index in range(10):
            engine.update("door", FRAME, boxes, range(len(boxes)), index / 10)
            engine.update("door", FRAME, [], [], index / 10 + 0.05)
    engine.update("hall", FRAME, SIZED[1:2], [1], 1)
    engine.update("door", FRAME, CORNERS, range(3), 1)


def test_a_camera_that_sends_corners_may_coast_on_an_inverted_box():
    forms = BoxForms()
    for boxes, faulty in [(CORNERS, False)] * 100 + [(SIZED[1:2], True)] * 60:
        forms.check("door", boxes, SIZE, faulty)
