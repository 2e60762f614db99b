import time
from contextlib import contextmanager

import msgpack
import zmq

from streamreid.synthetic.cards import line_up

PATIENT = 30  # seconds; long enough that a loaded machine sheds nothing


def walk(client, people, camera="door", start=0.0, first_track=1, frames=40):
    """Show these people for a few seconds, and return the last decisions."""
    frame, boxes = line_up(people)
    ids = list(range(first_track, first_track + len(people)))
    for index in range(frames):
        decisions = client.update(camera, frame, boxes, ids, timestamp=start + index / 10)
    return decisions


def eventually(condition, seconds=PATIENT):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


class Raw:
    """A peer that can say anything."""

    def __init__(self, socket):
        self.socket = socket

    def send(self, **message):
        self.socket.send(msgpack.packb({"v": 1} | message))

    def receive(self):
        return msgpack.unpackb(self.socket.recv())

    def ask(self, **message):
        self.send(**message)
        return self.receive()


@contextmanager
def raw(address, kind=zmq.DEALER, **options):
    with zmq.Context.instance().socket(kind) as socket:
        for name, value in ({"linger": 0, "rcvtimeo": PATIENT * 1000} | options).items():
            setattr(socket, name, value)
        socket.connect(address)
        yield Raw(socket)


def frame_message(camera="raw", **changes):
    frame, boxes = line_up([1, 2])
    fields = {"type": "frame", "id": 1, "camera": camera, "timestamp": 0.0, "size": frame.shape[1::-1]}
    return fields | {"boxes": boxes.tolist(), "track_ids": [1, 2], "timeout": PATIENT} | changes


def blank_crops(want, camera="raw"):
    width, height = want["crop_size"]
    return {
        "type": "crops",
        "id": want["id"],
        "camera": camera,
        "pixels": bytes(len(want["regions"]) * width * height * 3),
    }
