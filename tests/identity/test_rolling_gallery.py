import msgspec
import numpy as np
import pytest

from streamreid import Engine, InputError, Settings, StreamReidError
from streamreid.identity.gallery.anchors import ANCHORS, RECENT
from tests.identity.stage import CAST, Stage, numbers, pictures


def restored(engine, **options):
    copy, saved = Engine(), engine.saved
    copy.saved.restore(saved.site(), map(saved.record, engine.people.identities()), saved.next_identity, **options)
    return copy


def test_unnamed_people_expire_and_their_numbers_are_not_given_again():
    stage = Stage(max_age=30)
    before = numbers(stage.walk(CAST))
    stage.engine.people.rename(before[0], "Kept")
    stage.wait(45)
    assert stage.engine.people.identities() == before[:1]
    after = stage.walk({5: 0, 6: 1})
    assert (after[5].identity, after[5].name) == (before[0], "Kept")
    assert after[6].identity > max(before)


def test_the_person_seen_longest_ago_makes_room():
    stage = Stage(max_identities=4)
    first = numbers(stage.walk(CAST))
    stage.wait(8)
    stage.walk({5: 0, 6: 4, 7: 5})
    assert len(stage.engine.people) == 4
    assert first[0] in stage.engine.people.identities()


def test_people_in_view_are_never_dropped():
    stage = Stage(max_identities=2, max_age=1)
    assert numbers(stage.walk(CAST, 5)) == numbers(stage.walk(CAST, 60))


def test_a_persons_looks_and_stays_are_bounded():
    stage = Stage()
    for track in range(50):
        identity = stage.walk({track: 0, 100: 1}, 6)[track].identity
    stage.wait(8)
    person = stage.engine.people.get(identity)
    assert 1 < person.samples <= ANCHORS + RECENT
    assert 1 < len(person.sightings) <= 32


@pytest.mark.parametrize("bad", [0.0, 1e9, -9e10, 9e10])
def test_bad_timestamps_do_not_expire_the_gallery(bad):
    stage = Stage(max_age=100)
    before = numbers(stage.walk(CAST))
    stage.wait(8)
    for _ in range(20):
        stage.frame({}, timestamp=bad)
        stage.frame({})
    assert numbers(stage.walk({5: 0, 6: 1, 7: 2, 8: 3})) == before


def test_a_jump_that_lasts_is_time_that_has_passed():
    stage = Stage(max_age=100)
    before = numbers(stage.walk(CAST))
    stage.wait(8)
    stage.time += 1000
    assert not set(numbers(stage.walk({5: 0, 6: 1}))) & set(before)


def test_one_cameras_clock_may_jump_while_another_runs_on():
    stage = Stage(max_age=100)
    before = numbers(stage.walk(CAST))
    stage.wait(8)
    for step in range(20):
        stage.frame({})
        stage.frame({}, "yard", timestamp=step / 10 + 1e6 * (step > 5))
    assert stage.engine.people.identities() == before


def test_a_camera_with_a_racing_clock_neither_ends_anothers_tracks_nor_expires_its_people():
    stage = Stage(max_age=100)
    before, nothing = numbers(stage.walk(CAST)), np.zeros((8, 8), np.uint8)
    for step in range(100):
        stage.frame({1: (0, 10 + step)})
        for frame in range(50 * step, 50 * step + 50):
            stage.engine.update("recording", nothing, [], [], frame / 10)
    assert stage.engine.people.identities() == before
    assert stage.kinds().count("ended") <= len(CAST) + 3


def test_idle_time_ends_tracks_and_expires_people():
    stage = Stage(max_age=100)
    stage.walk(CAST)
    stage.engine.idle(10)
    assert (stage.engine.live_tracks(), len(stage.engine.people)) == ([], 4)
    stage.engine.idle(101)
    assert len(stage.engine.people) == 0


@pytest.mark.parametrize("seen_before", [False, True])
def test_someone_enrolled_from_pictures_is_named_in_a_camera(seen_before):
    stage = Stage()
    if seen_before:
        stage.walk({11: 4, 12: 5, 13: 6})
        stage.wait(8)
    identity = stage.engine.people.enroll("Visitor", pictures(stage.engine, 2))
    decisions = stage.walk(CAST)
    assert [each.name for each in decisions.values()] == [None, None, "Visitor", None]
    assert decisions[3].identity == identity


def test_search_by_picture_says_where_and_when():
    stage = Stage()
    wanted = stage.walk(CAST)[2].identity
    best, second, *_ = stage.engine.people.search(pictures(stage.engine, 1))
    assert best.person.identity == wanted
    assert best.confidence > 0.5 > second.confidence
    (sighting,) = best.person.sightings
    assert (sighting.camera, sighting.first, sighting.last) == ("door", pytest.approx(1000.1), stage.time)


def test_a_forgotten_person_leaves_no_vector_and_comes_back_new():
    stage = Stage()
    gone = stage.walk({1: 0})[1].identity
    stage.engine.people.forget(gone)
    assert not stage.engine._site.gallery.table.looks.raw.any()
    assert stage.engine.saved.take_changes() == ({}, [gone])
    assert stage.walk({1: 0})[1].identity > gone


def tones(engine):
    cameras = msgspec.msgpack.decode(engine.saved.site())["cameras"]
    return {each["name"]: np.frombuffer(each["tone"] + each["means"], "<f4") for each in cameras}


def test_a_quiet_site_saves_no_colours():
    stage = Stage()
    for track in range(8):
        stage.walk({track: 0})
        stage.wait(6)
    assert not tones(stage.engine)["door"].any()


def test_forgetting_erases_the_colours_of_a_camera_that_few_others_have_passed():
    stage = Stage()
    gone = stage.walk(CAST | {5: 4, 6: 5})[1].identity
    stage.walk({n: n + 10 for n in range(6)}, camera="yard")
    before = tones(stage.engine)
    stage.engine.people.forget(gone)
    after = tones(stage.engine)
    assert before["door"][:768].any()
    assert not after["door"][:768].any()
    assert np.array_equal(before["yard"], after["yard"])


def test_people_in_one_frame_cannot_be_merged_but_others_can():
    stage = Stage()
    first, second, *_ = numbers(stage.walk(CAST))
    with pytest.raises(InputError, match="so they are two people"):
        stage.engine.people.merge(first, second)
    stage.wait(8)
    newcomer = stage.walk({5: 7})[5].identity
    stage.engine.people.merge(newcomer, first)
    assert stage.walk({5: 7}, 5)[5].identity == first


def test_a_restored_engine_knows_everyone_and_goes_on_counting():
    stage = Stage()
    before = numbers(stage.walk(CAST))
    stage.engine.people.enroll_track("door", 1, "Guest")
    copy = restored(stage.engine, downtime=20)
    assert copy.people.all() == stage.engine.people.all()
    after = Stage(copy).walk({1: 3, 2: 0, 3: 8})
    assert (after[1].identity, after[2].name) == (before[3], "Guest")
    assert after[3].identity >= stage.engine.saved.next_identity
    assert restored(stage.engine, downtime=1e5).people.identities() == before[:1]


def test_records_of_another_extractor_or_damaged_ones_are_refused():
    stage = Stage()
    record = stage.engine.saved.record(stage.walk({1: 0})[1].identity)
    with pytest.raises(StreamReidError, match="made with the extractor 'default'"):
        Engine(Settings(features="colour")).saved.restore(None, [record], 2)
    with pytest.raises(StreamReidError, match="damaged"):
        Engine().saved.restore(None, [record[:-9]], 2)
