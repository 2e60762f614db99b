import queue
import threading
import time
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager

import pytest

from streamreid import Client, Engine
from streamreid.features.describer import Describer
from streamreid.service import budget, lanes, rationing
from streamreid.synthetic.crowd import changing_line_up
from tests.service.support import PATIENT, blank_crops, eventually, frame_message, raw, walk


class HeldPool:
    """Describes nothing until the test says so."""

    def __init__(self):
        self.jobs = queue.SimpleQueue()

    def submit(self, crops, tone):
        self.jobs.put((future := Future(), Describer().describe(crops, tone)))
        return future


@contextmanager
def stalled(server):
    entered, release = threading.Event(), threading.Event()
    server._loop.post(lambda: (entered.set(), release.wait(PATIENT)))
    assert entered.wait(PATIENT)
    yield
    release.set()


def empty_frame(camera, number):
    return frame_message(camera, id=number, timestamp=number / 25, boxes=[], track_ids=[])


def test_a_backlog_is_shed_oldest_first_answered_and_counted(server):
    with ExitStack() as stack:
        peers = {camera: stack.enter_context(raw(server.address)) for camera in "abc"}
        with stalled(server):
            for camera, peer in peers.items():
                for number in range(200):
                    peer.send(**empty_frame(camera, number))
        replies = {camera: [peer.receive() for _ in range(200)] for camera, peer in peers.items()}
    for camera in server.local.stats().cameras:
        kinds = {reply["id"]: reply["type"] for reply in replies[camera.camera]}
        assert len(kinds) == 200 and kinds[199] == "decisions"
        assert list(kinds.values()).count("shed") == camera.shed_frames == 200 - camera.frames > 0


def test_a_flooding_camera_that_never_reads_starves_nobody(server, client):
    done = threading.Event()

    def flood():
        with raw(server.address) as peer:
            while not done.is_set():
                peer.send(**frame_message("flood"))

    thread = threading.Thread(target=flood)
    thread.start()
    try:
        eventually(lambda: client.stats().shed_frames > 2_000)
        assert walk(client, [1])[0].status == "confirmed"
    finally:
        done.set()
        thread.join()
    door = next(camera for camera in client.stats().cameras if camera.camera == "door")
    assert (door.frames, door.shed_frames, door.shed_crops) == (40, 0, 0)


def test_crops_that_never_come_hold_up_nobody(server, client):
    with raw(server.address) as peer:
        want = peer.ask(**frame_message(timeout=1.0))
        assert walk(client, [3])[0].status == "confirmed"
        eventually(lambda: client.stats().shed_crops == len(want["regions"]))
        assert peer.ask(**blank_crops(want))["type"] == "shed"


def test_a_slow_pool_sheds_new_frames_at_once_and_still_decides(serve):
    server = serve(pool=(pool := HeldPool()))
    with raw(server.address) as peer:
        peer.send(**blank_crops(peer.ask(**frame_message())))
        future, samples = pool.jobs.get(timeout=PATIENT)
        assert peer.ask(**frame_message(id=2, timestamp=0.1))["type"] == "shed"
        assert peer.ask(**empty_frame("other", 3))["type"] == "decisions"
        future.set_result(samples)
        assert peer.receive()["id"] == 1
    assert (server.local.stats().crops, server.local.stats().shed_crops) == (2, 0)


def test_a_lost_or_absent_worker_costs_only_its_crops(serve):
    server = serve(pool=(pool := HeldPool()))
    with raw(server.address) as peer:
        peer.send(**blank_crops(peer.ask(**frame_message())))
        pool.jobs.get(timeout=PATIENT)[0].set_exception(OSError("lost"))
        assert len(peer.receive()["decisions"]) == 2
        assert len(peer.ask(**blank_crops(peer.ask(**frame_message(timestamp=1.0, timeout=1.0))))["decisions"]) == 2
    assert server.local.stats().shed_crops == 4


def test_a_pool_with_a_queue_costs_other_cameras_their_crops_and_not_their_frames(serve, monkeypatch):
    monkeypatch.setattr(rationing, "_BACKLOG", 0.0)
    server = serve(pool=(pool := HeldPool()))
    with raw(server.address) as peer:
        peer.send(**blank_crops(peer.ask(**frame_message("first")), "first"))
        future, samples = pool.jobs.get(timeout=PATIENT)
        for number in range(5):
            assert len(peer.ask(**frame_message(timestamp=number / 25))["decisions"]) == 2
        assert (server.local.stats().shed_frames, server.local.stats().shed_crops) == (0, 10)
        future.set_running_or_notify_cancel()  # so another worker may be idle
        assert peer.ask(**frame_message(timestamp=0.2))["type"] == "want"
        future.set_result(samples)
        assert peer.receive()["camera"] == "first"


def test_changes_while_a_frame_waits_for_its_crops(server, client):
    (first,), (second,) = walk(client, [1], camera="raw"), walk(client, [2], camera="other")
    with raw(server.address) as peer, Client(server.address) as other:
        for number, change in enumerate(
            [lambda: other.merge(first.identity, second.identity), lambda: other.forget(second.identity)]
        ):
            want = peer.ask(**frame_message(timestamp=5.0 + number, track_ids=[f"a{number}", f"b{number}"]))
            change()
            assert len(peer.ask(**blank_crops(want))["decisions"]) == 2
        want = peer.ask(**frame_message(timestamp=8.0))
        other.end_camera("raw")
        assert peer.ask(**blank_crops(want))["type"] == "shed"
        assert all(track.camera != "raw" for track in other.snapshot().tracks)


def test_no_more_crops_are_fetched_than_can_be_described(server, monkeypatch):
    monkeypatch.setattr(rationing, "_IN_FLIGHT", 1e-6)
    monkeypatch.setattr(rationing, "_ROUND_TRIP", PATIENT)
    with raw(server.address) as peer:
        wants = [peer.ask(**frame_message(camera)) for camera in "abcd"]
        peer.send(**frame_message("e", id=2))
        assert not peer.socket.poll(200)
        assert peer.ask(**blank_crops(wants[0], "a"))["type"] == "decisions"
        assert peer.receive()["id"] == 2
        peer.send(**frame_message("f", id=3))
        monkeypatch.setattr(rationing, "_ROUND_TRIP", 0.02)
        assert peer.receive()["id"] == 3


def test_frames_that_wait_for_their_turn_are_decided_with_fewer_crops(server, client, monkeypatch):
    server._loop._frames._ration.budget = budget.TimeBudget(0.0)
    walk(client, [1])
    with raw(server.address) as peer:
        assert peer.ask(**frame_message("prompt"))["type"] == "want"
        monkeypatch.setattr(lanes, "_BEHIND", -1.0)
        monkeypatch.setattr(lanes, "_QUEUE", 0)
        assert len(peer.ask(**frame_message("late"))["decisions"]) == 2
    late = next(camera for camera in client.stats().cameras if camera.camera == "late")
    assert (late.frames, late.shed_frames, late.shed_crops) == (1, 0, 2)


@pytest.mark.parametrize("cost", [0.0002, 0.002, 0.05])
def test_crops_keep_their_share_of_the_time_however_far_behind_the_service_is(cost):
    ration, now, spent = budget.TimeBudget(0.3), 0.0, 0.0
    while now < 200 * max(cost, 0.01) * 5:
        crops = min(ration.allowance(now), 5)
        ration.spend(crops)
        if crops:
            ration.cost.note(crops, crops * cost)
        now, spent = now + 0.0002 + crops * cost, spent + crops * cost
    assert 0.2 < spent / now < 0.4


def test_a_slow_service_decides_a_lone_clients_frames_as_the_engine_does(server, client, monkeypatch):
    """The machine stalls the service after each frame's arrival, and once the client for three seconds."""
    engine, crowd, add_frame = Engine(), changing_line_up(0, stay=10), server._loop._frames.add_frame
    monkeypatch.setattr(server._loop._frames, "add_frame", lambda *sent: (add_frame(*sent), time.sleep(0.02)))
    server._loop._frames._ration.budget = budget.TimeBudget(0.0)
    engine.warm_up()
    for index in range(30):
        sent = "door", *crowd.shoot(), index / 10
        assert client.update(*sent) == engine.update(*sent)
        if index == 15:
            time.sleep(3)
    assert (client.stats().shed_crops, server._loop._engine.clock.now) == (0, engine.clock.now)
