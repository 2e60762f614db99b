"""One camera has one sender, and one client belongs to one process."""

import subprocess
import sys

import pytest

from streamreid import Client, InputError
from streamreid.service import claims
from streamreid.synthetic.cards import line_up
from tests.service.support import PATIENT, blank_crops, frame_message, raw, walk


@pytest.fixture
def other(server):
    with Client(server.address, timeout=PATIENT) as other:
        yield other


@pytest.fixture(autouse=True)
def patient_claims(monkeypatch):
    monkeypatch.setattr(claims, "_HELD", (PATIENT, PATIENT))


@pytest.mark.parametrize("run", [None, "", "the same"])
def test_of_two_live_clients_under_one_name_one_is_refused(client, other, caplog, run):
    served, refused = {client: [], other: []}, 0
    for index in range(40):
        for person, each in enumerate(served):
            try:
                served[each] += each.update("door", *line_up([person]), [1], index / 10, run=run)
            except InputError as error:
                assert "two clients are sending as camera 'door'" in str(error)
                refused += 1
    loser, winner = sorted(served.values(), key=len)
    assert len(loser) == 1 and refused == 39 == client.stats().cameras[0].refused
    assert winner[-1].status == "confirmed" and not any(decision.stale for decision in winner)
    assert caplog.text.count("two clients") == 1


def test_a_restarted_client_takes_over_at_once_and_the_old_one_cannot_end_its_tracks(client, other, caplog):
    (before,) = walk(client, [1])
    assert not walk(other, [1], start=4, frames=1)[0].stale
    assert walk(other, [1], start=4.1)[0].identity == before.identity
    client.end_camera("door")
    assert any(track.in_view for track in other.snapshot().tracks)
    assert not caplog.text


def test_the_name_is_free_again_after_an_end_or_a_silence(client, other, monkeypatch):
    walk(client, [1], frames=2), walk(other, [2], frames=2)
    other.end_camera("door")
    walk(client, [1], frames=2), walk(other, [2], frames=2)
    monkeypatch.setattr(claims, "_HELD", (0.0, 0.0))
    walk(client, [1], frames=2)


def test_one_tracker_may_change_its_run_or_share_it_between_connections(client, other):
    for index in range(20):
        client.update("hall", *line_up([2]), [1], index / 10, run=str(index % 2))
        (decision,) = (client, other)[index % 2].update("door", *line_up([1]), [1], index / 10, run="shared")
    assert decision.identity is not None
    client.end_camera("door")
    assert {track.camera for track in client.snapshot().tracks} == {"hall"}


def test_a_refused_frame_takes_no_camera_over(server, client):
    walk(client, [1], frames=2)
    with raw(server.address) as peer:
        assert peer.ask(**frame_message("door", track_ids=[1, 1]))["type"] == "error"
    walk(client, [1], frames=2)


def test_two_clients_whose_frames_overlap_do_not_take_turns(server):
    with raw(server.address) as old, raw(server.address) as new:
        old.ask(**blank_crops(old.ask(**frame_message())))
        new.ask(**frame_message(run="new"))
        assert "two clients" in old.ask(**frame_message(timestamp=0.1))["message"]
        assert server.local.stats().cameras[0].refused == 1


_FORKING = """
import os, signal, sys
from streamreid.synthetic.cards import line_up
from streamreid import Client
from streamreid.service.subscriber import Subscriber

def send(camera):
    return [client.update(camera, *line_up([1]), [1], n / 10)[0] for n in range(5)]

client, events = Client(sys.argv[1], timeout=30), Subscriber(sys.argv[1])
send("parent"), events.receive(30)
with client._connection.lock:  # as another thread may hold it at that moment
    child = os.fork()
    if not child:
        signal.alarm(30)
        assert not any(decision.stale for decision in send("child"))
        assert len({track.run for track in events.receive(30).tracks}) == 2
        client.close(), events.close()
        os._exit(0)
assert os.waitpid(child, 0)[1] == 0
assert not any(decision.stale for decision in send("parent"))
while events.receive(30).event.camera != "child":
    pass
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_client_and_a_subscriber_work_on_both_sides_of_a_fork(server, request):
    # Python warns whoever forks beside other threads, and ZeroMQ has some.
    command = [sys.executable, "-W", "ignore:This process:DeprecationWarning", "-c", _FORKING, server.address]
    result = subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True, timeout=4 * PATIENT)
    assert (result.returncode, result.stderr) == (0, "")
