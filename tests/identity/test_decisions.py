from itertools import count

import cv2
import numpy as np
import pytest

from streamreid import Engine, InputError
from streamreid.settings import Apart
from streamreid.synthetic.cards import line_up
from streamreid.synthetic.scene import Scene
from tests.identity.stage import CAST, Stage, numbers


def grey(frame):
    return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)


@pytest.mark.parametrize("person", range(4))
def test_the_first_person_of_an_empty_gallery_is_known_on_return_and_the_second_is_new(person):
    stage = Stage()
    first = stage.walk({1: person})[1]
    stage.wait(20)
    again = stage.walk({2: person})[2]
    stage.wait(20)
    other = stage.walk({3: person + 1})[3]
    assert (first.status, first.known) == ("confirmed", False)
    assert (again.identity, again.known) == (first.identity, True)
    assert other.identity != first.identity
    assert not other.known


def test_a_decision_starts_tentative_and_is_confirmed():
    stage = Stage()
    assert stage.frame({1: (0, 50)})[1].status == "tentative"
    assert stage.walk({1: 0})[1].status == "confirmed"
    assert [event.decision.status for event in stage.events] == ["tentative", "confirmed"]


def test_people_keep_their_numbers_in_a_camera_of_another_colour():
    stage = Stage()
    before = stage.walk(CAST)
    stage.wait(10)
    after = stage.walk({9: 3, 8: 2, 7: 1, 6: 0}, camera="yard", alter=lambda f: (f * [0.9, 0.7, 0.5]).astype(np.uint8))
    assert numbers(after) == numbers(before)[::-1]


def test_twins_in_one_frame_get_two_numbers():
    stage = Stage()
    stage.walk({1: 0, 2: 1})
    stage.wait(10)
    assert len(set(numbers(stage.walk({3: 0, 4: 0})))) == 2


def test_it_does_not_choose_between_two_known_twins():
    stage = Stage()
    stage.walk({1: 0, 2: 0, 3: 1, 4: 2})
    stage.wait(20)
    decision = stage.walk({5: 0})[5]
    assert decision.status != "confirmed"
    assert decision.confidence < 0.9


def test_a_swap_inside_two_tracks_is_split_and_revised():
    stage = Stage()
    first, second, *_ = numbers(stage.walk(CAST))
    for step in range(60):
        left, right = (0, 1) if step < 20 else (1, 0)
        gap = min(abs(step - 20) * 8, 100)
        last = stage.frame({1: (left, 200 - gap), 2: (right, 200 + gap)})
    assert numbers(last) == [second, first]
    assert stage.kinds().count("split") >= 2
    final = stage.history.final("door")
    assert final[35] == [first, second]
    assert all(frame == [second, first] for frame in final[55:])


def test_a_revised_newcomer_is_merged_and_the_merge_published():
    stage = Stage()
    known = stage.walk(CAST)[1].identity
    stage.wait(20)
    provisional = stage.frame({5: (9, 20)})[5].identity  # a first crop that shows someone else
    assert provisional != known
    assert stage.walk({5: 0})[5].identity == known
    assert (provisional, known) in [
        (event.previous, event.identity) for event in stage.events if event.kind == "merged"
    ]
    assert stage.history.final("door")[-31] == [known]


def test_a_track_id_that_is_reused_for_someone_else_gets_another_number():
    stage = Stage()
    before = stage.walk(CAST)
    after = stage.walk({1: 1, 2: 7}, run="restarted")
    assert after[1].identity == before[2].identity
    assert after[2].identity not in numbers(before)


@pytest.mark.parametrize(("wait", "same"), [(0, False), (5, False), (40, True)])
def test_cameras_that_are_apart_share_a_person_only_after_the_walk(wait, same):
    stage = Stage(apart=(Apart(("door", "yard"), 30.0),))
    before = stage.walk(CAST)
    stage.wait(wait)
    after = stage.walk(CAST, camera="yard")
    assert [one == other for one, other in zip(numbers(before), numbers(after), strict=True)] == [same] * 4


def test_overlapping_cameras_show_one_person_at_once():
    stage = Stage()
    for step in range(30):
        tracks = {track: (person, 100 * track + step) for track, person in CAST.items()}
        door, yard = stage.frame(tracks), stage.frame(tracks, "yard")
    assert numbers(door) == numbers(yard)


def test_a_grey_night_does_not_spoil_the_colour_gallery():
    stage = Stage()
    before = stage.walk(CAST)
    for night in range(1, 6):
        stage.wait(8)
        stage.walk({10 * night + n: (n + night) % 6 for n in range(4)}, alter=grey)
    stage.wait(8)
    assert numbers(stage.walk({101: 0, 102: 1, 103: 2, 104: 3})) == numbers(before)


def test_a_track_keeps_its_number_as_its_camera_turns_grey():
    stage = Stage()
    assert numbers(stage.walk(CAST)) == numbers(stage.walk(CAST, 60, alter=grey))


def test_a_tentative_track_is_still_weighed_after_a_grey_spell():
    stage = Stage()
    stage.walk({1: 0, 2: 0, 3: 1, 4: 2})  # twins, so that the one who returns stays tentative
    stage.wait(20)
    assert stage.walk({5: 0})[5].status == "tentative"
    stage.walk({5: 0}, alter=grey)
    confidences = {stage.walk({5: 0}, 10)[5].confidence for _ in range(8)}
    assert len(confidences) > 3


def test_settled_tracks_are_described_far_less_than_new_ones():
    engine, wanted = Engine(), []
    describe = engine.describer.describe
    engine.describer.describe = lambda crops, tone: wanted.append(len(crops)) or describe(crops, tone)
    stage = Stage(engine)
    stage.walk(CAST, 20)
    early = sum(wanted)
    stage.walk(CAST, 200)
    wanted.clear()
    stage.walk(CAST, 20)
    assert sum(wanted) < early / 2


def test_the_same_input_gives_the_same_decisions():
    shots = list(Scene().shots(12))
    runs = [
        [engine.update(s.camera, s.image, s.boxes, s.track_ids, s.timestamp) for s in shots]
        for engine in (Engine(), Engine())
    ]
    assert runs[0] == runs[1]
    assert any(runs[0])


def test_embeddings_stand_in_for_pixels():
    rng, engine = np.random.default_rng(0), Engine()
    people = rng.standard_normal((4, 2048))
    boxes = [[100 * n, 0, 100 * n + 40, 100] for n in range(4)]

    def walk(start, order):
        for step in range(30):
            embeddings = people[order] + 0.5 * rng.standard_normal(people.shape)
            decisions = engine.update(
                "door", None, boxes, range(start, start + 4), start + step / 10, embeddings=embeddings
            )
        return [decision.identity for decision in decisions]

    assert walk(0, [0, 1, 2, 3]) == walk(30, [3, 2, 1, 0])[::-1]
    with pytest.raises(InputError, match=r"embeddings of 2048 values.*embeddings of 128 values"):
        engine.update("door", None, boxes, range(4), 40, embeddings=people[:, :128])
    with pytest.raises(InputError, match="built on 'embeddings"):
        Stage(engine).frame({1: (0, 10)})


def test_someone_who_is_like_nobody_before_still_resembles_themselves():
    """Pictures without noise make a newcomer lie very far from the site's centre, which discounts their look."""
    engine, tracks, clock = Engine(), count(), count()

    def walk(*people):
        (frame, boxes), ids = line_up(list(people)), [next(tracks) for _ in people]
        for _ in range(40):
            decisions = engine.update("door", frame, boxes, ids, next(clock) / 10)
        for _ in range(140):
            engine.update("door", frame, [], [], next(clock) / 10)
        return decisions[0].identity

    for first in 3 * (1, 4, 7):
        walk(first, first + 1, first + 2)
    given = [{walk(person), walk(person)} for person in range(101, 106)]
    assert sum(map(len, given)) == len(set().union(*given)) == 5
