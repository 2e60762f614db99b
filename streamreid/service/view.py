"""The service as other threads of its own process see it: the console, and the metrics page."""

import queue
from typing import Any

from streamreid.errors import StreamReidError
from streamreid.service import protocol
from streamreid.service.loop import Loop
from streamreid.service.manager import Manager
from streamreid.service.metrics import Exporter
from streamreid.service.thumbnails import Thumbnail, Thumbnails, Track

_PATIENCE = 5.0  # seconds, after which the loop counts as stuck
_READING = 30.0  # seconds for an answer that takes work off the loop


class View(Manager):
    """`Client`'s gallery calls without a socket. Thread-safe."""

    def __init__(self, loop: Loop, thumbnails: Thumbnails) -> None:
        self._loop, self._thumbnails = loop, thumbnails
        self._exporter = Exporter(loop.tally, self.stats)

    def thumbnails(self, identity: int) -> list[Thumbnail]:
        """Oldest first."""
        return self._thumbnails.of(identity)

    def crop(self, track: Track) -> bytes | None:
        """A JPEG of whoever is on a live track."""
        return self._thumbnails.latest(track)

    def metrics(self) -> tuple[bytes, str]:
        """The Prometheus page, and its content type."""
        return self._exporter.render()

    def health(self) -> tuple[bool, str]:
        """Healthy means that the loop answers and the gallery is being saved."""
        try:
            problem = self.stats().problem
        except StreamReidError as error:
            problem = str(error)
        return problem is None, problem or "ok"

    def _ask(self, request: protocol.Message) -> Any:
        checked = protocol.decode_request(protocol.encode(request))  # the same bounds as over the wire
        replies: queue.SimpleQueue[protocol.Message] = queue.SimpleQueue()
        self._loop.post(lambda: self._loop.handle(checked, b"", replies.put))
        patience = _READING if isinstance(request, protocol.GetReport | protocol.Search) else _PATIENCE
        try:
            reply = replies.get(timeout=patience)
        except queue.Empty:
            raise StreamReidError(f"the service did not answer within {patience:g} seconds") from None
        if isinstance(reply, protocol.Error):
            raise reply.exception()
        return reply
