"""A log that bad input cannot flood."""

import logging
import time

from streamreid.text import printable

DATED = "%(asctime)s %(message)s"
"""The format of a service's log."""

_log = logging.getLogger("streamreid")
_INTERVAL = 10.0  # seconds between lines of one kind


class QuietLog:
    """Logs the first problem of each kind, then one every ten seconds with a count of those left out."""

    def __init__(self) -> None:
        self._kinds: dict[str, tuple[float, int]] = {}

    def warn(self, kind: str, detail: object, error: BaseException | None = None) -> None:
        """`kind` is one of a few fixed phrases; `detail` may hold a peer's text; `error` adds a traceback."""
        now = time.monotonic()
        due, left_out = self._kinds.get(kind, (now, 0))
        if now < due:
            self._kinds[kind] = due, left_out + 1
            return
        self._kinds[kind] = now + _INTERVAL, 0
        more = f" (and {left_out:,} more since the last such line)" if left_out else ""
        _log.warning("%s: %s%s", kind, printable(str(detail)[:500]), more, exc_info=error)
