"""Follows the engine's decisions and events, and says what they change in the log. It touches no file."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Protocol

from streamreid import limits
from streamreid.decisions import Decision, Event
from streamreid.identity.tracking.following import TIMEOUT, timeout_after
from streamreid.identity.tracking.sampling import Plan
from streamreid.visits.camera_places import CameraPlaces
from streamreid.visits.dates import Calendar, Dates
from streamreid.visits.places import Places, Point
from streamreid.visits.steps import NOBODY, Forgotten, Kind, Merged, Named, Revised, Seen, Step
from streamreid.visits.stretches import Stretch, Track

_log = logging.getLogger("streamreid")
_FLICKER = 1.0  # seconds for which a track may be unseen within one stretch


@dataclass(slots=True)
class Trail:
    """A live track."""

    track: Track
    identity: int
    decision: Decision
    began: float
    last: float
    frame: int
    """The count of its camera's frames at `last`."""
    since: dict[str | None, float]
    """For the camera (None) and each zone that it is in, the timestamp from which no step has been noted."""
    flushed: bool = False
    clear_of: dict[str, Point] = field(default_factory=dict)


@dataclass(slots=True)
class RecordedCamera:
    name: str
    dates: Dates
    places: CameraPlaces
    trails: dict[Track, Trail] = field(default_factory=dict)
    ended: list[Trail] = field(default_factory=list)
    frames: int = 0
    timestamp: float = -inf
    timeout: float = TIMEOUT


class Listener(Protocol):
    """Hears at once of what the log is told later."""

    def note_frame(self, camera: RecordedCamera) -> None:
        """Its trails have been brought up to a new frame."""

    def note_crossing(self, camera: RecordedCamera, step: Seen) -> None: ...

    def note_change(self, step: Step) -> None:
        """Any step but `Seen`."""


class VisitRecorder:
    """After each frame call `record`, and then `apply`. `present` is as for `Calendar`."""

    def __init__(self, places: Places, present: Callable[[], float] | float) -> None:
        self._places, self._calendar = places, Calendar(present)
        self._cameras: dict[str, RecordedCamera] = {}
        self._steps: list[Step] = []
        self.listener: Listener | None = None

    def record(self, plan: Plan, size: tuple[int, int] | None, decisions: Sequence[Decision]) -> None:
        camera, timestamp = self._camera(plan.camera, size), plan.timestamp
        self._advance(camera, timestamp, plan.run, decisions)
        places, trails, frame = camera.places, camera.trails, camera.frames
        boxes = plan.boxes.tolist() if places.zones or places.lines else None
        for index, decision in enumerate(decisions):
            trail = trails.get(track := (plan.run, decision.track_id))
            if trail is None:
                identity = decision.identity or NOBODY
                trail = trails[track] = Trail(track, identity, decision, timestamp, timestamp, frame, {None: timestamp})
            elif timestamp - trail.last > (camera.timeout if trail.frame == frame - 1 else _FLICKER):
                self._flush(camera, trail)
                if timestamp - trail.last > camera.timeout:  # the engine has ended it, and begun another
                    trail.identity, trail.decision, trail.clear_of = decision.identity or NOBODY, decision, {}
                trail.since = {None: timestamp}
            if boxes:
                self._place(camera, trail, boxes[index], timestamp)
            if timestamp > trail.last:
                trail.last = timestamp
            trail.frame, trail.flushed = frame, False
            if decision.identity == trail.identity:
                trail.decision = decision
        camera.timeout, camera.timestamp = timeout_after(timestamp - camera.timestamp), timestamp
        if self.listener:
            self.listener.note_frame(camera)

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.decision and (camera := self._cameras.get(event.camera or "")):
                self._follow(camera, event, event.decision)
            elif event.identity is None:
                continue
            elif event.kind == "named":
                self._change(Named(event.identity, event.name))
            elif event.kind == "merged" and event.previous:
                self.merge(event.previous, event.identity)
                if event.name:
                    self._change(Named(event.identity, event.name))
            elif event.kind == "forgotten":
                self.forget(event.identity)

    def merge(self, source: int, target: int) -> None:
        self._relabel_trails(source, target)
        self._change(Merged(source, target))

    def forget(self, identity: int) -> None:
        self._relabel_trails(identity, NOBODY)
        self._change(Forgotten(identity))

    def add(self, steps: Iterable[Step]) -> None:
        """Put an operator's corrections after all that has been seen."""
        self._steps = self.take()
        for step in steps:
            self._change(step)

    def take(self) -> list[Step]:
        """The steps since the last call. They bring the log up to the latest frame."""
        for camera in self._cameras.values():
            for trail in camera.trails.values():
                self._flush(camera, trail)
        steps, self._steps = self._steps, []
        return steps

    def set_places(self, places: Places) -> None:
        self._places = places
        for camera in self._cameras.values():
            camera.places = self._places_of(camera.name, camera.places.size)
            for trail in camera.trails.values():
                self._flush(camera, trail)
                trail.since, trail.clear_of = {None: trail.last}, {}

    def size_of(self, camera: str) -> tuple[int, int] | None:
        return self._cameras[camera].places.size if camera in self._cameras else None

    def _camera(self, name: str, size: tuple[int, int] | None) -> RecordedCamera:
        if (camera := self._cameras.pop(name, None)) is None:
            if len(self._cameras) >= limits.CAMERAS:  # the engine has ended the tracks of the one that it displaces
                del self._cameras[next(iter(self._cameras))]
            camera = RecordedCamera(name, Dates(self._calendar), self._places_of(name, size))
        elif size and size != camera.places.size:
            camera.places = self._places_of(name, size)
        self._cameras[name] = camera
        return camera

    def _places_of(self, camera: str, size: tuple[int, int] | None) -> CameraPlaces:
        places = CameraPlaces(self._places, camera, size)
        for name in places.beyond_picture():
            _log.warning("%r reaches outside the %dx%d picture of camera %r", name, *(size or (0, 0)), camera)
        return places

    def _advance(self, camera: RecordedCamera, timestamp: float, run: str, decisions: Sequence[Decision]) -> None:
        camera.frames += 1
        if camera.dates.starts_over(timestamp):
            for trail in camera.trails.values():
                self._flush(camera, trail)
                trail.began, trail.last, trail.frame, trail.since = -inf, -inf, 0, {}
            camera.timestamp = timestamp
        camera.dates.advance(timestamp, bool(decisions))
        # `ended` comes after the frame, which may have begun another track under the same id. That one is kept.
        while camera.ended:
            trail = camera.ended.pop()
            again = ((run, each.track_id) == trail.track and each.identity == trail.identity for each in decisions)
            if trail.frame < camera.frames - 1 or not any(again):
                camera.trails.pop(trail.track, None)

    def _place(self, camera: RecordedCamera, trail: Trail, box: list[float], timestamp: float) -> None:
        feet = camera.places.feet(box)
        zones = camera.places.zones_at(feet)
        if len(zones) != len(trail.since) - 1 or any(zone not in trail.since for zone in zones):
            for left in [zone for zone in trail.since if zone is not None and zone not in zones]:
                self._seen(camera, trail, "zone", left, trail.since.pop(left), trail.last)
            trail.since = dict.fromkeys(zones, timestamp) | trail.since
        for line, inwards in camera.places.crossings(trail.clear_of, feet, box[3] - box[1]):
            crossing = self._seen(camera, trail, "in" if inwards else "out", line, timestamp, timestamp)
            if self.listener:
                self.listener.note_crossing(camera, crossing)

    def _follow(self, camera: RecordedCamera, event: Event, decision: Decision) -> None:
        track, previous, identity = (event.run, decision.track_id), event.previous or NOBODY, event.identity or NOBODY
        trail = camera.trails.get(track)
        if event.kind == "ended" and trail:
            self._flush(camera, trail)
            camera.ended.append(trail)
        if event.since is None or previous == identity:
            return
        if trail and event.until is None and trail.began == event.since and trail.identity == identity:
            return  # its first decision, with which it has been recorded
        if trail:
            self._flush(camera, trail)
            if event.until is None:
                trail.identity, trail.decision = identity, decision
        verdict = decision.confidence, decision.status == "confirmed"
        for part in camera.dates.parts(event.since, event.until, event.laps):
            self._change(Revised(camera.name, track, *part, previous, identity, *verdict))

    def _relabel_trails(self, previous: int, identity: int) -> None:
        for camera in self._cameras.values():
            for trail in camera.trails.values():
                if trail.identity == previous:
                    self._flush(camera, trail)
                    trail.identity = identity

    def _flush(self, camera: RecordedCamera, trail: Trail) -> None:
        if not trail.flushed:
            for zone, since in trail.since.items():
                self._seen(camera, trail, "camera" if zone is None else "zone", zone, since, trail.last)
            trail.since, trail.flushed = dict.fromkeys(trail.since, trail.last), True

    def _seen(
        self, camera: RecordedCamera, trail: Trail, kind: Kind, place: str | None, first: float, last: float
    ) -> Seen:
        verdict = trail.decision.confidence, trail.decision.status == "confirmed"
        stretch = Stretch(trail.track, first, last, camera.dates.offset, *verdict)
        self._steps.append(step := Seen(trail.identity, camera.name, kind, place, stretch))
        return step

    def _change(self, step: Step) -> None:
        self._steps.append(step)
        if self.listener:
            self.listener.note_change(step)
