"""Follows a recorder of visits, and says what is worth acting on. It has no clock, thread or file."""

from collections.abc import Callable
from math import inf

from streamreid import limits
from streamreid.alerts import carried
from streamreid.alerts.arrivals import Arrival
from streamreid.alerts.herald import Herald
from streamreid.alerts.lookout import Lookout
from streamreid.alerts.settings import AlertSettings
from streamreid.visits.recorder import Camera
from streamreid.visits.steps import Forgotten, Merged, Named, Revised, Seen, Step

_BREAK = 60.0  # seconds for which the service may be away, and those who were in view are still taken to be there
_RETURN = 30.0  # seconds that their cameras then get to send a frame


class Announcer:
    """A recorder's `Follower`, which speaks through `herald`. `clock` gives the service's time, and `date` the date."""

    def __init__(
        self, settings: AlertSettings, herald: Herald, clock: Callable[[], float], date: Callable[[], float]
    ) -> None:
        self._settings, self._herald, self._clock, self._date = settings, herald, clock, date
        self._lookouts: dict[str, Lookout] = {}
        self._due: dict[str, Lookout] = {}

    def present(self) -> list[Arrival]:
        return [arrival for lookout in self._lookouts.values() for arrival in lookout.present]

    def pack(self) -> bytes:
        """What the next run needs to `resume`."""
        return carried.pack(self.present(), self._date())

    def resume(self, packed: bytes, exists: Callable[[int], bool]) -> None:
        """Anyone who no longer `exists` in the gallery may have been forgotten."""
        for arrival, date in carried.unpack(packed, self._herald, exists):
            recent = self._date() - date < _BREAK and arrival.verdict.identity
            self._lookout(arrival.camera).resume(arrival, _RETURN if recent else None)

    def note_frame(self, camera: Camera) -> None:
        if (lookout := self._lookout(camera.name)).note_frame(camera, self._clock()):
            self._due[camera.name] = lookout

    def look(self, most: float = inf) -> int:
        """Look at the cameras that are due, the longest waiting first, and return how many there were.

        Call it soon after each frame. It is apart from `note_frame` so that the decisions can leave first.
        """
        looked = 0
        while self._due and looked < most:
            self._due.pop(next(iter(self._due))).look(self._clock())
            looked += 1
        return looked

    def note_crossing(self, camera: Camera, step: Seen) -> None:
        self._lookout(camera.name).note_crossing(camera, step)

    def note_change(self, step: Step) -> None:
        herald, lookouts = self._herald, self._lookouts.values()
        match step:
            case Revised() if step.camera in self._lookouts:
                self._lookouts[step.camera].revise(step)
            case Merged(source, target):
                if name := herald.names.pop(source, None):
                    herald.names.setdefault(target, name)
                if herald.may_have_mentioned(source):
                    herald.say("merged", self._date(), identity=target, previous=source, previous_name=name)
                for lookout in lookouts:
                    lookout.merge(source, target)
            case Named(identity, name) if name != herald.names.get(identity):
                before = herald.names.pop(identity, None)
                herald.names |= {identity: name} if name else {}
                herald.say("renamed", self._date(), identity=identity, name=name, previous_name=before)
                for lookout in lookouts:
                    lookout.rename(identity)
            case Forgotten(identity):
                herald.names.pop(identity, None)
                for lookout in lookouts:
                    lookout.forget(identity)
                herald.say("forgotten", self._date(), identity=identity)

    def note_silence(self) -> None:
        """Call it and `look` several times a second, for the sake of cameras that send few frames or have stopped."""
        now = self._clock()
        self._due |= {name: lookout for name, lookout in self._lookouts.items() if lookout.is_silent(now)}

    def _lookout(self, camera: str) -> Lookout:
        if (lookout := self._lookouts.get(camera)) is None:
            if len(self._lookouts) >= limits.CAMERAS:
                self._lookouts.pop(next((name for name, each in self._lookouts.items() if each.idle), ""), None)
            lookout = self._lookouts[camera] = Lookout(camera, self._settings, self._herald, self._clock())
        return lookout
