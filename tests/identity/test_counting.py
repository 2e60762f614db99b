"""What made the engine count too many people, or too few."""

import numpy as np
import pytest

from streamreid import Engine
from streamreid.identity import assignment, hindsight
from streamreid.identity.evidence.judge import Answer
from streamreid.identity.tuning import Tuning
from streamreid.synthetic.crowd import changing_line_up
from tests.identity.stage import CAST, Stage

SIZE = 640, 360
FRAME = np.random.default_rng(0).integers(0, 256, (360, 640, 3), np.uint8)
WHOLE, HEAD = [20, 20, 80, 170], [300, 20, 360, 95]


def qualities(engine, boxes, time):
    return engine.plan("door", SIZE, boxes, range(len(boxes)), time).measures["quality"].tolist()


def test_a_head_above_a_partition_counts_for_less():
    engine = Engine()
    for time in range(10):
        engine.update("door", FRAME, [WHOLE], [0], time)
    assert qualities(engine, [WHOLE, HEAD], 10) == pytest.approx([1, Tuning.widest / 0.8])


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


@pytest.mark.parametrize(("frames", "counted"), [(15, False), (25, True)])
def test_a_poorly_seen_stay_keeps_its_number_if_it_was_followed_for_a_while(frames, counted):
    stage = Stage()
    known = stage.walk(CAST)[1].identity
    stage.wait(10)
    for step in range(frames):
        number = stage.frame({9: (7, 10 + step)}, pictured=[0] * (step < 3))[9].identity
    stage.wait(10)
    site = stage.engine._site
    (stay,), perhaps = site.gallery.roster[number].stays, [Answer(site.gallery.roster[known], -1.0, False, -1.0)]
    groups = hindsight.review(stay, perhaps, site.gallery.table, site.judge, site.clock.now, 100.0, site.tuning)
    assert next(group for group in groups if stay in group.stays).judged is counted


def test_a_dispute_is_reviewed_again_only_as_its_evidence_grows(monkeypatch):
    def reviews(tuning):
        stage, asked = Stage(Engine(tuning=tuning)), []
        stage.walk(CAST)
        stage.wait(10)
        rival = stage.engine._site.gallery.roster[1]
        monkeypatch.setattr(assignment, "rival_of", lambda *_: rival)
        stage.engine._site.agenda.add = lambda stay: asked.append(stay.live)
        stage.walk({9: 7}, 60)
        return sum(asked)

    assert 2 <= reviews(Tuning()) < 0.7 * reviews(Tuning(dispute_growth=0.0))


def test_a_large_gallery_does_not_expect_everyone_to_be_in_it():
    def eagerness(people, share):
        site = Engine()._site
        for _ in range(people):
            site.gallery.found()
        site.statistics.share = share
        return site.judge.eagerness

    assert eagerness(1000, 0.02) == eagerness(0, 0.02)
    assert eagerness(10_000, 0.0001) == eagerness(0, 0.0001)
    assert eagerness(10_000, 0.002) < eagerness(0, 0.002) / 3
