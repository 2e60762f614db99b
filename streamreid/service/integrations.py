"""Plugins that live beside the service, each started by a table of the settings file that bears its name."""

import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Protocol

from streamreid import registry
from streamreid.errors import StreamReidError
from streamreid.service.client import Client
from streamreid.service.keys import ClientKey
from streamreid.service.status import Status
from streamreid.service.view import View

_CLOSE = 1.0  # seconds that all integrations together get to close
_RESTART = 5.0  # seconds before work that failed is started again


class Integration(Protocol):
    Settings: ClassVar[Any]
    """The msgspec type of its table. A `Secret` or `Path` in it is read as the settings file means it."""

    def __init__(self, settings: Any, host: "Host") -> None:
        """Start, without waiting for the network. The service already answers."""

    def close(self) -> None:
        """The service still answers, and waits for a second at most."""


class Host:
    """What the service offers its integrations. Any thread may use it."""

    def __init__(
        self,
        view: View,
        address: str,
        key: ClientKey | None,
        tables: Mapping[str, Any],
        folder: Path | None,
        statuses: list[Status],
    ) -> None:
        self.view = view
        """Reads and changes the gallery and the log, as an admin's `Client` does."""
        self.tables = tables
        """The settings of every integration, by name."""
        self.folder = folder
        """The state folder; None if nothing may be kept on disk."""
        self.stopping = threading.Event()
        self._address, self._key, self._statuses = address, key, statuses
        self._running: list[Integration] = []

    def client(self, timeout: float = 0.2) -> Client:
        """A connection that may send tracks, whether or not the service takes keys. The caller closes it."""
        return Client(self._address, timeout=timeout, key=self._key)

    def status(self, name: str) -> Status:
        """A new line in health, stats and metrics."""
        self._statuses.append(status := Status(name))
        return status

    def run(self, status: Status, work: Callable[[], None]) -> None:
        """Call `work` on a thread of its own. If it raises, that is the status's problem, and it is called again."""

        def keep_running() -> None:
            while not self.stopping.is_set():
                try:
                    return work()
                except StreamReidError as error:
                    if not self.stopping.is_set():
                        status.fail(str(error))
                except Exception as error:
                    status.fail(f"internal error ({type(error).__name__}): see the service's log", error)
                self.stopping.wait(_RESTART)

        threading.Thread(target=keep_running, name=f"streamreid-{status.name}", daemon=True).start()

    def start(self) -> None:
        for name, settings in self.tables.items():
            self._running.append(registry.load("integrations", name)(settings, self))

    def close(self) -> None:
        self.stopping.set()
        closers = [threading.Thread(target=each.close, name="streamreid-close", daemon=True) for each in self._running]
        deadline, self._running = time.monotonic() + _CLOSE, []
        for closer in closers:
            closer.start()
        for closer in closers:
            closer.join(max(0.0, deadline - time.monotonic()))
