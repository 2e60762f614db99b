"""Follows Frigate's messages, and sends its cameras to the service. Only `hear` and `fetch` are for other threads."""

import queue
from collections import deque

import numpy as np

from streamreid import limits
from streamreid.errors import InputError, StreamReidError
from streamreid.service.client import Client
from streamreid.service.link_status import LinkStatus
from streamreid.service.local_client import LocalClient
from streamreid.service.protocol import FeedState
from streamreid_plugins.frigate import snapshots
from streamreid_plugins.frigate.api import Api
from streamreid_plugins.frigate.camera import FrigateCamera, TrackedPerson
from streamreid_plugins.frigate.faces import Faces
from streamreid_plugins.frigate.messages import Change, FrigateConfig, Update, decode
from streamreid_plugins.frigate.snapshots import Wanted

TOPICS = ("events", "tracked_object_update", "available", "+/status/detect")
"""Below Frigate's prefix."""
_MESSAGES, _PICTURES = 2_000, 64  # that may wait
_MESSAGE_BYTES = 2**22  # each holds the object's whole path twice
_STALE = 10.0  # seconds after which a message that has waited says nothing of the present
_REPORT = 1.0  # seconds between two reports of a camera's fault
_CONNECTING = 2.0  # seconds that the broker gets at the start, before a camera counts as failing
_UNHEARD = "nothing has come from Frigate: check that it uses this broker, and `topic_prefix`"


class Bridge:
    def __init__(self, client: Client, service: LocalClient, api: Api, faces: Faces, status: LinkStatus) -> None:
        self._client, self._service, self._api, self._faces, self._status = client, service, api, faces, status
        self._heard: deque[tuple[float, Change | Update]] = deque()
        self._said: dict[str, str] = {}  # the latest word on each topic of availability
        self._wanted: queue.Queue[tuple[TrackedPerson, Wanted]] = queue.Queue(_PICTURES)
        self._fetched: deque[tuple[TrackedPerson, Wanted, np.ndarray | StreamReidError | None]] = deque()
        self._cameras: dict[str, FrigateCamera] = {}
        self._reported: dict[str, tuple[FeedState, float]] = {}
        self._config = FrigateConfig({})

    def hear(self, topic: str, payload: bytes, now: float) -> None:
        """A message on one of `TOPICS`."""
        if topic not in TOPICS[:2]:
            if topic in self._said or topic == "available" or len(self._said) < limits.CAMERAS:
                self._said[topic] = payload[:20].decode(errors="replace")
            return
        try:
            if len(payload) > _MESSAGE_BYTES:
                raise InputError(f"a message has over {_MESSAGE_BYTES:,} bytes")
            message = decode(payload, Change, topic) if topic == "events" else decode(payload, Update, topic)
            if len(self._heard) >= _MESSAGES:
                raise InputError(f"{_MESSAGES:,} messages are waiting already")
        except InputError as error:
            self._status.drop(str(error))
        else:
            self._said.setdefault("available", "online")
            self._heard.append((now, message))

    def reconnected(self) -> None:
        """The broker is about to repeat what it has retained."""
        self._said = {}

    def fetch(self, wait: float) -> bool:
        """Fetch one picture, if any is wanted within `wait` seconds."""
        try:
            person, wanted = self._wanted.get(timeout=wait)
        except queue.Empty:
            return False
        result: np.ndarray | StreamReidError | None = None
        try:
            result = snapshots.fetch(self._api, wanted)
        except StreamReidError as error:
            result = error
        finally:
            self._fetched.append((person, wanted, result))
        return True

    def configure(self, config: FrigateConfig, sizes: dict[str, tuple[int, int]]) -> None:
        """`sizes` has the cameras to follow."""
        self._config = config
        self._cameras = {name: self._cameras.get(name) or FrigateCamera(size) for name, size in sizes.items()}
        for name, size in sizes.items():
            self._cameras[name].size = size

    def take_messages(self, now: float) -> None:
        while self._heard:
            heard, message = self._heard.popleft()
            try:
                if now - heard > _STALE:
                    raise InputError("it had waited too long")
                self._take(message, now)
            except InputError as error:
                self._status.drop(str(error))
        for camera in self._cameras.values():
            for person, wanted in camera.requests(now):
                try:
                    self._wanted.put_nowait((person, wanted))
                except queue.Full:
                    self._lose_picture(person, f"{_PICTURES} pictures are waiting for Frigate already", now)

    def send_frames(self, now: float, connected: bool) -> None:
        """`connected` is whether the broker is."""
        while self._fetched:
            person, wanted, result = self._fetched.popleft()
            if isinstance(result, StreamReidError):
                self._lose_picture(person, str(result), now)
            else:
                person.received(wanted, result)
        for name, camera in self._cameras.items():
            state, cause = self._state(name, connected)
            try:
                if state == "live":
                    self._send(name, camera, now)
                else:
                    camera.interrupt()
            except InputError as error:
                state, cause = "failing", str(error)[:400]
            self._report(name, state, cause, now)
            for person in camera.take_gone(now):
                self._name(person, now, last=True)
                if not person.decision or person.used is None:
                    self._status.drop("a person left before any picture of them had come")
            for person in camera.people.values():
                if person.decision and person.decision.identity is not None:
                    self._name(person, now, last=False)

    def _name(self, person: TrackedPerson, now: float, last: bool) -> None:
        try:
            self._faces.act(person, now, last)
        except StreamReidError as error:
            self._status.drop(f"a face named nobody: {error}")

    def _take(self, message: Change | Update, now: float) -> None:
        self._status.handled += 1
        if isinstance(message, Update):
            self._faces.note_update(message, self._config, now)
            return
        tracked = message.after
        if tracked.label == "person" and not tracked.false_positive and (camera := self._cameras.get(tracked.camera)):
            camera.note(message, now)
            self._faces.note_label(tracked, self._config, now)

    def _lose_picture(self, person: TrackedPerson, why: str, now: float) -> None:
        person.failed(now)
        self._status.drop(f"a picture: {why}")

    def _state(self, camera: str, connected: bool) -> tuple[FeedState, str | None]:
        available, detect = self._said.get("available"), self._said.get(f"{camera}/status/detect")
        if not connected:
            return "failing", "the broker cannot be reached"
        if available != "online":
            return "failing", "Frigate is not running" if available else _UNHEARD
        if detect == "offline":
            return "stalled", "Frigate gets no pictures from it"
        disabled = detect == "disabled" if detect else not self._config.cameras[camera].enabled
        if disabled and not self._cameras[camera].people:
            return "ended", "it is turned off in Frigate"
        return "live", None

    def _send(self, name: str, camera: FrigateCamera, now: float) -> None:
        if not (frame := camera.frame(now)):
            return
        boxes, ids = [each.box for each in frame.people], [each.tracked.id for each in frame.people]
        decisions = self._client.update(name, frame.image, boxes, ids, now, pictured=frame.pictured)
        for person, decision in zip(frame.people, decisions, strict=True):
            if not decision.stale:
                person.decided(decision)
        if frame.pictured and decisions[0].stale:
            self._status.drop("a picture: the service was too busy")

    def _report(self, camera: str, state: FeedState, cause: str | None, now: float) -> None:
        earlier, when = self._reported.get(camera, (None, now))
        if state == "failing" and earlier in (None, "connecting") and 0 <= now - when < _CONNECTING:
            state, cause = "connecting", None
        if state != earlier or (state in ("failing", "stalled") and abs(now - when) >= _REPORT):
            self._reported[camera] = state, now
            self._service.set_state(camera, state, cause)
