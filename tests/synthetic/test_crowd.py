from collections import defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamreid import crops
from streamreid.synthetic.cards import line_up
from streamreid.synthetic.crowd import STAY, Crowd, changing_line_up


def test_tracks_turn_over_and_people_return():
    crowd, frames, people = Crowd(fps=5.0, size=(320, 240)), defaultdict(list), {}
    camera = crowd.camera(0)
    for index in range(1000):
        _, boxes, track_ids = camera.shoot()
        assert len(boxes) == len(set(track_ids)) == 10 or index < 5
        assert len(set(camera.people)) == len(boxes)
        people |= dict(zip(track_ids, camera.people, strict=True))
        for track_id in track_ids:
            frames[track_id].append(index)
    whole = [len(seen) / crowd.fps for seen in frames.values() if seen[0] > 5 and seen[-1] < 999]
    assert STAY[0] <= min(whole) < STAY[0] + 1
    assert STAY[1] - 1 < max(whole) <= STAY[1] + 0.2
    assert 0.3 < 1 - len(set(people.values())) / len(people) < 0.6


@given(st.integers(1, 60), st.floats(0.1, 100), st.integers(64, 700), st.integers(64, 700), st.integers(0, 3))
def test_any_crowd_keeps_its_boxes_in_the_frame(people, fps, width, height, known):
    camera = Crowd(people, fps, (width, height), known).camera(1)
    for _ in range(4):
        frame, boxes, track_ids = camera.shoot()
        crops.checked_tracks(boxes, track_ids)
        assert frame.shape == (height, width, 3)
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        assert len(boxes) and (centres > 0).all() and (centres < (width, height)).all()


def test_a_changing_line_up_shows_each_persons_card_in_their_box():
    camera, frames, seen = changing_line_up(3, size=4, stay=5, regulars=6), defaultdict(int), set()
    for _ in range(100):
        frame, boxes, track_ids = camera.shoot()
        order = boxes[:, 0].argsort()
        still, places = line_up([camera.people[index] for index in order])
        assert np.array_equal(frame, still) and np.array_equal(boxes[order], places)
        seen |= set(camera.people)
        for track_id in track_ids:
            frames[track_id] += 1
    assert camera.tracks == len(frames) and set(list(frames.values())[4:-4]) == {5}
    assert camera.strangers == len(seen - set(range(6))) < camera.tracks
