"""What one peer can make the service hold."""

import socket
import struct
import sys
from contextlib import suppress

import psutil
import pytest
import zmq

from streamreid import Client
from streamreid.service import memory_guard, protocol
from streamreid.service.process import ServiceProcess
from streamreid.service.subscriber import Subscriber
from streamreid.synthetic.cards import portrait
from tests.service.support import PATIENT, eventually, raw, walk

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
MB = 2**20


def unfinished_message(address, kind, part):
    """Speaks ZeroMQ's framing itself, as the library would send nothing before the last part. Yields as it goes."""
    port = int(address.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port), PATIENT) as peer, suppress(ConnectionError):
        ready = b"\x05READY\x0bSocket-Type" + struct.pack(">I", len(kind)) + kind
        peer.sendall(b"\xff" + bytes(8) + b"\x7f\x03\x00" + b"NULL".ljust(52, b"\0") + bytes([4, len(ready)]) + ready)
        heard = b""
        while b"READY" not in heard:
            heard += peer.recv(1000)
        framed = b"\x03" + struct.pack(">Q", part) + bytes(part)
        while True:
            peer.sendall(framed * max(1, 2 * MB // (part + 64)))
            yield


@pytest.mark.parametrize(
    ("socket_name", "part"), [("requests", 4 * MB), ("requests", 0), ("requests", 100), ("events", 1000)]
)
def test_a_message_without_end_is_cut_off_and_others_go_on(tmp_path, socket_name, part):
    with (
        ServiceProcess(tmp_path) as service,
        Client(service.address, timeout=PATIENT) as client,
        Subscriber(service.address) as subscriber,
        raw(service.address) as idle,
    ):
        subscriber.receive(PATIENT)
        events = idle.ask(type="hello")["events"]
        target = (service.address, b"DEALER") if socket_name == "requests" else (events, b"SUB")
        memory = psutil.Process(service.process.pid).memory_info
        before = memory().rss
        for _ in range(2):  # a second try must not add to the first
            for _ in unfinished_message(*target, part):
                assert client.stats().memory - before < 2.5 * memory_guard.HELD_BYTES
        eventually(lambda: "unfinished message" in service.log())
        assert walk(client, [1])[0].identity == subscriber.receive(PATIENT).event.identity
        assert subscriber.gaps == 0


def test_a_huge_multipart_message_over_ipc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ipc")
    service = ServiceProcess(folder / "state")
    service.address = f"ipc://{folder}/s"
    with service, raw(service.address) as peer, Client(service.address, timeout=PATIENT) as client:

        def cut_off():
            """Here the service has to catch the bytes on their way, and may answer with a refusal instead."""
            peer.socket.send_multipart([zmq.Frame(bytes(4 * MB))] * 75, copy=False)
            eventually(lambda: "unfinished message" in service.log() or (peer.socket.poll(0) and peer.receive()))
            return "unfinished message" in service.log()

        eventually(cut_off)
        assert walk(client, [1])[0].identity == 1


def test_large_messages_and_a_growing_service_cost_nobody_their_connection(server, client, caplog):
    with Subscriber(server.address) as subscriber, raw(server.address) as peer:
        subscriber.receive(PATIENT)
        growth = []
        for _ in range(8):
            growth.append(b"x" * 24 * MB)  # the service runs in this process
            assert peer.ask(type="hello", padding=bytes(protocol.MESSAGE_BYTES - 100))["type"] == "welcome"
        identity = client.enroll("Ada", [portrait(1)] * protocol.PICTURES)
        assert (subscriber.receive(PATIENT).event.identity, subscriber.gaps) == (identity, 0)
    assert not caplog.text
