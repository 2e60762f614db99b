"""Sends mutated messages to a service, while a well-behaved camera goes on beside them.

python -m benchmarks.service_mutations [COUNT]
"""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import msgpack
import zmq
from tqdm import trange

from benchmarks.service_rig import report
from streamreid import Client
from streamreid.service.process import ServiceProcess
from streamreid.service.protocol import decode_request
from streamreid.synthetic.cards import line_up
from streamreid.synthetic.crowd import changing_line_up

_ODD = [None, True, 0, -1, 1, 2, 2**31, 2**63 - 1, 2**64 - 1, -(2**63), 0.0, 0.5, 1e-300, 1e300, -1e300, 1e38]
_ODD += [float("nan"), float("inf"), "", " ", "\x00\x1b[2J", "x" * 200, "x" * 5000, b"", b"\xff" * 64, [], {}, [[]] * 4]
_ODD += [msgpack.ExtType(5, b"x"), {1: 2}]
_PATIENCE = 30  # seconds without an answer that count as a hang


def _valid(chance: random.Random, index: int, crop: int, newest: int) -> dict[str, Any]:
    frame, boxes = line_up([1, 2, 3])
    ids = [index // 200 * 3 + slot for slot in range(3)]
    tracks = {"type": "frame", "camera": "fuzz", "run": "r", "timestamp": index / 100, "timeout": 1.0}
    tracks |= {"size": list(frame.shape[1::-1]), "boxes": boxes.tolist(), "track_ids": ids}
    someone, pixels = chance.randint(max(0, newest - 20), newest), chance.randbytes(crop // 64) * 64
    messages = [
        *[tracks] * 8,
        tracks | {"embeddings": chance.randbytes(3 * 4 * 8)},
        {"type": chance.choice(["hello", "get_snapshot", "get_stats"])},
        {"type": "crops", "camera": "fuzz", "pixels": pixels},
        {"type": "end", "camera": "fuzz"},
        {"type": "get_people", "below": someone, "count": 5},
        {"type": "search", "pixels": pixels, "count": 3},
        {"type": "enroll", "name": "a", "pixels": pixels},
        {"type": "enroll_track", "name": "b", "camera": "fuzz", "track_id": ids[0]},
        {"type": chance.choice(["get_person", "rename", "forget"]), "identity": someone, "name": None},
        {"type": "merge", "source": someone, "target": newest},
        {"type": "keep_apart", "one": someone, "other": newest},
        {"type": "detach", "visit": chance.randint(0, index // 50)},
        {"type": "get_duplicates", "identities": [someone]},
        {"type": "get_visits", "start": 0.0, "cameras": ["fuzz"], "identity": someone, "after": [0.0, 1], "count": 5},
        {"type": "get_changes", "cursor": "0f-1-1", "count": 5},
        {"type": "get_report", "start": 0.0, "end": 2e9, "time_zone": "UTC", "without": ["1"], "away": 60.0},
        {"type": "set_places", "camera": "fuzz", "zones": {"z": [[0, 0], [1, 0], [1, 1]]}, "lines": {}},
        {"type": "set_state", "camera": "fuzz", "state": "failing", "cause": "c"},
    ]
    return {"v": 1, "id": index} | chance.choice(messages)


def _mutated(chance: random.Random, message: dict[str, Any]) -> bytes:
    """Either one value at any depth is replaced or dropped, or the packed bytes are damaged."""
    if chance.random() < 0.6:
        holder: Any = message
        key: Any = chance.choice(list(message))
        while isinstance(holder[key], list) and chance.random() < 0.8:
            holder, key = holder[key], chance.randrange(len(holder[key]))
        if chance.random() < 0.15:
            del holder[key]
        else:
            holder[key] = chance.choice(_ODD)
        return msgpack.packb(message)
    data = bytearray(msgpack.packb(message))
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(min(len(data), 300) or 1)  # past that there are only pixels
        data[at : at + chance.choice([0, 1, 1, 1, 4, len(data)])] = chance.randbytes(chance.choice([0, 1, 1, 1, 4]))
    return bytes(data)


def run(folder: Path, count: int) -> dict[str, float]:
    chance, crowd, replies, memory, lost, newest = random.Random(0), changing_line_up(0), Counter[str](), [], 0, 1
    # A small gallery, so that it is full early and any later growth is a leak.
    (folder / "site.toml").write_text("[identity]\nmax_identities = 300\n")
    with (
        ServiceProcess(folder / "state", "--config", folder / "site.toml") as service,
        Client(service.address, timeout=_PATIENCE) as bystander,
        zmq.Context.instance().socket(zmq.REQ) as socket,
    ):
        socket.rcvtimeo, socket.linger = _PATIENCE * 1000, 0
        socket.connect(service.address)

        def ask(data: bytes) -> dict[str, Any]:
            socket.send(data)
            return msgpack.unpackb(socket.recv())

        width, height = ask(msgpack.packb({"type": "hello"}))["crop_size"]
        crop = width * height * 3
        for index in trange(count, disable=None):
            data = _mutated(chance, _valid(chance, index, crop, newest))
            reply = ask(data)
            if reply["type"] == "want":  # so that odd frames which were accepted reach the kernels
                camera = decode_request(data).camera
                pixels = chance.choice([bytes(64), chance.randbytes(64)]) * (crop * len(reply["regions"]) // 64)
                reply = ask(msgpack.packb({"type": "crops", "id": reply["id"], "camera": camera, "pixels": pixels}))
            if reply["type"] == "done" and reply["identity"]:
                newest = max(newest, reply["identity"])
                ask(msgpack.packb({"type": "rename", "identity": reply["identity"], "name": None}))  # lets them expire
            replies["internal" if "internal error" in reply.get("message", "") else reply["type"]] += 1
            if index % 20 == 0:
                lost += bystander.update("bystander", *crowd.shoot(), index / 100)[0].stale
            if (index + 1) % (count // 4) == 0:
                memory.append(bystander.stats().memory / 1e6)
        visits = len(bystander.visits(cameras=["bystander"]))
        if service.stop():
            raise RuntimeError(f"the service did not stop cleanly: {service.log()}")
        if replies["internal"]:
            print(service.log(), file=sys.stderr)
        return {
            "answered": replies.total(),
            "refused": replies["error"],
            "internal errors": replies["internal"],
            "bystander frames lost": lost,
            "bystander visits in the log": visits,
            "log lines": service.log().count("\n"),
        } | {f"MB after quarter {quarter}": size for quarter, size in enumerate(memory, 1)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report(run(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 100_000))
