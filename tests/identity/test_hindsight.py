import numpy as np

from streamreid import Decision, Engine, Event
from streamreid.identity.history import History
from tests.identity.stage import CAST, Stage, numbers


def test_a_stay_that_has_ended_is_taken_from_someone_who_proves_to_be_another():
    """Two look-alikes take turns, until they are seen together."""
    rng, engine, history, events = np.random.default_rng(0), Engine(), History(), []
    looks = rng.standard_normal((12, 128))
    looks[1] = looks[0] + 0.45 * rng.standard_normal(128)
    visits = [[n] for n in range(2, 12)] + [[0], [1], [0, 1], [0, 1], [0], [1]]
    live = []
    for visit, people in enumerate(visits):
        for step in range(200):
            here, seconds = people * (step < 30), 20 * visit + step / 10
            boxes, ids = [(200 * n, 0, 200 * n + 40, 100) for n in here], [100 * visit + n for n in here]
            embeddings = looks[here] + 0.5 * rng.standard_normal((len(here), 128))
            decisions = engine.update("door", None, boxes, ids, seconds, embeddings=embeddings)
            live += [numbers(dict(enumerate(decisions)))] * (step == 29)
            history.record("door", seconds, decisions)
            history.apply(taken := engine.take_events())
            events += taken
    final = history.final("door")[29::200]
    assert live[10] == live[11]
    assert final[10] + final[11] == final[12] == final[13]
    assert final[10] != final[11]
    assert final[2:10] == live[2:10]
    (revision,) = [event for event in events if event.kind == "revised"]
    assert revision.until - revision.since > 2.8


def test_a_glimpse_gets_no_number_of_its_own():
    stage = Stage()
    before = numbers(stage.walk(CAST))
    for step in range(3):
        tracks = {track: (person, 10 + 100 * n) for n, (track, person) in enumerate(CAST.items())}
        behind = stage.frame({9: (7, 12 + step)} | tracks)[9]
        assert behind.status == "undecided"
    stage.wait(10)
    assert stage.engine.people.identities() == before


def test_a_scrap_gives_its_number_back():
    stage = Stage()
    before = numbers(stage.walk(CAST, 100))
    assert stage.frame({9: (7, 586)})[9].identity > max(before)
    stage.wait(10)
    assert stage.engine.people.identities() == before
    assert stage.history.final("door")[100] == [None]


def test_history_tells_apart_frames_of_one_timestamp():
    history = History()
    for timestamp in (5.0, 5.0, 5.0, 2.0, 5.0):
        history.record("door", timestamp, [Decision(1, 7)])
    history.apply([Event("revised", 5.0, 8, 7, None, "door", "", Decision(1, 8), 5.0, None, 2.0, (2, 3))])
    assert history.final("door") == [[7], [7], [8], [8], [7]]


def test_a_merge_of_people_who_were_side_by_side_long_ago_leaves_one_box_each_frame():
    stage = Stage()
    second = stage.walk({1: 0, 2: 1})[2].identity
    for track in range(3, 45):
        stage.wait(6)
        stage.walk({track: 0}, 8)
    first = stage.history.final("door")[10][0]
    stage.engine.people.merge(second, first)
    stage.wait(1)
    assert sorted(stage.history.final("door")[10], key=bool) == [None, first]
