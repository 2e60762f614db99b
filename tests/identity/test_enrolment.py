import numpy as np
import pytest

from streamreid import InputError
from streamreid.crops import fit
from tests.identity.stage import CAST, Stage, numbers, picture, pictures


def test_a_second_enrolment_adds_pictures_to_that_person():
    stage = Stage()
    people = stage.engine.people
    first = people.enroll("Ada Lovelace", pictures(stage.engine, 2))
    second = people.enroll("ada  lovelace", pictures(stage.engine, 2))
    assert (first.outcome, second.outcome, second) == ("new", "added", first)
    assert [(person.name, person.samples) for person in people.all()] == [("Ada Lovelace", 2)]
    decision = stage.walk(CAST)[3]
    assert (decision.identity, decision.status) == (first, "confirmed")


def test_enrolment_joins_someone_who_is_surely_in_the_gallery_and_nobody_else():
    stage = Stage()
    seen = numbers(stage.walk(CAST | {5: 4, 6: 5}))
    stage.wait(10)
    shots = [picture([(2, 100)], time)[0][30:170, 100:160] for time in range(6)]
    crops = np.array([fit(shot, stage.engine.describer.size) for shot in shots])
    joined = stage.engine.people.enroll("Ada", stage.engine.describer.describe(crops, stage.engine.people.tone))
    stranger = stage.engine.people.enroll("Grace", pictures(stage.engine, 9))
    assert (joined, joined.outcome) == (seen[2], "joined")
    assert (stranger in seen, stranger.outcome) == (False, "new")
    assert stage.engine.people.get(joined).sightings


def test_enrolment_never_renames_someone_who_has_another_name():
    stage = Stage()
    ada = stage.walk(CAST)[3].identity
    stage.engine.people.rename(ada, "Ada")
    assert stage.engine.people.enroll("Twin", pictures(stage.engine, 2)) != ada
    stage.walk(CAST)
    assert sorted(person.name for person in stage.engine.people.all() if person.name) == ["Ada", "Twin"]


def test_a_track_enrolled_under_a_name_in_use_becomes_that_person():
    stage = Stage()
    ada = stage.engine.people.enroll("Ada", pictures(stage.engine, 9))
    stage.walk(CAST)
    added = stage.engine.people.enroll_track("door", 2, "Ada")
    assert (added, added.outcome) == (ada, "added")
    decision = stage.walk(CAST)[2]
    assert (decision.identity, decision.name, decision.status) == (ada, "Ada", "confirmed")
    with pytest.raises(InputError, match="on another track"):
        stage.engine.people.enroll_track("door", 3, "Ada")
    assert [frame[1] for frame in stage.history.final("door")] == [ada] * 60


def test_many_enrolments_of_one_person_stay_bounded():
    stage = Stage()
    for _ in range(20):
        ada = stage.engine.people.enroll("Ada", pictures(stage.engine, 2))
    assert stage.engine.people.get(ada).samples == 8
    assert np.argmax([each.name == "Ada" for each in stage.walk(CAST).values()]) == 2
