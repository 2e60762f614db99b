"""Follows a service's events, through lost messages and restarts."""

import math
import time
from collections import deque
from collections.abc import Iterator
from typing import Any, Self

import zmq
from msgspec import Struct

from streamreid.alerts.alert import Alert
from streamreid.decisions import Event
from streamreid.errors import StreamReidError
from streamreid.service import protocol
from streamreid.service.addresses import DEFAULT_ADDRESS, beside
from streamreid.service.connection import Connection, KeyPath, ready
from streamreid.service.protocol import Snapshot

_SILENCE = 4 * protocol.HEARTBEAT  # seconds after which the service is looked for again


class Notice(Struct, frozen=True):
    """One event, with its place in the stream of one run of the service."""

    epoch: str
    seq: int
    event: Event


class Subscriber:
    """Yields a `Snapshot`, then a `Notice` for each event after it. A gap or a restart brings a new snapshot.

    Or else it gives alerts, through `receive_alert`. Use one subscriber for either.
    """

    def __init__(self, address: str = DEFAULT_ADDRESS, *, key: KeyPath = None) -> None:
        self.gaps = 0
        """How often events were lost, restarts included."""
        self._connection = Connection(address, key)
        self._session = self._connection.session
        self._socket: zmq.Socket | None = None
        self._socket_epoch = ""
        self._heard = 0.0
        self._epoch: str | None = None
        self._seq = 0
        self._asked: tuple[int, float] | None = None
        self._behind = False
        self._ready: deque[Notice | Snapshot] = deque()
        self._alerts: deque[Alert] = deque()

    def wait_ready(self, seconds: float = 10.0) -> None:
        """Return once the service answers, or raise `StreamReidError`."""
        self._connection.ask(protocol.Hello(), seconds)

    def receive(self, timeout: float | None = None) -> Notice | Snapshot | None:
        """The next item, or None after `timeout` seconds."""
        return self._next(self._ready, self._alerts, timeout)

    def receive_alert(self, timeout: float | None = None) -> Alert | None:
        """The next alert, or None after `timeout` seconds."""
        return self._next(self._alerts, self._ready, timeout)

    def _next[T](self, wanted: deque[T], unwanted: deque[Any], timeout: float | None) -> T | None:
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        if self._session != self._connection.session:  # this is a forked child
            self._session, self._asked = self._connection.session, None
            self._drop()
        while not wanted:
            soon = min(deadline, time.monotonic() + protocol.HEARTBEAT)
            if self._socket is None:
                self._find(soon)
            elif self._behind:
                self._catch_up(soon)
            else:
                self._listen(self._socket, soon)
            unwanted.clear()
            if time.monotonic() >= deadline:
                break
        return wanted.popleft() if wanted else None

    def __iter__(self) -> Iterator[Notice | Snapshot]:
        return iter(self.receive, None)  # type: ignore[return-value]

    def close(self) -> None:
        self._drop()
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _find(self, deadline: float) -> None:
        """Ask where the events are: their port may change with each start of the service."""
        if isinstance(welcome := self._poll(protocol.Hello(), deadline), protocol.Welcome):
            if welcome.role == "camera":
                raise StreamReidError("a camera key may not watch events: use a viewer or admin key")
            address = beside(self._connection.address, welcome.events.rpartition(":")[2])
            self._socket = self._connection.open(zmq.SUB, address)
            self._socket.subscribe(b"")
            self._socket_epoch, self._heard = welcome.epoch, time.monotonic()

    def _listen(self, socket: zmq.Socket, deadline: float) -> None:
        if not ready(socket, deadline):
            if time.monotonic() - self._heard > _SILENCE:
                self._drop()
            return
        self._heard = time.monotonic()
        batch = protocol.decode_reply(socket.recv())
        if not isinstance(batch, protocol.Events):
            return
        self._alerts.extend(batch.alerts)
        first = batch.seq - len(batch.events) + 1
        if batch.epoch != self._socket_epoch:
            self._drop()
        elif batch.epoch != self._epoch or first > self._seq + 1:
            self._behind = True
        elif batch.seq > self._seq:
            numbered = enumerate(batch.events, first)
            self._ready.extend(Notice(batch.epoch, seq, event) for seq, event in numbered if seq > self._seq)
            self._seq = batch.seq

    def _catch_up(self, deadline: float) -> None:
        """Start again from a snapshot. The subscription is live by now, so nothing after it is missed."""
        if isinstance(snapshot := self._poll(protocol.GetSnapshot(), deadline), Snapshot):
            self._behind = False
            if snapshot.epoch != self._socket_epoch:
                self._drop()
                return
            self.gaps += self._epoch is not None
            self._epoch, self._seq = snapshot.epoch, snapshot.seq
            self._ready.append(snapshot)

    def _poll(self, request: protocol.Message, deadline: float) -> protocol.Message | None:
        """The reply to `request` if it is here by `deadline`. A later call goes on waiting for the same reply."""
        if self._asked is None or time.monotonic() - self._asked[1] > _SILENCE:
            request.id = next(self._connection.ids)
            if not self._connection.send(request, deadline):
                return None
            self._asked = request.id, time.monotonic()
        while reply := self._connection.receive(deadline):
            if reply.id == self._asked[0]:
                self._asked = None
                if isinstance(reply, protocol.Error):
                    raise reply.exception()
                return reply
        return None

    def _drop(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None
