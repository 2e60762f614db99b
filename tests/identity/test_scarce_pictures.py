import pytest

from streamreid import Engine, InputError
from tests.identity.stage import Stage, picture


def test_every_pictured_box_is_described_and_no_other():
    stage, tracks = Stage(), {1: (0, 10), 2: (1, 200)}
    for _ in range(20):
        decisions = stage.frame(tracks, pictured=[1])
    assert decisions[1].identity is None and decisions[2].identity
    boxes = picture(list(tracks.values()))[1]
    assert stage.engine.plan("door", (640, 200), boxes, [1, 2], stage.time + 0.01, "", [1]).wanted == [1]
    assert stage.engine.plan("door", (640, 200), boxes, [1, 2], stage.time + 9, "", []).wanted == []


def test_a_last_known_place_hides_nobody():
    boxes = [[10, 10, 60, 150], [12, 12, 62, 160]]
    whole, alone = (Engine().plan("door", (640, 200), boxes, [1, 2], 0, "", pictured) for pictured in (None, [0]))
    assert whole.measures["quality"][0] < 0.2
    assert alone.measures["quality"][0] == 1


@pytest.mark.parametrize("pictured", [[1], [-1], [0, 0], ["0"], 0])
def test_wrong_indices_are_refused(pictured):
    with pytest.raises(InputError, match="pictured"):
        Stage().frame({1: (0, 10)}, pictured=pictured)


def test_a_ration_of_crops_goes_to_the_tracks_that_have_had_none():
    stage, boxes = Stage(), picture([(0, 10), (1, 200), (2, 400)])[1]
    stage.frame({1: (0, 10), 2: (1, 200)})
    plans = [
        stage.engine.plan("door", (640, 200), boxes, [1, 2, 3], stage.time + 1, most_crops=n) for n in (None, 1, 0)
    ]
    assert [(plan.wanted, plan.withheld) for plan in plans] == [([0, 1, 2], 0), ([2], 2), ([], 3)]
