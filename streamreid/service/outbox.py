"""Takes alerts to one output, in order, on a thread of its own."""

import threading
from collections import deque
from collections.abc import Callable
from time import monotonic

from streamreid.alerts.alert import Alert
from streamreid.errors import InputError
from streamreid.service.link_status import LinkStatus

_CAPACITY = 10_000  # alerts; the oldest gives way
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30.0  # seconds between tries

Deliver = Callable[[Alert], None]
"""May take its time. If it raises `InputError` the alert is dropped, and after any other error it is tried again."""


class Outbox:
    def __init__(
        self, status: LinkStatus, deliver: Deliver, wants: Callable[[Alert], bool], give_up_after: float
    ) -> None:
        self._status, self._deliver, self._wants, self._give_up_after = status, deliver, wants, give_up_after
        self._waiting: deque[tuple[Alert, float]] = deque()  # each with its deadline
        self._changed = threading.Condition()
        self._due = 0.0
        self._trying: Alert | None = None
        self._closed = False
        threading.Thread(target=self._run, name=f"streamreid-{status.name}", daemon=True).start()

    def put(self, alerts: list[Alert]) -> None:
        """It never waits for the output."""
        deadline = monotonic() + self._give_up_after
        with self._changed:
            for alert in alerts:
                if alert.kind == "forgotten":
                    self._erase(alert.identity)
                if self._wants(alert):
                    self._waiting.append((alert, deadline))
            self._trim()
            if self._waiting and not self._due:
                self._changed.notify_all()

    def retry_now(self) -> None:
        """For an output that knows that its link is back."""
        with self._changed:
            self._due = 0.0
            self._changed.notify_all()

    def close(self, deadline: float) -> None:
        """An output that works has until `deadline` for what is left."""
        with self._changed:
            self._changed.wait_for(lambda: self._due or not (self._waiting or self._trying), deadline - monotonic())
            if unsent := len(self._waiting) + (self._trying is not None):
                self._status.drop(f"{unsent:,} had not been delivered when the service stopped", unsent)
            self._closed = True
            self._changed.notify_all()

    def _erase(self, identity: int | None) -> None:
        if self._trying and identity in (self._trying.identity, self._trying.previous):
            self._trying = None
        self._waiting = deque(each for each in self._waiting if identity not in (each[0].identity, each[0].previous))

    def _trim(self) -> None:
        while len(self._waiting) > _CAPACITY:
            self._waiting.popleft()
            self._status.drop(f"{_CAPACITY:,} alerts are waiting")

    def _run(self) -> None:
        wait = 0.0
        while taken := self._take():
            delivered = self._try(taken[0])
            wait = 0.0 if delivered else min(max(2 * wait, _FIRST_WAIT), _LONGEST_WAIT)
            with self._changed:
                if self._trying and not delivered:
                    self._waiting.appendleft(taken)
                    self._trim()
                self._trying, self._due = None, monotonic() + wait if wait else 0.0
                self._changed.notify_all()

    def _take(self) -> tuple[Alert, float] | None:
        with self._changed:
            while not self._closed:
                now = monotonic()
                if now < self._due:
                    self._changed.wait(self._due - now)
                elif not self._waiting:
                    self._due = 0.0
                    self._changed.wait()
                elif (taken := self._waiting.popleft())[1] < now:
                    self._status.drop(f"it could not be delivered within {self._give_up_after:g} seconds")
                else:
                    self._trying = taken[0]
                    return taken
        return None

    def _try(self, alert: Alert) -> bool:
        """False if it is worth trying again."""
        try:
            self._deliver(alert)
        except Exception as error:
            self._status.fail_with(error)
            if refused := isinstance(error, InputError):
                self._status.drop(str(error))
            return refused
        self._status.handled += 1
        self._status.recover()
        return True
