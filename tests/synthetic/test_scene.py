from collections import defaultdict
from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamreid.synthetic.figures import draw_person, person_picture
from streamreid.synthetic.places import HEIGHT, WIDTH
from streamreid.synthetic.scene import CAMERAS, ROUND, Scene


def test_the_seed_alone_decides_the_pixels():
    one, again, other = (Scene(seed=seed).shot("lobby", 150) for seed in (1, 1, 2))
    assert np.array_equal(one.image, again.image) and np.array_equal(one.boxes, again.boxes)
    assert not np.array_equal(one.image, other.image)


def test_people_return_on_fresh_tracks_and_are_never_in_two_places():
    passes, present = defaultdict(set), defaultdict(list)
    for shot in Scene(12, fps=2).shots(3 * ROUND):
        assert shot.boxes.shape == (len(shot.people), 4)
        assert (shot.boxes >= 0).all() and (shot.boxes <= (WIDTH, HEIGHT) * 2).all()
        present[shot.timestamp] += shot.people
        for track, person in zip(shot.track_ids, shot.people, strict=True):
            passes[person].add((track, shot.camera))
    tracks = [track for visits in passes.values() for track, _ in visits]
    assert len(tracks) == len(set(tracks))
    assert sorted(passes) == list(range(12)) and min(map(len, passes.values())) >= 2
    assert all(len(people) == len(set(people)) for people in present.values())


def test_the_boxes_hold_the_people():
    scene, boxes = Scene(), 0
    for index in range(60, 400, 20):
        shot = scene.shot("street", index)
        changed = np.abs(shot.image.astype(int) - scene.shot("street", 0).image).max(axis=2) > 25
        for left, top, right, bottom in shot.boxes.astype(int):
            assert changed[top:bottom, left:right].mean() > 0.1
            boxes += 1
    assert boxes > 10


def test_the_cameras_tint_the_same_people_differently():
    scene, tints = Scene(1, fps=2), defaultdict(list)
    for shot in scene.shots(4 * ROUND):
        for left, top, right, bottom in shot.boxes.astype(int):
            if left > 0 and right < WIDTH:
                blue, _, red = shot.image[top + (bottom - top) * 2 // 5, (left + right) // 2].astype(float)
                tints[shot.camera].append(red / blue)
    warm, cool = (np.median(tints[camera]) for camera in CAMERAS)
    assert warm > 1.3 * cool


def test_people_differ_from_each_other_and_move_as_they_walk():
    pictures = [person_picture(person).astype(int) for person in range(40)]
    assert min(np.abs(one - other).mean() for one, other in combinations(pictures, 2)) > 5
    assert np.abs(person_picture(0, phase=0.25) - pictures[0]).mean() > 1


@given(st.integers(0, 10**12), st.floats(-150, 250), st.floats(8, 300), st.floats(0, 9), st.sampled_from([-1, 1]))
def test_a_figure_stays_near_its_box_even_across_an_edge(person, left, height, phase, facing):
    image, right = np.zeros((200, 200, 3), np.uint8), left + 0.42 * height
    draw_person(image, (left, 10, right, 10 + height), person, phase, facing=facing)
    rows, columns = np.nonzero(image.any(axis=2))
    slack = 2 + 0.06 * height
    assert ((columns > left - slack) & (columns < right + slack) & (rows < 10 + height + slack)).all()
    assert len(rows) or not 0 < (left + right) / 2 < 199
