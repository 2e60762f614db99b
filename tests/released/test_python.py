"""The Python that version 0.1.0 documented."""

import inspect
import re
from importlib import import_module

import cv2
import numpy as np
import pytest

from streamreid import Client, Engine, InputError, Settings, StreamReidError, adapters
from streamreid.service.subscriber import Notice, Subscriber
from tests.released.support import DECISION, FRAMES, PATIENT, STAGES, blocks, has, run_example


@pytest.mark.parametrize(
    "path",
    [
        *(f"streamreid.tracks:{name}" for name in ("Format", "ReadOptions", "Record", "Row", "Tracker", "Tracks")),
        "streamreid.features.extractor:Extractor",
        "streamreid.inputs.video:Video",
    ],
)
def test_the_protocols_for_plugins_are_where_they_were(path):
    module, name = path.split(":")
    assert inspect.isclass(getattr(import_module(module), name))


@pytest.mark.parametrize("name", ["ultralytics", "supervision", "boxmot", "norfair", "deep_sort"])
def test_each_adapter_takes_a_person_class(name):
    assert "person_class" in inspect.signature(getattr(adapters, name)).parameters


def test_the_readmes_loop(service, walk, capsys):
    run_example("README", address=service.address, my_tracker=lambda: walk)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 2 * FRAMES
    assert re.fullmatch(r"2 \d+ (tentative|confirmed) [01]\.\d+", lines[-1])


def test_the_client(service, walk):
    names = dict(zip(("frame", "boxes", "track_ids"), walk[0], strict=True))
    decisions = run_example("service", address=service.address, **names)["decisions"]
    assert [(each.track_id, each.stale) for each in decisions] == [(1, False), (2, False)]
    assert inspect.signature(Client).parameters["address"].default == "tcp://127.0.0.1:5555"
    with Client(service.address, key=None, timeout=PATIENT) as client:
        client.wait_ready(PATIENT)
        assert has(client.update("hall", *walk[0], timestamp=0.0, run="first")[0], DECISION)
        assert has(client.timing, STAGES)
        assert client.stats().frames >= 2
        with pytest.raises(InputError):
            client.update("hall", *walk[0][:2], [1, 1])


def test_a_client_with_no_service(tmp_path, walk, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Client("ipc://absent") as client:
        assert [each.stale for each in client.update("door", *walk[0])] == [True, True]
        with pytest.raises(StreamReidError):
            client.wait_ready(0.05)


def test_managing_people_through_the_client(service, walk, crops):
    with Client(service.address, timeout=PATIENT) as client:
        ada = client.enroll("Ada", [crops[0], cv2.cvtColor(crops[0], cv2.COLOR_BGR2GRAY)])
        for number, frame in enumerate(walk):
            client.update("door", *frame, timestamp=number / 10)
        bob = client.enroll_track("door", 2, "Bob")
        assert isinstance(ada, int) and isinstance(bob, int)
        assert has(client.person(bob).sightings[0], "camera first last")
        (best,) = client.search([crops[1]], 1)
        assert (best.person.name, 0 <= best.confidence <= 1) == ("Bob", True)
        client.rename(bob, None)
        assert client.person(bob).name is None
        twin = client.enroll("Twin", [crops[0][::-1]])
        client.merge(twin, ada)
        client.forget(bob)
        assert {person.identity for person in client.people()} & {ada, bob, twin} == {ada}


def test_the_subscriber(service, walk):
    class Enough(Exception):
        pass

    printed = []

    def show(*values):
        printed.append(values)
        if len(printed) > 1:
            raise Enough
        client.update("door", *walk[0])

    with Client(service.address, timeout=PATIENT) as client, pytest.raises(Enough):
        run_example("service", 1, service.address, print=show)
    (tracks,), (seq, kind, decision) = printed
    assert (list(tracks), seq > 0, kind, decision.track_id) == ([], True, "decided", 1)
    with Subscriber(service.address) as events:
        snapshot = events.receive(PATIENT)
        assert not isinstance(snapshot, Notice)
        assert (len(snapshot.tracks), events.gaps) == (2, 0)


def test_supervisions_annotators(service, walk, folder):
    sv = pytest.importorskip("supervision")
    pytest.importorskip("trackers")
    found = (sv.Detections(boxes * 1.0, confidence=np.full(2, 0.9), class_id=np.zeros(2, int)) for _, boxes, _ in walk)
    names = run_example("trackers", 1, service.address, my_detector=lambda frame: next(found))
    people = names["people"]
    assert people["person"].tolist() == [str(each.identity) for each in names["decisions"]]
    assert len(set(people.tracker_id)) == len(people["track_id"]) == 2


def test_the_engine_and_its_history(walk):
    names = run_example("python", **dict(zip(("frame", "boxes", "track_ids"), walk[0], strict=True)), seconds=0.0)
    assert has(names["decisions"][0], DECISION)
    (identities,) = run_example("python", 1, **names)["identities"]
    assert list(identities) == [decision.identity for decision in names["decisions"]]


def test_a_network(folder, walk):
    from tests.identity.test_model import network

    network(folder / "osnet_x0_25.onnx")
    engine = run_example("python", 2, Engine=Engine)["engine"]
    assert engine.update("door", *walk[0], 0.0)[0].identity == 1


def test_the_engines_other_calls(walk, crops):
    engine = Engine(Settings(max_age=600, false_match_rate=0.05, max_identities=10000, features="default"))
    for number, (image, boxes, track_ids) in enumerate(walk):
        first, second = engine.update("door", image, boxes, track_ids, number / 10, run="first")
    engine.update("hall", image, [[np.nan] * 4], ["text"], 3.0)
    assert sum(engine.skipped.values()) == 1
    assert [has(track, "camera run decision in_view") for track in engine.live_tracks()] == [True] * 3
    assert engine.people.enroll_track("door", 1, "Ada") == first.identity
    engine.end_camera("door")

    samples = engine.describer.describe(cv2.resize(crops[1], engine.describer.size)[None], engine.people.tone)
    assert engine.people.search(samples)[0].person.identity == second.identity
    engine.people.forget(second.identity)
    bob = engine.people.enroll("Bob", samples)
    engine.people.rename(bob, "Rob")
    assert engine.people.get(bob).name == "Rob"
    engine.people.merge(bob, first.identity)
    engine.idle(601)
    assert [person.identity for person in engine.people.all()] == [first.identity]
    assert {event.kind for event in engine.take_events()} >= {"decided", "ended", "named", "forgotten", "merged"}

    restored = Engine()
    restored.saved.restore(engine.saved.site(), [engine.saved.record(first.identity)], engine.saved.next_identity)
    assert restored.people.get(first.identity).name == "Ada"


def test_the_steps_of_update(walk, crops):
    engine, (image, boxes, track_ids) = Engine(), walk[0]
    plan = engine.plan("door", (320, 240), boxes, track_ids, 0.0)
    wanted = np.array([cv2.resize(crops[index], engine.describer.size) for index in plan.wanted])
    engine.match(plan, engine.describer.describe(wanted, plan.tone))
    decisions = engine.decide(plan, keep_up=False)
    engine.keep_up(plan)
    assert [each.identity for each in decisions] == [
        each.identity for each in Engine().update("door", image, boxes, track_ids, 0.0)
    ]


def test_a_trackers_own_embeddings(walk):
    decisions = Engine().update("door", None, *walk[0][1:], 0.0, embeddings=np.eye(2, 16))
    assert [decision.identity for decision in decisions] == [1, 2]


def test_surf():
    gray = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (128, 128), np.uint8), None, 1.5)
    names = run_example("local-features", gray=gray)
    count = len(names["keypoints"])
    assert (names["keypoints"].shape, names["descriptors"].shape) == ((count, 6), (count, 64))
    assert len(names["surf"](gray, limit=3)[0]) == 3 < count


def test_the_demos_scene():
    printed, code = [], blocks("python", "console")[0]
    exec(code.replace("seconds=30", "seconds=2"), {"print": lambda *values: printed.append(values)})
    assert all(len(people) == len(identities) for people, identities in printed)
    assert any(any(identities) for _, identities in printed)
