"""A connection to an MQTT broker that comes back by itself."""

import secrets
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion

from streamreid.service.link_status import LinkStatus
from streamreid.tls import client_context
from streamreid_plugins.mqtt.settings import MqttSettings

_KEEPALIVE = 10  # seconds; either side notices within twice that time that the other has gone silent
_FIRST_WAIT, _LONGEST_WAIT = 0.25, 5.0  # seconds between tries
_FAREWELL = 0.5  # seconds for the last will to leave


class Broker:
    """Each connection is a clean session, so nothing stale is sent after a break. Its `status` says why it is down.

    `on_connect` is called once `topics` have been asked for. It and `on_message` run on the network's thread, so they
    must be quick. `will` is a topic and a payload, which is retained when the connection ends in any way.
    """

    def __init__(
        self,
        settings: MqttSettings,
        status: LinkStatus,
        *,
        topics: Sequence[str] = (),
        on_message: Callable[[MQTTMessage], None] = lambda _: None,
        on_connect: Callable[[], None] = lambda: None,
        will: tuple[str, str] | None = None,
    ) -> None:
        self._settings, self._status, self._topics, self._will = settings, status, topics, will
        self._on_message, self._on_connect = on_message, on_connect
        self._tls = client_context(settings.ca_file, settings.cert_file, settings.key_file) if settings.secure else None
        self._client: Client | None = None
        self._sending = threading.Lock()
        self._closing, self._ended = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"streamreid-{status.name}-broker", daemon=True)

    def start(self) -> None:
        self._thread.start()

    @property
    def connected(self) -> bool:
        return self._client is not None

    def publish(self, topic: str, payload: str | bytes, *, retain: bool = False) -> MQTTMessageInfo | None:
        """At least once while this connection lasts. It never waits, and gives None if there is no connection."""
        with self._sending:
            client = None if self._closing.is_set() else self._client
            return client.publish(topic, payload, qos=1, retain=retain) if client else None

    def acknowledged(self, sent: MQTTMessageInfo) -> bool:
        """Wait until the broker has a message, or the connection has ended."""
        ended = self._ended
        with suppress(RuntimeError, ValueError):  # paho could not send it
            while not sent.is_published() and not ended.is_set():
                sent.wait_for_publish(_FIRST_WAIT)
            return sent.is_published()
        return False

    def close(self) -> None:
        with self._sending:  # so that nothing follows the will
            self._closing.set()
        if self._will and (client := self._client):
            with suppress(RuntimeError, ValueError):
                client.publish(*self._will, qos=1, retain=True).wait_for_publish(_FAREWELL)
        self._ended.set()
        if self.connected:
            self._thread.join(_FAREWELL)

    def _run(self) -> None:
        wait = 0.0
        while not self._closing.wait(wait):
            problem, worked = self._session()
            wait = _FIRST_WAIT if worked else min(max(2 * wait, _FIRST_WAIT), _LONGEST_WAIT)
            if not self._closing.is_set():
                self._status.fail("the broker at {}:{} {}".format(*self._settings.address, problem))

    def _session(self) -> tuple[str, bool]:
        """One connection, from its start to its end. Returns why it ended, and whether it had been accepted."""
        outcome = "closed the connection without an answer: check `port` and `tls`", False
        client, ended = self._new_client(), threading.Event()

        def connected(_client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
            nonlocal outcome
            if reason.is_failure:
                outcome = f"refused the connection: {str(reason).lower()}", False
                return
            outcome = "went away", True
            if self._topics:
                client.subscribe([(topic, 0) for topic in self._topics])
            self._client = client
            self._status.recover()
            self._guarded(self._on_connect)

        client.on_connect, client.on_disconnect = connected, lambda *_: ended.set()
        client.on_message = lambda _client, _data, message: self._guarded(self._on_message, message)
        self._ended = ended
        try:
            client.connect(*self._settings.address, keepalive=_KEEPALIVE)
        except (OSError, ValueError) as error:
            return f"cannot be reached: {getattr(error, 'strerror', None) or error}", False
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[union-attr]
        client.loop_start()
        if not self._closing.is_set():
            ended.wait()
        self._client = None
        client.disconnect()
        client.loop_stop()
        return outcome

    def _new_client(self) -> Client:
        settings = self._settings
        client = Client(CallbackAPIVersion.VERSION2, f"streamreid-{secrets.token_hex(6)}", reconnect_on_failure=False)
        if settings.username:
            client.username_pw_set(settings.username, settings.password.value if settings.password else None)
        if self._tls:
            client.tls_set_context(self._tls)
        if self._will:
            client.will_set(*self._will, qos=1, retain=True)
        return client

    def _guarded(self, callback: Callable[..., None], *arguments: object) -> None:
        """An exception would end paho's thread without a word."""
        try:
            callback(*arguments)
        except Exception as error:
            self._status.drop(f"{type(error).__name__}: {error}")
