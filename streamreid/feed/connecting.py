"""Opens a camera, and tries again until it answers."""

import logging
import threading
from collections.abc import Callable

from streamreid.feed.reporter import ReportState
from streamreid.inputs.video import Unreachable, Video
from streamreid.text import printable

_log = logging.getLogger("streamreid")
FIRST_WAIT, LONGEST_WAIT = 0.25, 8.0  # seconds between tries to reach a camera


def unreported(*_: object) -> None:
    pass


def connect(
    name: str,
    open_source: Callable[[], Video],
    stop: threading.Event,
    wait: float = 0.0,
    report: ReportState = unreported,
) -> Video | None:
    """Try until the camera answers, after `wait` seconds and then ever longer. None once stopped."""
    failed = False
    while not stop.wait(wait):
        try:
            video = open_source()
        except Unreachable as error:
            report("failing", str(error))
            if not failed:
                _log.warning("%s: %s; trying again until it answers", printable(name), error)
            failed, wait = True, longer_wait(wait)
        else:
            if failed:
                _log.warning("%s: connected", printable(name))
            return video
    return None


def longer_wait(wait: float) -> float:
    return min(max(2 * wait, FIRST_WAIT), LONGEST_WAIT)
