"""Starts every camera's process, starts it again when it crashes or hangs, and stops them all."""

import logging
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from streamreid.errors import StreamReidError
from streamreid.feed.settings import CameraSettings
from streamreid.run.orders import Exit, Orders
from streamreid.run.process import CameraProcess
from streamreid.service.addresses import from_this_machine
from streamreid.service.protocol import CameraStats, FeedState
from streamreid.service.server import Server, cores
from streamreid.text import printable

_log = logging.getLogger("streamreid")
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30.0  # seconds before a restart
_STABLE = 60.0  # seconds of running, after which a process's next restart has the first wait again
# Seconds for which a camera may be stalled. A process that has merely lost its stream says "failing" well before.
_HUNG = 60.0
_STOP = 8.0  # seconds that the cameras get to end their tracks and recordings: a read gives up after 5


@dataclass
class _Supervised:
    name: str
    settings: CameraSettings
    process: CameraProcess | None = None
    due: float = 0.0
    """When to start a process."""
    wait: float = 0.0
    """Seconds before its latest restart."""
    state: str = "connecting"


class Supervisor:
    """Any thread may call `picture`. The rest is for one thread, which must outlive the cameras."""

    def __init__(self, cameras: Mapping[str, CameraSettings]) -> None:
        self._cameras = {name: _Supervised(name, settings) for name, settings in cameras.items()}
        self._threads = max(1, cores() // max(1, len(cameras)))

    @property
    def finished(self) -> bool:
        """Whether all the cameras were recordings, and none is left to play."""
        return bool(self._cameras) and all(camera.due == math.inf for camera in self._cameras.values())

    def picture(self, name: str) -> bytes | None:
        """None unless the camera is live: an old picture would pass for the present."""
        camera = self._cameras.get(name)
        process = camera.process if camera and camera.state == "live" else None
        return process.picture() if process else None

    def tend(self, server: Server) -> None:
        """Call it a few times a second."""
        stats: dict[str, CameraStats] = {}
        with suppress(StreamReidError):  # the cameras go on while the service is busy
            stats = {camera.camera: camera for camera in server.local.stats().cameras}
        for camera in self._cameras.values():
            if camera.name in stats:
                self._watch(camera, stats[camera.name], server)
            if camera.process and (status := camera.process.status()) is not None:
                self._on_exit(camera, status, server)
            if not camera.process and time.monotonic() >= camera.due:
                self._start(camera, server)

    def close(self) -> None:
        processes = [camera.process for camera in self._cameras.values() if camera.process]
        for process in processes:
            process.ask_to_stop()
        deadline = time.monotonic() + _STOP
        for process in processes:
            process.close(deadline)

    def _start(self, camera: _Supervised, server: Server) -> None:
        address = from_this_machine(server.address)
        orders = Orders(camera.name, _dated(camera.settings), address, server.camera_key, self._threads)
        try:
            camera.process = CameraProcess(orders)
        except OSError as error:
            self._crashed(camera, f"its process cannot be started: {error.strerror}", server)

    def _watch(self, camera: _Supervised, stats: CameraStats, server: Server) -> None:
        if stats.state == "live" != camera.state:
            _log.info("%s: live", printable(camera.name))
        camera.state = stats.state
        age = time.monotonic() - camera.process.started if camera.process else 0.0
        if stats.state == "stalled" and min(stats.silent, age) > _HUNG:
            self._crashed(camera, f"its process sent nothing for {_HUNG:g} seconds", server)

    def _on_exit(self, camera: _Supervised, status: int, server: Server) -> None:
        if status in (Exit.ENDED, Exit.FAILED):
            self._end(camera)
            camera.due = math.inf
            if status == Exit.ENDED:
                _report(server, camera, "ended")  # in case the process could not
        elif status == Exit.RETRY:
            self._restart_later(camera)
        else:
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            self._crashed(camera, f"its process {how}", server)

    def _crashed(self, camera: _Supervised, cause: str, server: Server) -> None:
        self._restart_later(camera)
        _log.warning("%s: %s; starting it again in %g s", printable(camera.name), cause, camera.wait)
        _report(server, camera, "failing", cause)

    def _restart_later(self, camera: _Supervised) -> None:
        now = time.monotonic()
        proved = camera.process is not None and now - camera.process.started > _STABLE
        camera.wait = _FIRST_WAIT if proved else min(max(2 * camera.wait, _FIRST_WAIT), _LONGEST_WAIT)
        camera.due = now + camera.wait
        self._end(camera)

    def _end(self, camera: _Supervised) -> None:
        process, camera.process = camera.process, None
        if process:
            process.close()


def _report(server: Server, camera: _Supervised, state: FeedState, cause: str | None = None) -> None:
    with suppress(StreamReidError):
        server.local.set_state(camera.name, state, cause)


def _dated(settings: CameraSettings) -> CameraSettings:
    """Each process records to a file of its own, or a restart would wipe what led up to it."""
    if not settings.record:
        return settings
    path = Path(settings.record)
    return replace(settings, record=str(path.with_stem(f"{path.stem}-{datetime.now():%Y%m%d-%H%M%S}")))
