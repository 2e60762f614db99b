"""Plugins that live beside the service, each started by a table of the settings file that bears its name."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Protocol

from streamreid import registry
from streamreid.alerts.alert import Alert
from streamreid.service.client import Client
from streamreid.service.config import Config
from streamreid.service.keys import ClientKey
from streamreid.service.link_status import LinkStatus
from streamreid.service.local_client import LocalClient
from streamreid.service.loop import Loop
from streamreid.service.outbox import Deliver, Outbox

_DRAIN, _CLOSE = 0.5, 1.0  # seconds that all outputs together get for their last alerts, and all integrations to close
_RESTART = 5.0  # seconds before work that failed is started again


class Integration(Protocol):
    Settings: ClassVar[Any]
    """The msgspec type of its table. A `Secret` or `Path` in it is read as the settings file means it."""

    def __init__(self, settings: Any, host: Host) -> None:
        """Start, without waiting for the network. The service already answers."""

    def close(self) -> None:
        """The service still answers, and waits for a second at most."""


class Host:
    """What the service offers its integrations. Any thread may use it, but `output` is for the start."""

    def __init__(
        self, config: Config, loop: Loop, local: LocalClient, address: str, key: ClientKey | None, folder: Path | None
    ) -> None:
        self.local = local
        """Reads and changes the gallery and the log, as an admin's `Client` does."""
        self.tables = config.integrations
        """The settings of every integration, by name."""
        self.visits = config.visits
        self.folder = folder
        """The state folder; None if nothing may be kept on disk."""
        self.stopping = threading.Event()
        self._address, self._key, self._loop, self._alerts = address, key, loop, config.alerts
        self._outboxes: list[Outbox] = []
        self._running: list[Integration] = []

    def client(self, timeout: float = 0.2) -> Client:
        """A connection that may send tracks, whether or not the service takes keys. The caller closes it."""
        return Client(self._address, timeout=timeout, key=self._key)

    def status(self, name: str) -> LinkStatus:
        """A new line in health, stats and metrics."""
        self._loop.statuses.append(status := LinkStatus(name))
        return status

    def output(self, status: LinkStatus, deliver: Deliver, wants: Callable[[Alert], bool] = lambda _: True) -> Outbox:
        """Have `deliver` called with every alert that is wanted. `wants` runs on the loop, so it must be instant."""
        self._outboxes.append(outbox := Outbox(status, deliver, wants, self._alerts.give_up_after))
        return outbox

    def run(self, status: LinkStatus, work: Callable[[], None]) -> None:
        """Call `work` on a thread of its own. If it raises, that is the status's problem, and it is called again."""

        def keep_running() -> None:
            while not self.stopping.is_set():
                try:
                    return work()
                except Exception as error:
                    if not self.stopping.is_set():
                        status.fail_with(error)
                self.stopping.wait(_RESTART)

        threading.Thread(target=keep_running, name=f"streamreid-{status.name}", daemon=True).start()

    def start(self) -> None:
        for name, settings in self.tables.items():
            self._running.append(registry.load("integrations", name)(settings, self))
        self._loop.alerts.open(self._outboxes)

    def close(self) -> None:
        deadline = time.monotonic() + _DRAIN
        for outbox in self._outboxes:
            outbox.close(deadline)
        self.stopping.set()
        closers = [threading.Thread(target=each.close, name="streamreid-close", daemon=True) for each in self._running]
        deadline, self._running = time.monotonic() + _CLOSE, []
        for closer in closers:
            closer.start()
        for closer in closers:
            closer.join(max(0.0, deadline - time.monotonic()))
