"""Runs the announcer on the service's loop, and hands its alerts to subscribers and outputs."""

import logging
import time
from typing import NamedTuple

from streamreid.alerts.announcer import Announcer
from streamreid.alerts.settings import AlertSettings
from streamreid.alerts.writer import AlertWriter
from streamreid.identity.people import People
from streamreid.service.budget import TimeBudget
from streamreid.service.outbox import Outbox
from streamreid.service.sockets import Sockets
from streamreid.service.visit_store import VisitStore
from streamreid.visits.drawn import DrawnPlaces

_log = logging.getLogger("streamreid")
_SHARE = 0.1  # of the loop's time, at the most; it takes a few hundred busy cameras to reach that


class InView(NamedTuple):
    """Someone who has arrived in a camera, and has not left it."""

    camera: str
    identity: int
    name: str | None
    zones: list[str]
    first: float
    last: float


class Situation(NamedTuple):
    """What the alerts until now add up to."""

    in_view: list[InView]
    names: dict[int, str]
    zones: dict[str, list[str]]
    """All of them, by camera."""


class AlertDispatcher:
    def __init__(
        self, settings: AlertSettings, people: People, visit_store: VisitStore, places: DrawnPlaces, sockets: Sockets
    ) -> None:
        self._places, self._sockets = places, sockets
        names = {number: name for number, name in people.names().items() if name}
        self._writer = AlertWriter(sockets.epoch, names, visit_store.highest_number)
        self._announcer = visit_store.recorder.listener = Announcer(settings, self._writer, time.monotonic, time.time)
        self._announcer.resume(visit_store.carry(self._announcer.pack), lambda identity: identity in people)
        self._budget = TimeBudget(_SHARE)
        self._outboxes: list[Outbox] | None = None
        zones = {f"{camera}/{zone}" for camera, shapes in places.all.zones.items() for zone in shapes}
        for place in settings.stay_limits:
            if "/" in place and place not in zones:
                _log.warning("[alerts] has a stay limit for %r, but there is no such zone yet", place)

    def open(self, outboxes: list[Outbox]) -> None:
        """Alerts are held until this is called, so that no output misses the first."""
        self._outboxes = outboxes

    def keep_time(self) -> None:
        self._announcer.note_silence()
        self.publish()

    def publish(self) -> None:
        if self._announcer.due:
            now = time.monotonic()
            if looked := self._announcer.look(self._budget.allowance(now)):
                self._budget.spend(looked)
                self._budget.cost.note(looked, time.monotonic() - now)
        if self._writer.said and self._outboxes is not None:
            alerts = self._writer.take()
            self._sockets.publish([], alerts)
            for outbox in self._outboxes:
                outbox.put(alerts)

    def situation(self) -> Situation:
        in_view = [
            InView(each.camera, each.verdict.identity, each.name, each.entered, each.first, each.last)
            for each in self._announcer.present()
        ]
        zones = {camera: list(shapes) for camera, shapes in self._places.all.zones.items()}
        return Situation(in_view, dict(self._writer.names), zones)
