import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from streamreid import Client, Engine, InputError, StreamReidError
from streamreid.service.process import ServiceProcess
from streamreid.service.subscriber import Subscriber
from streamreid.synthetic.cards import line_up
from streamreid.synthetic.crowd import changing_line_up
from tests.service.support import PATIENT, eventually, walk


@pytest.mark.parametrize("workers", [0, 2])
def test_same_decisions_and_events_as_the_engine(serve, workers):
    server, engine = serve(workers=workers), Engine()
    crowds = {
        camera: changing_line_up(seed, size=4, stay=30, regulars=5) for seed, camera in enumerate(["door", "hall"])
    }
    known = 0
    with Client(server.address, timeout=PATIENT) as client, Subscriber(server.address) as subscriber:
        assert subscriber.receive(PATIENT).tracks == []
        for index in range(250):
            for camera, crowd in crowds.items():
                arguments = camera, *crowd.shoot(), index / 10
                expected = engine.update(*arguments, run="r")
                assert client.update(*arguments, run="r") == expected
                known += sum(decision.known for decision in expected)
        events = engine.take_events()
        assert [subscriber.receive(PATIENT).event for _ in events] == events
    assert known and events


def test_embeddings_give_the_engines_decisions(client):
    engine, random = Engine(), np.random.default_rng(0)
    looks, boxes = random.normal(size=(3, 64)), line_up([1, 2, 3])[1]
    for index in range(120):
        ids = [f"t{index // 40}-{slot}" for slot in range(3)]
        given = {"timestamp": index / 10, "run": "r", "embeddings": looks + random.normal(size=looks.shape) / 5}
        decisions = client.update("door", None, boxes, ids, **given)
        assert decisions == engine.update("door", None, boxes, ids, **given)
    assert len({decision.identity for decision in decisions} - {None}) == 3
    assert client.update("door", None, [], [], embeddings=[]) == []


def test_pixels_travel_only_when_wanted_and_stages_are_timed(client):
    frame, boxes = line_up([1, 2])
    timings = []
    for index in range(100):
        client.update("door", frame, boxes, [1, 2], timestamp=index / 25)
        timings.append(client.timing)
    assert 0 < sum(timing.crops for timing in timings) == client.stats().crops < 100
    assert all((timing.crop > 0) == (timing.features > 0) == (timing.crops > 0) for timing in timings)
    assert all(timing.total > timing.fusion > 0 for timing in timings)


def test_odd_but_usable_input(client):
    frame, boxes = line_up([1])
    odd = [[np.nan] * 4, [5, 5, 5, 5], [9000, 9000, 9100, 9200], [-20, -20, 40, 120]]
    pictures = [frame[:, :, 0], np.dstack([frame, frame[:, :, :1]]), np.asfortranarray(frame), frame[:, ::-1]]
    for index, picture in enumerate(pictures):
        decisions = client.update(f"c{index}", picture, [*boxes, *odd], np.arange(5.0), timestamp=np.float32(1))
        assert [(decision.track_id, decision.stale) for decision in decisions] == [(n, False) for n in range(5)]
    assert client.update("door", frame, [], []) == []
    assert set(client.stats().skipped) == {"not finite", "empty", "outside the frame"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"frame": np.zeros((0, 0, 3), np.uint8)}, "empty"),
        ({"frame": None}, "embeddings"),
        ({"track_ids": [7, 7]}, "more than one box"),
        ({"track_ids": [7]}, "2 boxes but 1"),
        ({"timestamp": float("nan")}, "timestamp"),
        ({"timestamp": "noon"}, "timestamp"),
        ({"boxes": [[0.1, 0.1, 0.4, 0.9], [0.5, 0.1, 0.8, 0.9]]}, "fractions"),
        ({"boxes": [[50, 16, 40, 128], [96, 16, 40, 128]]}, "x, y, width, height"),
        ({"camera": ""}, "camera"),
        ({"camera": 3}, "camera"),
        ({"camera": "\udc80"}, "cannot send"),
        ({"run": 5}, "run"),
        ({"embeddings": np.full((2, 8), np.nan)}, "NaN"),
    ],
)
def test_bad_input_names_its_cause_and_loses_nothing(client, change, cause):
    before = walk(client, [1, 2])
    frame, boxes = line_up([1, 2])
    good = {"camera": "door", "frame": frame, "boxes": boxes, "track_ids": [1, 2], "timestamp": 4.0}
    with pytest.raises(InputError, match=cause):
        client.update(**good | change)
    assert [d.identity for d in client.update(**good)] == [d.identity for d in before]
    assert [camera.camera for camera in client.stats().cameras] == ["door"]


def test_a_lone_person_given_by_width_and_height_is_refused(client):
    frame, _ = line_up([1, 2])
    with pytest.raises(InputError, match="x, y, width, height"):
        for index in range(10):
            client.update("door", frame, [[80, 16, 48, 128]], [1], index / 10)


def test_each_client_is_a_new_tracker_run(server):
    with Client(server.address, timeout=PATIENT) as first, Client(server.address, timeout=PATIENT) as second:
        (one,), (other,) = walk(first, [1]), walk(second, [2], start=4)
    assert one.track_id == other.track_id
    assert len({one.identity, other.identity, None}) == 3


def test_last_known_decisions_through_a_freeze_and_a_restart(tmp_path, caplog):
    frame, boxes = line_up([1, 2])
    with ServiceProcess(tmp_path) as service, Client(service.address, timeout=PATIENT) as client:
        (before,) = walk(client, [1], start=time.time() - 4)
        client.rename(before.identity, "Ada")
        client.timeout = 0.2

        def update():
            return client.update("door", frame, boxes, [1, 2])

        service.process.send_signal(signal.SIGSTOP)
        os.waitpid(service.process.pid, os.WUNTRACED)  # the signal takes effect some time after it is sent
        last, unseen = update()
        assert (last.identity, last.stale, unseen.identity, unseen.stale) == (before.identity, True, None, True)
        assert client.timing is None
        service.process.send_signal(signal.SIGCONT)
        eventually(lambda: not update()[0].stale)

        service.stop(signal.SIGKILL)
        caplog.clear()
        assert all(update()[0].stale for _ in range(100))
        assert caplog.text.count("no answer from") <= 1
        service.start()
        eventually(lambda: (d := update()[0]).name == "Ada" and d.identity == before.identity and not d.stale)


def test_no_service(serve):
    server = serve()
    server.stop()
    with Client(server.address) as client:
        assert [d.stale for d in client.update("door", *line_up([1]), [1])] == [True]
        with pytest.raises(StreamReidError, match="streamreid serve"):
            client.wait_ready(0.1)
    with pytest.raises(StreamReidError, match="closed"):
        client.stats()


@pytest.mark.parametrize("address", ["", "5555", "http://127.0.0.1:80", "tcp://127.0.0.1", "tcp://127.0.0.1:70000"])
def test_bad_address(address):
    with pytest.raises(InputError, match="not an address"):
        Client(address)


def test_the_client_is_light():
    code = "import sys, streamreid.service.subscriber; from streamreid import Client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "faiss", "prometheus_client"} & set(loaded)
