import itertools
from collections import defaultdict
from contextlib import closing

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid import Engine, crops
from streamreid.bench.clip import load_clip
from streamreid.bench.gallery import fill_gallery
from streamreid.cameras.recording import load_recording
from streamreid.errors import InputError
from streamreid.service.store import Store
from streamreid.settings import Settings
from streamreid.synthetic.cards import line_up
from streamreid.synthetic.crowd import STAY, Crowd, changing_line_up
from streamreid.synthetic.figures import person_picture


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


@pytest.mark.parametrize("count", [3, 400])
def test_a_filled_gallery_restores_with_unnamed_people_who_can_be_found(tmp_path, count):
    fill_gallery(tmp_path, count, Settings(), None)
    engine = Engine()
    with closing(Store(tmp_path)) as store:
        engine.saved.restore(*store.read())
    assert len(engine.people) == count
    assert all(person.name is None and person.samples for person in engine.people.all())
    if count > 3:
        samples = engine.describer.describe(person_picture(7, engine.describer.size)[None], engine.people.tone)
        best, second = engine.people.search(samples, 2)
        assert best.confidence > second.confidence
        assert not best.person.sightings


def test_a_clip_gives_the_videos_own_pixels_and_new_ids_on_each_round(tmp_path):
    pictures = np.random.default_rng(0).integers(0, 256, (4, 90, 120, 3), np.uint8)
    (tmp_path / "video").mkdir()
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(tmp_path / "video" / f"{index}.png"), picture)
    tracks = tmp_path / "tracks.txt"
    tracks.write_text("2,5,10.6,20.4,30,50,1\n2,6,-8,30,40,70,1\n4,5,14,20,30,50,1\n")
    camera = load_clip(load_recording("a", str(tmp_path / "video"), tracks, fps=10)).camera(0)
    seen, engine = [], Engine()
    for index in itertools.islice(itertools.cycle((1, 2, 3)), 6):
        frame, boxes, track_ids = camera.shoot()
        regions = engine.plan("a", (120, 90), boxes, track_ids, 0).regions
        assert len(regions) == len(boxes)
        assert np.array_equal(crops.cut(frame, regions, (32, 64)), crops.cut(pictures[index], regions, (32, 64)))
        seen.append(track_ids)
    assert [len(track_ids) for track_ids in seen] == [2, 0, 1] * 2
    assert seen[0][0] == seen[2][0] != seen[3][0]

    tracks.write_text("")
    with pytest.raises(InputError, match="nothing to measure"):
        load_clip(load_recording("a", str(tmp_path / "video"), tracks, fps=10))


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
