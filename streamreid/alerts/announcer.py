"""Follows a recorder of visits, and says what is worth acting on. It has no clock, thread or file."""

from collections.abc import Callable
from math import inf

from streamreid import limits
from streamreid.alerts import restart
from streamreid.alerts.arrivals import Arrival
from streamreid.alerts.camera_alerts import CameraAlerts
from streamreid.alerts.settings import AlertSettings
from streamreid.alerts.writer import AlertWriter
from streamreid.visits.recorder import RecordedCamera
from streamreid.visits.steps import Forgotten, Merged, Named, Revised, Seen, Step

_BREAK = 60.0  # seconds for which the service may be away, and those who were in view are still taken to be there
_RETURN = 30.0  # seconds that their cameras then get to send a frame


class Announcer:
    """A recorder's `Listener`, which speaks through `writer`. `clock` gives the service's time, and `date` the date."""

    def __init__(
        self, settings: AlertSettings, writer: AlertWriter, clock: Callable[[], float], date: Callable[[], float]
    ) -> None:
        self._settings, self._writer, self._clock, self._date = settings, writer, clock, date
        self._cameras: dict[str, CameraAlerts] = {}
        self.due: dict[str, CameraAlerts] = {}
        """The cameras that await a `look`."""

    def present(self) -> list[Arrival]:
        return [arrival for alerts in self._cameras.values() for arrival in alerts.present]

    def pack(self) -> bytes:
        """What the next run needs to `resume`."""
        return restart.pack(self.present(), self._date())

    def resume(self, packed: bytes, exists: Callable[[int], bool]) -> None:
        """Anyone who no longer `exists` in the gallery may have been forgotten."""
        for arrival, date in restart.unpack(packed, self._writer, exists):
            recent = self._date() - date < _BREAK and arrival.verdict.identity
            self._alerts_of(arrival.camera).resume(arrival, _RETURN if recent else None)

    def note_frame(self, camera: RecordedCamera) -> None:
        if (alerts := self._alerts_of(camera.name)).note_frame(camera, self._clock()):
            self.due[camera.name] = alerts

    def look(self, most: float = inf) -> int:
        """Look at the cameras that are due, the longest waiting first, and return how many there were.

        Call it soon after each frame. It is apart from `note_frame` so that the decisions can leave first.
        """
        looked = 0
        while self.due and looked < most:
            self.due.pop(next(iter(self.due))).look(self._clock())
            looked += 1
        return looked

    def note_crossing(self, camera: RecordedCamera, step: Seen) -> None:
        self._alerts_of(camera.name).note_crossing(camera, step)

    def note_change(self, step: Step) -> None:
        writer, cameras = self._writer, self._cameras.values()
        match step:
            case Revised() if step.camera in self._cameras:
                self._cameras[step.camera].revise(step)
            case Merged(source, target):
                if name := writer.names.pop(source, None):
                    writer.names.setdefault(target, name)
                if writer.may_have_mentioned(source):
                    writer.say("merged", self._date(), identity=target, previous=source, previous_name=name)
                for alerts in cameras:
                    alerts.merge(source, target)
            case Named(identity, name) if name != writer.names.get(identity):
                before = writer.names.pop(identity, None)
                writer.names |= {identity: name} if name else {}
                writer.say("renamed", self._date(), identity=identity, name=name, previous_name=before)
                for alerts in cameras:
                    alerts.rename(identity)
            case Forgotten(identity):
                writer.names.pop(identity, None)
                for alerts in cameras:
                    alerts.forget(identity)
                writer.say("forgotten", self._date(), identity=identity)

    def note_silence(self) -> None:
        """Call it and `look` several times a second, for the sake of cameras that send few frames or have stopped."""
        now = self._clock()
        self.due |= {name: alerts for name, alerts in self._cameras.items() if alerts.is_silent(now)}

    def _alerts_of(self, camera: str) -> CameraAlerts:
        if (alerts := self._cameras.get(camera)) is None:
            if len(self._cameras) >= limits.CAMERAS:
                self._cameras.pop(next((name for name, each in self._cameras.items() if each.idle), ""), None)
            alerts = self._cameras[camera] = CameraAlerts(camera, self._settings, self._writer, self._clock())
        return alerts
