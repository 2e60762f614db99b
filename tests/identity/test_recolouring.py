"""A new camera's colour correction moves far at first. That must not part anyone from their earlier self."""

import numpy as np
import pytest

from streamreid import Engine
from streamreid.synthetic.crossing import FPS, PASS, scene
from tests.identity.stage import Stage


@pytest.mark.parametrize("seed", range(3))
def test_the_regulars_of_a_new_site_keep_their_numbers_and_an_early_name(seed):
    engine, rng, last_seen, ada = Engine(), np.random.default_rng(seed), {}, None
    for number in range(16 * PASS):
        crossing = number // PASS
        for place, camera in enumerate(["door", "hall"]):
            first = 4 * seed + 2 * place + 1
            people = first + 100 * (crossing % 2), first + 1 + 100 * (crossing // 2 % 2)
            image, tracks = scene(number, people)
            boxes = [[x + rng.integers(-1, 2), y + rng.integers(-1, 2), x + w, y + h] for _, x, y, w, h in tracks]
            decisions = engine.update(camera, image, boxes, [track[0] for track in tracks], number / FPS)
            if number % PASS == PASS - 1:
                last_seen |= dict(zip(people, decisions, strict=True))
                if ada is None:
                    engine.people.rename(decisions[0].identity, "Ada")
                    ada = people[0]
    assert engine.people.tone.tolist() != Engine().people.tone.tolist()
    assert len(engine.people) == len({decision.identity for decision in last_seen.values()}) == 8
    assert [person for person, decision in last_seen.items() if decision.name == "Ada"] == [ada]


def test_two_people_teach_a_camera_no_correction():
    stage = Stage()
    stage.walk({1: 0, 2: 1}, 100)
    assert stage.engine.people.tone.tolist() == Engine().people.tone.tolist()


def test_crops_are_kept_only_until_the_correction_has_settled_or_their_person_is_forgotten():
    stage = Stage()

    def kept():
        return sum(bool(stay and stay.sample) for stay in stage.engine._site.gallery.table.stays)

    decisions = stage.walk({1: 0, 2: 1})
    assert kept() == 2
    stage.engine.people.forget(decisions[1].identity)
    assert kept() == 1
    for lap in range(1, 7):
        stage.walk({10 * lap + person: person for person in range(5)}, 40)
        stage.wait(6)
    assert kept() == 0
