import pytest

from streamreid import Engine
from tests.identity.stage import CAST, Stage, numbers


def visit(stage, ids, frames, seconds):
    for step in range(frames):
        stage.time += seconds - 0.1
        decisions = stage.frame({track: (n, 10 + 100 * n + step % 40) for n, track in enumerate(ids)})
    return decisions


def test_updates_ten_seconds_apart_confirm_people_and_know_them_again():
    stage = Stage()
    first = visit(stage, CAST, 8, 10)
    assert {each.status for each in first.values()} == {"confirmed"}
    visit(stage, [], 6, 10)
    again = visit(stage, range(10, 14), 8, 10)
    assert numbers(again) == numbers(first)
    assert {(each.status, each.known) for each in again.values()} == {("confirmed", True)}


def test_a_file_read_fast_is_described_nearly_as_often():
    def crops(seconds):
        stage, wanted = Stage(), []
        describe = stage.engine.describer.describe
        stage.engine.describer.describe = lambda crops, tone: wanted.append(len(crops)) or describe(crops, tone)
        visit(stage, CAST, 100, seconds)
        return sum(wanted)

    assert crops(0.04 / 14) >= 0.8 * crops(0.04)


def test_a_track_id_that_returns_after_silence_does_not_start_confirmed():
    stage = Stage()
    before = stage.walk(CAST)[1]
    stage.time += 600
    assert stage.frame({1: (7, 10)})[1].status != "confirmed"
    assert stage.walk({1: 7})[1].identity != before.identity


def test_a_slow_file_read_fast_is_paced_by_how_far_its_people_move():
    def crops(seconds):
        engine, wanted = Engine(), 0
        for step in range(200):
            box = [[20.0 * step, 0, 20.0 * step + 60, 150]]
            wanted += len(engine.plan("door", None, box, [1], step * seconds).wanted)
            engine.update("door", None, box, [1], step * seconds, embeddings=[[1, 0.01 * (step % 3)]])
        return wanted

    assert crops(0.2 / 20) == pytest.approx(crops(0.2), rel=0.2)
