import pytest
import zmq

from streamreid import Client, Event
from streamreid.service.subscriber import Notice, Snapshot, Subscriber
from tests.service.support import PATIENT, raw, walk


def on_loop(server, work):
    server._loop.post(lambda: work(server._loop._sockets))
    server.local.stats()


def test_a_late_subscriber_starts_from_a_snapshot(server, client):
    decisions = walk(client, [1, 2])
    with Subscriber(server.address) as subscriber:
        snapshot = subscriber.receive(PATIENT)
        assert [track.decision.identity for track in snapshot.tracks] == [d.identity for d in decisions]
        client.end_camera("door")
        notices = [subscriber.receive(PATIENT) for _ in decisions]
        assert [(n.seq - snapshot.seq, n.event.kind) for n in notices] == [(1, "ended"), (2, "ended")]
        assert subscriber.receive(0.05) is None
        assert subscriber.gaps == 0


def test_a_lost_last_event_is_noticed_from_the_heartbeat(server):
    with Subscriber(server.address) as subscriber:
        first = subscriber.receive(PATIENT)
        on_loop(server, lambda sockets: setattr(sockets, "seq", sockets.seq + 1))
        second = subscriber.receive(PATIENT)
        assert isinstance(second, Snapshot) and (second.seq, subscriber.gaps) == (first.seq + 1, 1)


def test_a_stuck_subscriber_loses_only_its_own_events_and_recovers(server, client):
    big = [Event("named", 0.0, 1, name="x" * 20_000)]
    with Subscriber(server.address) as stuck, Subscriber(server.address) as lively:
        items = [stuck.receive(PATIENT)]
        lively.receive(PATIENT)
        for _ in range(40):
            on_loop(server, lambda sockets: [sockets.publish(big) for _ in range(100)])
            assert all(isinstance(lively.receive(PATIENT), Notice) for _ in range(100))
        assert walk(client, [1])[0].identity is not None
        while not stuck.gaps:
            items.append(stuck.receive(PATIENT))
    assert [item.seq for item in items[:-1]] == list(range(len(items) - 1))
    assert len(items) < 4_000 < items[-1].seq
    assert len(items[-1].tracks) == 1


@pytest.mark.parametrize("polling", [False, True])
def test_restart(serve, polling):
    server = serve()

    def receive():
        while (item := subscriber.receive(0 if polling else PATIENT)) is None:
            pass
        return item

    with Subscriber(server.address) as subscriber:
        before = receive()
        server.stop()
        serve(address=server.address)
        after = receive()
        assert isinstance(after, Snapshot) and after.epoch != before.epoch
        with Client(server.address, timeout=PATIENT) as client:
            walk(client, [1])
        assert (receive().seq, subscriber.gaps) == (1, 1)


def test_a_plain_sub_socket_is_greeted(server):
    with raw(server.address) as peer:
        welcome = peer.ask(type="hello")
    with raw(welcome["events"], zmq.SUB) as listener:
        listener.socket.subscribe(b"")
        assert listener.receive() == {
            "type": "events",
            "v": 1,
            "id": 0,
            "epoch": welcome["epoch"],
            "seq": 0,
            "events": [],
            "alerts": [],
        }
