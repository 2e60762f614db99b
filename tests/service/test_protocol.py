import re
import socket
from contextlib import suppress
from pathlib import Path
from typing import get_args

import msgpack
import pytest
import zmq

from benchmarks import service_mutations
from streamreid import Client, Decision, Engine, Event, StreamReidError, limits
from streamreid.service import protocol
from streamreid.service.sentences import describe
from streamreid.synthetic.cards import line_up
from tests.service.support import PATIENT, blank_crops, frame_message, raw, walk

MANUAL = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text()


def test_the_manuals_client_needs_only_pyzmq_and_msgpack(server):
    (code,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    assert set(re.findall(r"^(?:import|from) (\w+)", code, re.MULTILINE)) == {"msgpack", "zmq"}
    manual = {}
    exec(code, manual)
    frame, boxes = line_up([1, 2])
    client, engine = manual["Camera"](server.address, "door", "run"), Engine()
    events = client.follow()
    assert next(events)["tracks"] == []
    for index in range(40):
        decisions = client.update(frame.tobytes(), *frame.shape[1::-1], boxes.tolist(), [1, "b"], index / 10)
        expected = engine.update("door", frame, boxes, [1, "b"], index / 10, run="run")
    assert [(d["track_id"], d["identity"]) for d in decisions] == [(d.track_id, d.identity) for d in expected]
    assert {d["status"] for d in decisions} == {"confirmed"}
    assert next(events)["kind"] == "decided"
    events.close()
    client.socket.close()


@pytest.mark.parametrize("kind", get_args(Event.__annotations__["kind"]))
def test_every_kind_of_event_is_documented_and_has_a_line(kind):
    assert f"`{kind}`" in MANUAL
    assert re.search("person [78]", describe(Event(kind, 1.0, 7, 8, camera="door", decision=Decision(1, 7))))


def test_the_manual_names_every_message_and_field():
    for message in (
        *get_args(protocol.Request),
        *get_args(protocol.Reply),
        protocol.Events,
        protocol.CameraStats,
        Event,
        Decision,
    ):
        for word in filter(None, (message.__struct_config__.tag, *message.__struct_fields__)):
            assert f"`{word}`" in MANUAL


@pytest.mark.parametrize(
    ("data", "code", "cause"),
    [
        (b"", "invalid", "malformed"),
        (b"\xc1junk", "invalid", "malformed"),
        (msgpack.packb([1, 2]), "invalid", "Expected `object`"),
        (b"\x82\xa4type\xa5hello\xa1x" + b"\x91" * 5_000_000 + b"\x00", "invalid", "while deserializing"),
        (b"\x82\xa4type\xa3end\xa6camera\xa1\xff", "invalid", "UTF-8"),
        (msgpack.packb({"type": "dance"}), "invalid", "dance"),
        (msgpack.packb({"type": "dance", "v": 2}), "version", "version 1, not 2"),
        (msgpack.packb({"type": "hello", "v": 2}), "version", "version 1, not 2"),
        (msgpack.packb(frame_message(boxes=[[1, 2, 3]])), "invalid", "boxes"),
        (msgpack.packb(frame_message(boxes=[[1, 2, 3, 4]] * 1001)), "invalid", "1000"),
        (msgpack.packb(frame_message(track_ids=[1, 1])), "invalid", "more than one box"),
        (msgpack.packb(frame_message(size=[0, 0])), "invalid", "frame"),
        (msgpack.packb(frame_message(embeddings=b"123")), "invalid", "float32"),
        (msgpack.packb({"type": "search", "pixels": b"123"}), "invalid", "whole number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_messages_are_refused_with_their_cause(server, data, code, cause):
    with raw(server.address) as peer:
        peer.socket.send(data)
        reply = peer.receive()
        assert (reply["type"], reply["code"]) == ("error", code)
        assert cause in reply["message"]
        assert peer.ask(type="hello", id=5, unknown=[{}])["id"] == 5


def test_oversized_and_multipart_messages(server, client):
    with raw(server.address) as peer:
        reply = peer.ask(type="search", id=9, pixels=bytes(protocol.MESSAGE_BYTES))
        assert reply["id"] == 9 and "over the limit" in reply["message"]
        peer.socket.send_multipart([b"a", b"b", b"c"])
        assert "one part" in peer.receive()["message"]
        peer.socket.send(bytes(2 * protocol.MESSAGE_BYTES + 1))
        assert walk(client, [1])[0].identity is not None


def test_wrong_crops_are_refused_and_the_camera_goes_on(server):
    with raw(server.address) as peer, raw(server.address) as other:
        want = peer.ask(**frame_message())
        assert other.ask(**blank_crops(want))["type"] == "shed"
        assert "crops were wanted" in peer.ask(**blank_crops(want) | {"pixels": b""})["message"]
        want = peer.ask(**frame_message(id=2, timestamp=1.0))
        assert len(peer.ask(**blank_crops(want))["decisions"]) == 2


def test_camera_limit(server, monkeypatch):
    monkeypatch.setattr(limits, "CAMERAS", 3)
    with raw(server.address) as peer:
        replies = [peer.ask(**frame_message(camera, boxes=[], track_ids=[])) for camera in "abcda"]
    assert [reply["type"] for reply in replies] == ["decisions"] * 3 + ["error", "decisions"]
    assert "3 cameras" in replies[3]["message"]


def test_http_is_not_taken_for_the_oldest_zeromq_framing(server, client):
    identity = walk(client, [1])[0].identity
    forget = msgpack.packb({"type": "forget", "identity": identity})
    with socket.create_connection(("127.0.0.1", int(server.address.rpartition(":")[2])), PATIENT) as web_page:
        web_page.sendall(b"POST /".ljust(ord("P") + 1, b"a") + bytes([len(forget) + 1, 0]) + forget)
        with suppress(ConnectionResetError):
            while web_page.recv(1000):
                pass
    assert client.person(identity)


def test_ipc_and_busy_addresses(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ipc")
    (folder / "notes").write_text("mine")
    for address in (serve(save=False).address, serve(save=False, address=f"ipc://{folder}/s").address):
        with pytest.raises(StreamReidError, match="in use"):
            serve(address=address)
        with raw(address, zmq.REQ) as peer, Client(address, timeout=PATIENT) as client:
            assert peer.ask(type="hello")["type"] == "welcome"
            assert walk(client, [1])[0].identity == 1
    with pytest.raises(StreamReidError, match="in use"):
        serve(address=f"ipc://{folder}/notes")
    assert (folder / "notes").read_text() == "mine"


def test_mutated_messages(tmp_path):
    result = service_mutations.run(tmp_path, 3_000)
    assert result["answered"] == 3_000 > result["refused"] > 1_000
    assert result["internal errors"] == result["bystander frames lost"] == 0
    assert result["log lines"] < 20 < result["bystander visits in the log"]
