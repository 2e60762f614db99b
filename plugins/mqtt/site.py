"""Gathers from the service what the retained topics tell."""

import threading
from collections import Counter
from math import inf
from time import monotonic
from typing import NamedTuple

from msgspec import Struct

from streamreid.alerts.alert import Alert
from streamreid.service.alert_dispatcher import Situation
from streamreid.service.local_client import LocalClient
from streamreid.visits.times import iso

_REREAD = 3.0  # seconds between two questions to the log
_AWAITED = 600.0  # seconds from the start for which a camera of the last run keeps its topics without a frame


class PersonState(Struct, frozen=True):
    name: str
    identity: int
    present: bool
    camera: str | None
    """Where they were last confirmed."""
    last_seen: str | None
    """None while they are present."""


class CameraState(Struct, frozen=True):
    camera: str
    people: int = 0
    state: str = "connecting"
    cause: str | None = None


class ZoneState(Struct, frozen=True):
    camera: str
    zone: str
    people: int


class SiteState(NamedTuple):
    people: list[PersonState]
    cameras: list[CameraState]
    zones: list[ZoneState]
    visitors: int | None


class StateReader:
    """One thread takes it, and any may tell it things."""

    def __init__(self, service: LocalClient) -> None:
        self._service, self._started, self._lock = service, monotonic(), threading.Lock()
        self._awaited: dict[str, None] = {}
        self._announced: dict[int, dict[str, tuple[float, str]]] = {}  # by identity, the last two arrivals
        self._logged: dict[int, tuple[float, str]] = {}
        self._visitors: int | None = None
        self._read = -inf

    def await_camera(self, camera: str) -> None:
        """A restart must not take a camera's entities away merely because it has yet to connect."""
        with self._lock:
            self._awaited[camera] = None

    def note(self, alert: Alert) -> None:
        """The log is a few seconds behind, and may be turned off."""
        with self._lock:
            if alert.previous_name and alert.arrival:
                self._announced.get(alert.previous or 0, {}).pop(alert.arrival, None)
            if alert.name and alert.identity and alert.arrival and alert.camera:
                theirs = self._announced.get(alert.identity, {}) | {alert.arrival: (alert.time, alert.camera)}
                self._announced[alert.identity] = dict(sorted(theirs.items(), key=lambda each: each[1])[-2:])

    def take(self) -> SiteState:
        if monotonic() - self._read >= _REREAD:
            self._visitors, self._logged = self._service.visitors_today(), self._service.last_sightings()
            self._read = monotonic()
        situation = self._service.situation()
        in_zones = Counter((each.camera, zone) for each in situation.in_view for zone in each.zones)
        zones = [
            ZoneState(camera, zone, in_zones[camera, zone])
            for camera in situation.zones
            for zone in situation.zones[camera]
        ]
        return SiteState(self._people(situation), self._cameras(situation), zones, self._visitors)

    def _people(self, situation: Situation) -> list[PersonState]:
        # Of two cameras that both see someone, the one that they came to last; so that it does not flap between them.
        named = sorted((each for each in situation.in_view if each.name), key=lambda each: each.first)
        present, people = {each.identity: each.camera for each in named}, []
        with self._lock:
            self._announced = {number: each for number, each in self._announced.items() if number in situation.names}
            announced = {number: max(each.values()) for number, each in self._announced.items() if each}
        for number, name in situation.names.items():
            sightings = [each for each in (announced.get(number), self._logged.get(number)) if each]
            if number in present or not sightings:
                people.append(PersonState(name, number, number in present, present.get(number), None))
            else:
                time, camera = max(sightings)
                people.append(PersonState(name, number, False, camera, iso(time, None)))
        return people

    def _cameras(self, situation: Situation) -> list[CameraState]:
        counts = Counter(each.camera for each in situation.in_view)
        with self._lock:
            awaited = list(self._awaited) if monotonic() - self._started < _AWAITED else []
        cameras = {name: CameraState(name, counts[name]) for name in (*awaited, *counts)}
        for each in self._service.stats().cameras:
            cameras[each.camera] = CameraState(each.camera, counts[each.camera], each.state, each.cause)
        return list(cameras.values())
