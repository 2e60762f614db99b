"""A client's end of the request socket."""

import itertools
import math
import os
import secrets
import threading
import time
import weakref
from pathlib import Path
from typing import Any

import zmq

from streamreid.errors import InputError, StreamReidError
from streamreid.service import protocol
from streamreid.service.addresses import checked_address, is_local
from streamreid.service.keys import ClientKey, read_client_key

KeyPath = str | os.PathLike[str] | ClientKey | None
_NOW, _POLLIN = int(zmq.DONTWAIT), int(zmq.POLLIN)  # pyzmq's enums cost a microsecond at each use


def tune(socket: zmq.Socket, address: str) -> None:
    """The options that both ends share."""
    socket.linger = 0
    socket.ipv6 = address.startswith("tcp://[")
    # TCP keepalive finds dead peers. ZMTP heartbeats would also drop a healthy peer whose queue is full.
    socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl, socket.tcp_keepalive_cnt = 1, 5, 2, 3


def ready(socket: zmq.Socket, deadline: float, event: int = _POLLIN) -> bool:
    """Wait for `event` until `deadline`, on the clock of `time.monotonic`."""
    return bool(zmq.zmq_poll([(socket, event)], max(0, math.ceil((deadline - time.monotonic()) * 1000))))


class Connection:
    """Sends requests and receives replies. ZeroMQ reconnects it whenever the service is back.

    In a forked child it is a new connection, as ZeroMQ's threads stay behind in the parent.
    """

    def __init__(self, address: str, key: KeyPath = None) -> None:
        self.address = checked_address(address)
        key = key or os.environ.get("STREAMREID_KEY")
        self._key = key if isinstance(key, ClientKey) else read_client_key(Path(key)) if key else None
        self.ids = itertools.count(1)
        self.begin()
        self._own: zmq.Socket | None = self.open(zmq.DEALER, self.address)
        _open.add(self)

    def begin(self) -> None:
        """Start on this process's use of the connection."""
        self.session = secrets.token_hex(4)
        """Differs between connections, and between a parent and its child."""
        self.lock = threading.Lock()
        """Held around each exchange: a socket takes one thread at a time."""
        self._own = None

    @property
    def _socket(self) -> zmq.Socket:
        if self._own is None:
            self._own = self.open(zmq.DEALER, self.address)
        return self._own

    def open(self, kind: int, address: str) -> zmq.Socket:
        """A socket to the service, with this connection's key."""
        socket: zmq.Socket = zmq.Context.instance().socket(kind)
        tune(socket, address)
        if kind == zmq.DEALER:
            socket.immediate = True  # or frames queue up for an absent service, to arrive as a stale burst
            socket.sndhwm = 16
        socket.connect_timeout = 2000  # ms; the system's own retries back off to minutes
        socket.tcp_maxrt = 10_000  # ms; keepalive does not run while data is unacknowledged
        try:
            if self._key:
                socket.curve_publickey = self._key.public.encode()
                socket.curve_secretkey = self._key.secret.encode()
                socket.curve_serverkey = self._key.service.encode()
            socket.connect(address)
        except zmq.ZMQError as error:
            socket.close()
            raise InputError(f"cannot connect to {address}: {error}") from error
        return socket

    def send(self, request: protocol.Message, deadline: float) -> bool:
        """False if the service could not be reached by `deadline`."""
        if self._socket.closed:
            raise StreamReidError("this connection is closed")
        data = protocol.encode(request)
        if len(data) > protocol.MESSAGE_BYTES:
            raise InputError(protocol.oversized(len(data)))
        while True:
            try:
                self._socket.send(data, _NOW)  # copied: lending the bytes would wake a thread to release them
                return True
            except zmq.Again:
                if time.monotonic() >= deadline or not ready(self._socket, deadline, zmq.POLLOUT):
                    return False

    def receive(self, deadline: float) -> protocol.Message | None:
        return protocol.decode_reply(self._socket.recv()) if ready(self._socket, deadline) else None

    def ask(self, request: protocol.Message, seconds: float, connecting: float = math.inf) -> Any:
        """The reply to one request, of whose `seconds` at most `connecting` go on reaching the service."""
        with self.lock:
            deadline = time.monotonic() + seconds
            request.id = next(self.ids)
            if not self.send(request, min(deadline, time.monotonic() + connecting)):
                raise StreamReidError(self.silence())
            while reply := self.receive(deadline):
                if reply.id == request.id:
                    if isinstance(reply, protocol.Error):
                        raise reply.exception()
                    return reply
        unsure = "; the change may still have been made" if isinstance(request, protocol.Changing) else ""
        raise StreamReidError(f"the service at {self.address} did not answer within {seconds:g} seconds{unsure}")

    def silence(self) -> str:
        """The likely causes of hearing nothing: a refused key looks the same as no service."""
        if self._key:
            hint = " with --keys, and is this key on its allow-list?"
        else:
            hint = ", and does it need a key?" if is_local(self.address) else "? Off loopback it also needs a key."
        return f"no answer from {self.address}: is `streamreid serve` running there{hint}"

    def close(self) -> None:
        with self.lock:
            self._socket.close()
            _open.discard(self)


def _begin_in_child() -> None:
    for connection in _open:
        connection.begin()


_open: weakref.WeakSet[Connection] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_begin_in_child)
