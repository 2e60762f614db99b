"""Accounts for every camera: those that send frames, those that report trouble, and those that the settings name.

The rules:
- A camera's frames make it live, and their absence stalled. What its feed reported after its last frame says more.
- A fault stands while the feed repeats it, whatever frames still trickle in. Only "live" or an end lifts it:
  a feed that fails at each start must not look well while it connects.
- Health depends on the cameras in the settings, and on any other for as long as its feed reports a fault.
  A client that merely goes away is not missed.
"""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from streamreid import limits
from streamreid.errors import InputError
from streamreid.service.protocol import CameraStats, FeedState

_FRESH = 3.0  # seconds for which a report counts as being repeated
_GRACE = 8.0  # seconds from the service's start in which a camera may connect without counting against health
_FAULTS = ("stalled", "failing")


class _Report(NamedTuple):
    state: FeedState
    cause: str | None
    when: float

    def is_fresh(self, now: float) -> bool:
        return now - self.when < _FRESH


class CameraHealth:
    """`now` is on the service's clock."""

    def __init__(self, configured: Iterable[str], now: float) -> None:
        self._configured, self._started = dict.fromkeys(configured), now
        self._reports: dict[str, _Report] = {}

    def note(self, camera: str, state: FeedState, cause: str | None, now: float) -> None:
        earlier = self._reports.get(camera)
        if earlier and earlier.state in _FAULTS and state == "connecting":
            return
        if not earlier and camera not in self._configured and len(self._reports) >= 2 * limits.CAMERAS:
            others = (name for name in self._reports if name not in self._configured)
            oldest = min(others, key=lambda name: self._reports[name].when, default=None)
            if oldest is None or self._reports[oldest].is_fresh(now):
                raise InputError(f"the service already has {limits.CAMERAS} cameras, which is its limit")
            del self._reports[oldest]
        self._reports[camera] = _Report(state, cause, now)

    def cameras(self, sending: Iterable[CameraStats], now: float) -> list[CameraStats]:
        """`sending` are the cameras that have sent frames, each live or stalled by its frames alone."""
        reporting = (
            camera
            for camera, report in self._reports.items()
            if report.is_fresh(now) and report.state not in ("ended", "stopped")
        )
        cameras = {name: self._unheard(name, now) for name in (*self._configured, *reporting)}
        cameras |= {camera.camera: camera for camera in sending}
        return [self._judged(camera, now) for camera in cameras.values()]

    def _unheard(self, camera: str, now: float) -> CameraStats:
        silent = now - self._started
        report = self._reports.get(camera)
        if silent < _GRACE or (report and report.state == "live" and report.is_fresh(now)):
            return CameraStats(camera, silent=silent, state="connecting")
        return CameraStats(camera, silent=silent, state="failing", cause="no frame since the service started")

    def _judged(self, camera: CameraStats, now: float) -> CameraStats:
        configured, report = camera.camera in self._configured, self._reports.get(camera.camera)
        state, cause = camera.state, camera.cause
        complains = report is not None and report.state in _FAULTS and report.is_fresh(now)
        if report and (complains or report.when >= now - camera.silent):
            if report.state == "stopped":
                state, cause = "failing" if configured else "ended", report.cause
            elif report.state in (*_FAULTS, "ended") or (report.state == "connecting" and report.is_fresh(now)):
                state, cause = report.state, report.cause
        well = state in ("live", "ended") or (state == "connecting" and now - self._started < _GRACE)
        return replace(camera, state=state, cause=cause, healthy=well or not (configured or complains))
