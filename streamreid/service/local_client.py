"""The service as other threads of its own process see it: the console, and the metrics page."""

import queue
import time
from collections.abc import Callable
from typing import Any

from streamreid.errors import StreamReidError
from streamreid.service import protocol
from streamreid.service.alert_dispatcher import Situation
from streamreid.service.loop import Loop
from streamreid.service.manager import Manager
from streamreid.service.metrics import Exporter
from streamreid.service.thumbnails import Thumbnail, Thumbnails, Track
from streamreid.service.visit_store import VisitStore
from streamreid.text import printable
from streamreid.visits import times
from streamreid.visits.reader import Reader

_PATIENCE = 5.0  # seconds, after which the loop counts as stuck
_READING = 30.0  # seconds for an answer that takes work off the loop
_NAMED = 20  # cameras that health names

Pictures = Callable[[str], bytes | None]
"""A camera's name to its live picture."""


class LocalClient(Manager):
    """`Client`'s gallery calls without a socket. Thread-safe."""

    def __init__(
        self, loop: Loop, visit_store: VisitStore, thumbnails: Thumbnails, pictures: Pictures | None = None
    ) -> None:
        self._pictures, self.has_pictures = pictures, pictures is not None
        self._loop, self._visit_store, self._thumbnails = loop, visit_store, thumbnails
        self._exporter = Exporter(loop.counters, self.stats)

    def thumbnails(self, identity: int) -> list[Thumbnail]:
        """Oldest first."""
        return self._thumbnails.of(identity)

    def crop(self, track: Track) -> bytes | None:
        """A JPEG of whoever is on a live track."""
        return self._thumbnails.latest(track)

    def picture(self, camera: str) -> bytes | None:
        """Under `run`, a JPEG of a live camera's picture with its identities drawn. It may take a second."""
        return self._pictures(camera) if self._pictures else None

    def set_state(self, camera: str, state: protocol.FeedState, cause: str | None = None) -> None:
        """Speak for a camera's feed that no longer can."""
        self._ask(protocol.SetState(camera, state, cause))

    def situation(self) -> Situation:
        """Who is where, as the alerts until now have told it."""
        return self._await(lambda answer: answer(self._loop.alerts.situation()), _PATIENCE)

    def visitors_today(self) -> int | None:
        """The report's figure, up to three seconds old; None if the log is turned off."""
        today = times.day_around(time.time(), None)
        return (
            self._visit_store.peek(lambda reader: reader.count_visitors(*today))
            if self._visit_store.recording
            else None
        )

    def last_sightings(self) -> dict[int, tuple[float, str]]:
        """When and in which camera each named person was last confirmed, up to three seconds old."""
        return self._visit_store.peek(Reader.last_sightings)

    def metrics(self) -> tuple[bytes, str]:
        """The Prometheus page, and its content type."""
        return self._exporter.render()

    def health(self) -> tuple[bool, str]:
        """Whether the loop answers, saving works and no camera or link is down, with a line for each problem."""
        try:
            stats = self.stats()
        except StreamReidError as error:
            return False, str(error)
        down = [camera for camera in stats.cameras if not camera.healthy]
        problems = [stats.problem] if stats.problem else []
        for camera in down[:_NAMED]:
            problems.append(
                printable(f"camera {camera.camera} is {camera.state}{f': {camera.cause}' if camera.cause else ''}")
            )
        if len(down) > _NAMED:
            problems.append(f"and {len(down) - _NAMED:,} more cameras")
        problems += [f"{link.name}: {link.problem}" for link in stats.links if link.problem]
        losses = [f"{link.name}: {link.dropped:,} dropped since the start" for link in stats.links if link.dropped]
        return not problems, "\n".join((problems or ["ok"]) + losses)

    def _ask(self, request: protocol.Message) -> Any:
        checked = protocol.decode_request(protocol.encode(request))  # the same bounds as over the wire
        patience = _READING if isinstance(request, protocol.GetReport | protocol.Search) else _PATIENCE
        reply = self._await(lambda answer: self._loop.handle(checked, b"", answer), patience)
        if isinstance(reply, protocol.Error):
            raise reply.exception()
        return reply

    def _await(self, work: Callable[[Callable[[Any], None]], None], patience: float) -> Any:
        """Run `work` on the loop, and wait for what it answers."""
        replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._loop.post(lambda: work(replies.put))
        try:
            return replies.get(timeout=patience)
        except queue.Empty:
            raise StreamReidError(f"the service did not answer within {patience:g} seconds") from None
