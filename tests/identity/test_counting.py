"""What made the engine count too many people, or too few."""

import numpy as np
import pytest

from streamreid import Engine
from streamreid.synthetic.crowd import changing_line_up

SIZE = 640, 360
FRAME = np.random.default_rng(0).integers(0, 256, (360, 640, 3), np.uint8)
WHOLE, HEAD = [20, 20, 80, 170], [300, 20, 360, 95]


def qualities(engine, boxes, time):
    return engine.plan("door", SIZE, boxes, range(len(boxes)), time).measures["quality"].tolist()


def test_a_head_above_a_partition_counts_for_less():
    engine = Engine()
    for time in range(10):
        engine.update("door", FRAME, [WHOLE], [0], time)
    assert qualities(engine, [WHOLE, HEAD], 10) == pytest.approx([1, 0.5 / 0.8])


def test_a_camera_that_sees_everyone_so_takes_them_in_full():
    engine = Engine()
    engine.update("door", FRAME, [HEAD], [0], 0)
    assert qualities(engine, [HEAD], 1) == [1]


def test_cameras_that_share_few_people_do_not_take_look_alikes_for_them():
    engine, cameras, people = Engine(), [changing_line_up(seed, 12, 2) for seed in range(2)], set()
    for second in range(100):
        for name, camera in enumerate(cameras):
            engine.update(str(name), *camera.shoot(), second)
            people.update(camera.people)
    assert len(engine.people) == pytest.approx(len(people), rel=0.05)
