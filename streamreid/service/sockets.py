"""The service's two sockets, and who may use them."""

import logging
import os
import secrets
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import zmq

from streamreid.alerts.alert import Alert
from streamreid.decisions import Event
from streamreid.errors import InputError, StreamReidError
from streamreid.service import protocol
from streamreid.service.addresses import beside, checked_address, is_local
from streamreid.service.config import ServiceSettings
from streamreid.service.connection import tune
from streamreid.service.keys import ClientKey, new_client_key, read_service_key
from streamreid.service.logs import QuietLog
from streamreid.service.memory_guard import MemoryGuard
from streamreid.service.protocol import Role

Answer = Callable[[protocol.Message], None]
# Plain integers: pyzmq's enums cost a microsecond at each use.
_NOW, _MORE, _EVENTS, _POLLIN = int(zmq.DONTWAIT), int(zmq.SNDMORE), int(zmq.EVENTS), int(zmq.POLLIN)
_SOURCE = int(zmq.SRCFD)
_SUBSCRIBE, _LAST_UNSUBSCRIBED = b"\x01", b"\x00"  # as an XPUB socket reports them, the second for the empty topic
_PARTS = 10_000  # discarded between two looks at what else is coming in


class Sockets:
    """A ROUTER for requests and an XPUB for events. Neither ever blocks: a peer that does not read loses messages."""

    def __init__(self, settings: ServiceSettings, log: QuietLog) -> None:
        self.address = checked_address(settings.address)
        self._key = read_service_key(Path(settings.keys).expanduser()) if settings.keys else None
        if not self._key and not is_local(self.address):
            raise InputError(
                f"other machines could reach {self.address}, so it needs keys: make them with "
                "`streamreid keys FOLDER --camera NAME --admin NAME`, and pass --keys FOLDER"
            )
        self._roles = {client.public: client.role for client in self._key.allowed.values()} if self._key else {}
        self._events_port = settings.events_port
        self._log = log
        self._authenticator = None
        self._subscribed = False
        self.epoch = secrets.token_hex(8)
        self.seq = 0

    def admit_camera(self) -> ClientKey | None:
        """A camera's key that is kept nowhere and lasts as long as these sockets. None if they need no keys."""
        if not self._key:
            return None
        key = new_client_key(self._key)
        self._roles[key.public] = "camera"
        return key

    def bind(self) -> None:
        self._context = zmq.Context()
        with _new_threads_wait_their_turn():  # the first socket starts ZeroMQ's threads
            self.requests, self.events = self._context.socket(zmq.ROUTER), self._context.socket(zmq.XPUB)
        # Above the protocol's limit, which gets a reply: ZeroMQ drops the whole connection without a word.
        self.requests.maxmsgsize = 2 * protocol.MESSAGE_BYTES
        self.requests.rcvhwm, self.requests.sndhwm = 16, 256  # messages for each peer
        self.events.maxmsgsize = 1024
        self.events.xpub_verbose = True
        try:
            if self._key:
                self._authenticate()
            self.address = self._bind(self.requests, self.address, "requests")
            self.events_address = self._bind(self.events, beside(self.address, self._events_port), "events")
            self.memory_guard = MemoryGuard([self.address, self.events_address], self._log)
        except BaseException:
            self.close()
            raise

    def pending(self) -> bool:
        return bool(self.requests.get(_EVENTS) & _POLLIN)  # type: ignore[operator]

    def receive(self) -> tuple[protocol.Request | protocol.Error, bytes, Answer, Role]:
        """The next request or its refusal, the routing id of its sender, the way to answer, and the role."""
        requests = self.requests
        peer = requests.recv()
        body = requests.recv(copy=False)
        try:  # noqa: SIM105 (`suppress` would cost more than the call)
            self.memory_guard.finished.add(body.get(_SOURCE))  # type: ignore[arg-type]
        except zmq.ZMQError:  # ZeroMQ could not learn the peer's address, and then keeps no descriptor either
            pass
        role: Role = self._roles[body.get("User-Id")] if self._key else "admin"  # type: ignore[index,arg-type]
        delimited = body.more and not len(body)  # as a REQ socket sends it
        if delimited:
            body = requests.recv(copy=False)
        answer = partial(self._send, peer, delimited)
        if not body.more:
            return protocol.decode_request(body.buffer), peer, answer, role
        parts = 0
        while requests.recv(copy=False).more:
            if not (parts := parts + 1) % _PARTS:
                self.memory_guard.watch()
        return protocol.Error("invalid", "a message must have exactly one part"), peer, answer, role

    def publish(self, events: list[Event], alerts: Sequence[Alert] = ()) -> None:
        self.seq += len(events)
        if self._subscribed:
            self.events.send(protocol.encode(protocol.Events(self.epoch, self.seq, events, list(alerts))), _NOW)

    def greet(self) -> None:
        """A heartbeat tells a new subscriber that its subscription is live."""
        for _ in range(100):  # bounded, as a peer can send subscriptions without end
            if not self.events.get(_EVENTS) & _POLLIN:  # type: ignore[operator]
                break
            if (message := self.events.recv()).startswith(_SUBSCRIBE):
                self._subscribed = True
            elif message == _LAST_UNSUBSCRIBED:
                self._subscribed = False
            self.publish([])

    def close(self) -> None:
        self.requests.close(linger=200)  # ms, for the last acknowledgements to leave
        self.events.close(linger=200)
        if self._authenticator:
            self._authenticator.stop()
        self._context.term()

    def callback(self, domain: str, key: bytes) -> bool:
        """Whether to admit a client's key; pyzmq's authenticator calls this by name."""
        role = self._roles.get(key.decode())
        admitted = role is not None and (domain == "requests" or role != "camera")
        if not admitted:
            self._log.warn("refused a key", f"{key.decode()} is not allowed on the socket for {domain}")
        return admitted

    def _send(self, peer: bytes, delimited: bool, reply: protocol.Message) -> None:
        data = protocol.encode(reply)
        self.requests.send(peer, _NOW | _MORE)
        if delimited:
            self.requests.send(b"", _NOW | _MORE)
        self.requests.send(data, _NOW)

    def _authenticate(self) -> None:
        from zmq.auth.thread import ThreadAuthenticator  # loads asyncio

        unheard = logging.Logger("zmq.auth", logging.CRITICAL)  # it would log each refusal
        authenticator = ThreadAuthenticator(self._context, log=unheard)
        for domain in ("requests", "events"):
            authenticator.configure_curve_callback(domain, self)
        authenticator.start()
        self._authenticator = authenticator  # type: ignore[assignment]

    def _bind(self, listener: zmq.Socket, address: str, domain: str) -> str:
        tune(listener, address)
        # A domain also turns away ZMTP 1, whose framing is so loose that a web page's POST can pass for it.
        listener.zap_domain = domain.encode()
        if address.startswith("ipc://") and _listening(address.removeprefix("ipc://")):
            raise StreamReidError(f"cannot listen on {address}: it is in use")
        try:
            if self._key:
                listener.curve_secretkey, listener.curve_server = self._key.secret.encode(), True
            listener.bind(address)
        except zmq.ZMQError as error:
            hint = "; is another service running there?" if error.errno == zmq.EADDRINUSE else ""
            raise StreamReidError(f"cannot listen on {address}: {zmq.strerror(error.errno or 0)}{hint}") from error
        return listener.getsockopt_string(zmq.LAST_ENDPOINT)


@contextmanager
def _new_threads_wait_their_turn() -> Iterator[None]:
    """Threads that are started within this do not interrupt the loop when they wake on its core.

    Otherwise each message costs two switches of thread, where many can share them. Threads inherit the policy; ZeroMQ's
    own option for it would abort the process on a system that refuses.
    """
    with ExitStack() as stack:
        with suppress(AttributeError, OSError):  # Linux alone has it
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                stack.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield


def _listening(path: str) -> bool:
    """Whether binding would take `path` from a live socket or delete a file: ZeroMQ does both silently."""
    if not Path(path).is_socket():
        return Path(path).exists()
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(path) == 0
