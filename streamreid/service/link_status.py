"""How an integration's link to another system is doing."""

import logging

from streamreid.errors import StreamReidError
from streamreid.service import protocol
from streamreid.service.logs import QuietLog
from streamreid.text import printable

_log = logging.getLogger("streamreid")


class LinkStatus:
    """Any thread may write it. It is shown in health, stats and metrics, so it must be given no secret."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.handled = 0
        """Messages that were delivered or taken in."""
        self.dropped = 0
        self.problem: str | None = None
        self._quiet = QuietLog()

    def fail(self, problem: str, error: BaseException | None = None) -> None:
        """The service is unhealthy until `recover`. `error` adds a traceback to the log."""
        problem = printable(problem[: protocol.CAUSE_LENGTH])
        if problem != self.problem:
            self._quiet.warn(self.name, problem, error)
        self.problem = problem

    def fail_with(self, error: Exception) -> None:
        if isinstance(error, StreamReidError):
            self.fail(str(error))
        else:
            self.fail(f"internal error ({type(error).__name__}): see the service's log", error)

    def recover(self) -> None:
        if self.problem:
            _log.info("%s: working again", self.name)
        self.problem = None

    def drop(self, why: str, count: int = 1) -> None:
        self.dropped += count
        self._quiet.warn(f"{self.name} dropped a message", why)

    def stats(self) -> protocol.LinkStats:
        return protocol.LinkStats(self.name, self.handled, self.dropped, self.problem)
