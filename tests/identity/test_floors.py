"""Overlapping cameras, whose floors the engine learns to map onto each other."""

import numpy as np
import pytest

from streamreid import Engine
from streamreid.identity.evidence.floors import Floors, same_spot
from streamreid.identity.tracking.sights import SIGHT
from streamreid.identity.tuning import Tuning

OTHER_SIDE = np.array([[-0.9, 0.2, 900], [0.05, -0.5, 700], [0, 2e-4, 1]])


def seen_from_the_other_side(feet):
    x, y, depth = OTHER_SIDE @ [*feet, 1]
    return x / depth, y / depth


def sight(feet):
    record = np.zeros(1, SIGHT)[0]
    record["x"], record["y"], record["height"] = feet[0], feet[1] - 75, 150
    return record


def taught(wrong, pairs=10):
    rng, floors = np.random.default_rng(0), Floors(Tuning())
    for index in range(200):
        feet, elsewhere = rng.uniform(200, 700, (2, 2))
        other = seen_from_the_other_side(elsewhere if rng.random() < wrong else feet) + rng.normal(0, 3, 2)
        floors.note((1, 2), (sight(feet), sight(other)), index % pairs)
        floors.refit()
    return floors


def evidence(floors, feet, other):
    return same_spot(floors.maps[1, 2], sight(feet), sight(seen_from_the_other_side(other)), Tuning().array[0])


def test_a_mapping_is_found_among_some_wrong_matches():
    floors = taught(wrong=0.3)
    assert evidence(floors, (300, 600), (300, 600)) > 2
    assert evidence(floors, (300, 600), (450, 600)) < -1
    floors.forget(2)
    assert evidence(floors, (300, 600), (300, 600)) == 0


@pytest.mark.parametrize(("wrong", "pairs"), [(1.0, 10), (0.0, 2)])
def test_wrong_matches_or_too_few_tracks_teach_nothing(wrong, pairs):
    assert evidence(taught(wrong, pairs), (300, 600), (300, 600)) == 0


@pytest.mark.parametrize("seed", range(3))
def test_twins_are_told_apart_by_where_they_stand(seed):
    rng, engine, frames = np.random.default_rng(seed), Engine(), iter(range(10**6))

    def cross(looks, first_track):
        """The people walk by both cameras. The second lists them in reverse, and sees them half a second later."""
        starts = [(200, 250 + 300 * n + rng.uniform(0, 150)) for n in range(len(looks))]
        last = {}
        for step in range(40):
            seconds, feet = next(frames) / 10, [(x + 10 * step, y + 2 * step) for x, y in starts]
            for camera, order, view in (("a", 1, tuple), ("b", -1, seen_from_the_other_side)):
                here = list(range(len(looks)))[::order] if order == 1 or step >= 5 else []
                boxes = [(x - 30, y - 150, x + 30, y) for x, y in (view(feet[n]) for n in here)]
                embeddings = [looks[n] + 0.5 * rng.standard_normal(128) for n in here]
                ids = [first_track + n for n in here]
                decisions = engine.update(camera, None, boxes, ids, seconds, embeddings=embeddings)
                last[camera] = {decision.track_id: decision.identity for decision in decisions}
        for camera in last:
            engine.end_camera(camera)
        return last

    for pair in range(8):
        cross(rng.standard_normal((2, 128)), 2 * pair)
    for pair in range(8, 12):
        last = cross([rng.standard_normal(128)] * 2, 2 * pair)
        assert last["a"] == last["b"]
