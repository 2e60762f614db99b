"""Tells the service what a camera's frames cannot: that it is connecting, why it is down, or that it has ended."""

import re
import threading
from collections.abc import Set
from typing import Protocol

from streamreid.cameras.passwords import masked
from streamreid.errors import StreamReidError
from streamreid.service import protocol
from streamreid.service.connection import Connection, KeyPath

_REPEAT = 1.0  # seconds between reports while a camera is not live, so that a restarted service learns of it
_URL = re.compile(r"\w+://\S*[^\s:;,]")


class ReportState(Protocol):
    def __call__(self, state: protocol.FeedState, cause: str | None = None, /) -> None: ...


class Reporter:
    """It has a thread and a connection of its own, since a camera's thread may hang while it connects."""

    def __init__(self, camera: str, secrets: Set[str], address: str, key: KeyPath) -> None:
        self._camera, self._secrets = camera, secrets
        self._connection = Connection(address, key)
        self._message = protocol.SetState(camera, "connecting")
        self._changed = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name=f"reporter {camera}", daemon=True)
        self._thread.start()

    def __call__(self, state: protocol.FeedState, cause: str | None = None) -> None:
        """From any thread. No URL goes to the service, as even its path can be a secret."""
        cause = cause and _URL.sub("the stream", masked(cause, self._secrets))[: protocol.CAUSE_LENGTH]
        cause = cause and cause.encode(errors="replace").decode()  # a file's name need not be valid text
        self._message = protocol.SetState(self._camera, state, cause)
        self._changed.set()

    def close(self) -> None:
        """The last report gets one more try."""
        self._closing = True
        self._changed.set()
        self._thread.join()
        self._connection.close()

    def _run(self) -> None:
        delivered = None
        while True:
            closing, message = self._closing, self._message
            if (message is not delivered or message.state != "live") and self._send(message):
                delivered = message
            if closing:
                return
            self._changed.wait(_REPEAT)
            self._changed.clear()

    def _send(self, message: protocol.SetState) -> bool:
        try:
            self._connection.ask(message, _REPEAT, _REPEAT / 4)
        except StreamReidError:  # the camera's own client warns of a service that is away
            return False
        return True
