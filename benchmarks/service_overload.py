"""Measures a service's capacity, offers it five times that, and then troubles it with a flood and a stuck subscriber.

python -m benchmarks.service_overload [OPTIONS OF serve, such as --model FILE]
"""

import math
import multiprocessing
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import zmq

from benchmarks.service_rig import report
from streamreid import Client
from streamreid.crops import fit
from streamreid.service import protocol
from streamreid.service.process import ServiceProcess
from streamreid.service.subscriber import Subscriber
from streamreid.synthetic.cards import line_up, portrait

FPS, PEOPLE, STAY = 25, 10, 100  # a person stays for this many frames
_CONNECTIONS = 32  # shared by the cameras, to stay under the usual limit on open files
_FRAME, _BOXES = line_up(list(range(PEOPLE)))
_SIZE, _LISTED = (_FRAME.shape[1], _FRAME.shape[0]), _BOXES.tolist()


@dataclass
class Phase:
    sent: int = 0
    latencies: list[float] = field(default_factory=list)
    """From each decided frame's scheduled time, so that no stall is hidden."""
    decided: Counter[str] = field(default_factory=Counter)
    shed: int = 0
    last_trouble: float = 0.0
    """Seconds into the phase at which a frame was last shed, or answered after the next was due."""

    def percentile(self, share: float) -> float:
        return float(np.percentile(self.latencies, share)) * 1000


@lru_cache(maxsize=4096)
def _crop(person: int, size: tuple[int, int]) -> bytes:
    return fit(portrait(person), size).tobytes()


def _frame(camera: int, tick: int, number: int) -> protocol.Frame:
    ids = [(tick + camera + slot * STAY // PEOPLE) // STAY * PEOPLE + slot for slot in range(PEOPLE)]
    return protocol.Frame(f"camera {camera}", tick / FPS, _LISTED, ids, _SIZE, timeout=0.2, id=number)


class Cameras:
    """Many cameras in one thread. Unlike `Client` they never wait, so the service gets the whole load."""

    def __init__(self, address: str) -> None:
        self._sockets = [zmq.Context.instance().socket(zmq.DEALER) for _ in range(_CONNECTIONS)]
        for socket in self._sockets:
            socket.linger = 0
            socket.connect(address)
        self._watched = [(socket, int(zmq.POLLIN)) for socket in self._sockets]
        self._open: dict[int, tuple[float, int, protocol.Frame]] = {}
        self._cropped: set[int] = set()
        self._tick = self._number = 0

    def play(self, cameras: int, seconds: float, paced: bool = True) -> Phase:
        """Unpaced, each frame is sent as soon as fewer than half of the cameras await an answer."""
        phase, started = Phase(), time.monotonic()
        while (now := time.monotonic()) < started + seconds:
            due = started + phase.sent / (cameras * FPS) if paced else now
            if due <= now and (paced or len(self._open) < cameras // 2):
                self._send(phase.sent % cameras, due)
                phase.sent += 1
                self._tick += phase.sent % cameras == 0
                if phase.sent % 16:
                    continue
            self._receive(phase, started, math.ceil(max(0.0, due - now) * 1000))
        return phase

    def _send(self, camera: int, due: float) -> None:
        self._number += 1
        frame = _frame(camera, self._tick, self._number)
        self._open[frame.id] = due, camera, frame
        self._sockets[camera % _CONNECTIONS].send(protocol.encode(frame))

    def _receive(self, phase: Phase, started: float, wait: int) -> None:
        for socket, _ in zmq.zmq_poll(self._watched, wait):
            while socket.get(zmq.EVENTS) & 1:
                reply, now = protocol.decode_reply(socket.recv()), time.monotonic()
                if isinstance(reply, protocol.Error):
                    raise reply.exception()
                if reply.id not in self._open:
                    continue
                due, camera, frame = self._open[reply.id]
                if isinstance(reply, protocol.Want):
                    slots = [(region[0] + region[2]) // 2 * PEOPLE // _SIZE[0] for region in reply.regions]
                    people = [(camera * 7919 + frame.track_ids[slot]) % 1000 for slot in slots]
                    pixels = b"".join(_crop(person, reply.crop_size) for person in people)
                    socket.send(protocol.encode(protocol.Crops(frame.camera, pixels, id=frame.id)))
                    self._cropped.add(frame.id)
                    continue
                del self._open[reply.id]
                if isinstance(reply, protocol.Shed):
                    phase.shed += frame.id not in self._cropped  # else only its crops were
                else:
                    phase.latencies.append(now - due)
                    phase.decided[frame.camera] += 1
                self._cropped.discard(frame.id)
                if isinstance(reply, protocol.Shed) or now - due > 1 / FPS:
                    phase.last_trouble = now - started


def _flood(address: str) -> None:
    """Sends as fast as it can, with timestamps from a true clock, and reads nothing."""
    socket = zmq.Context().socket(zmq.DEALER)
    socket.connect(address)
    started = time.monotonic()
    while True:
        frame = protocol.encode(_frame(-1, int((time.monotonic() - started) * FPS), 0))
        for _ in range(100):
            socket.send(frame)


def run(folder: Path, *options: str) -> dict[str, float]:
    with ServiceProcess(folder, *options) as service, Client(service.address) as client:
        cameras = Cameras(service.address)
        cameras.play(32, 5, paced=False)  # fills the gallery
        filled = client.stats()
        capacity = cameras.play(32, 10, paced=False).decided.total() / 10
        full = client.stats()
        usual, crowd = max(1, int(capacity / FPS / 2)), math.ceil(5 * capacity / FPS)
        cameras.play(usual, 1)
        before = cameras.play(usual, 5)
        counted = client.stats()
        overload = cameras.play(crowd, 20)
        during = client.stats()
        after = cameras.play(usual, 5)
        stats = client.stats()
        flooder = multiprocessing.get_context("spawn").Process(target=_flood, args=(service.address,))
        with Subscriber(service.address) as stuck:
            stuck.receive(10)
            flooder.start()
            try:
                cameras.play(usual, 2)
                troubled = cameras.play(usual, 10)
            finally:
                flooder.kill()
        flood = next(camera for camera in client.stats().cameras if camera.camera == "camera -1")
        visits = client.report(time.time() - 86_400, time.time() + 86_400).visits
    return {
        "capacity, frames a second": round(capacity),
        "capacity: crops described a second": round((full.crops - filled.crops) / 10),
        "capacity: crops put off a second": round((full.shed_crops - filled.shed_crops) / 10),
        "half of capacity: cameras": usual,
        "half of capacity: p99, ms": before.percentile(99),
        "overload: cameras": crowd,
        "overload: times capacity sent": overload.sent / 20 / capacity,
        "overload: frames decided a second": round(overload.decided.total() / 20),
        "overload: those, in % of capacity": 100 * overload.decided.total() / 20 / capacity,
        "overload: p99 in its first quarter, ms": Phase(latencies=_quarter(overload, 0)).percentile(99),
        "overload: p99 in its last quarter, ms": Phase(latencies=_quarter(overload, 3)).percentile(99),
        "overload: longest, ms": overload.percentile(100),
        "overload: fewest frames decided for a camera": min(overload.decided[f"camera {n}"] for n in range(crowd)),
        "overload: most frames decided for a camera": max(overload.decided.values()),
        "overload: frames shed, as cameras were told": overload.shed + after.shed,
        "overload: frames shed, as counted": stats.shed_frames - counted.shed_frames,
        "overload: crops described a second": round((during.crops - counted.crops) / 20),
        "recovery: last shed or late frame, s": after.last_trouble,
        "flood, stuck subscriber: flood frames a second": round((flood.frames + flood.shed_frames) / 12),
        "flood, stuck subscriber: others' p99, ms": troubled.percentile(99),
        "flood, stuck subscriber: others' frames shed": troubled.shed,
        "flood, stuck subscriber: others' frames decided": troubled.decided.total(),
        "visits in the log": visits,
    }


def _quarter(phase: Phase, index: int) -> list[float]:
    return np.array_split(phase.latencies, 4)[index].tolist()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report(run(Path(scratch), *sys.argv[1:]))
