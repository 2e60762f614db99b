"""The integration that the `[mqtt]` table starts."""

import secrets
import threading
from contextlib import suppress
from time import thread_time

import msgspec
from paho.mqtt.client import MQTTMessage, topic_matches_sub

from streamreid.alerts.alert import Alert
from streamreid.errors import StreamReidError
from streamreid.service.integrations import Host
from streamreid_plugins.mqtt.broker import Broker
from streamreid_plugins.mqtt.messages import Composer, Messages
from streamreid_plugins.mqtt.retained import Retained
from streamreid_plugins.mqtt.settings import MqttSettings
from streamreid_plugins.mqtt.site import CameraState, StateReader
from streamreid_plugins.mqtt.topics import Topics

_LEAST, _MOST = 0.2, 1.0  # seconds between two updates of the state
_FINISH = 0.3  # seconds for the last update
_SHARE = 0.02  # of the time, which is all that updates may take from the frames


class Mqtt:
    Settings = MqttSettings

    def __init__(self, settings: MqttSettings, host: Host) -> None:
        self._topics = topics = Topics(settings)
        self._status, self._state_status = host.status("mqtt"), host.status("mqtt state")
        self._broker = Broker(
            settings,
            self._status,
            topics=[*topics.kept, topics.birth, topics.status, topics.run],
            on_message=self._hear,
            on_connect=self._greet,
            will=(topics.status, "offline"),
        )
        self._reader, self._composer = StateReader(host.local), Composer(topics, settings.discovery)
        self._retained, self._run = Retained(self._broker), secrets.token_hex(8).encode()
        self._stopping, self._changed, self._shared = host.stopping, threading.Event(), False
        self._finished = threading.Event()
        self._outbox = host.output(self._status, self._deliver, self._note)
        host.run(self._state_status, self._keep_state)
        self._broker.start()

    def close(self) -> None:
        self._changed.set()
        self._finished.wait(_FINISH)
        self._broker.close()

    def _note(self, alert: Alert) -> bool:
        """The state follows alerts at once, even while they queue for the broker."""
        self._reader.note(alert)
        self._changed.set()
        return True

    def _deliver(self, alert: Alert) -> None:
        sent = self._broker.publish(self._topics.events, msgspec.json.encode(alert))
        if sent is None or not self._broker.acknowledged(sent):
            raise StreamReidError(self._status.problem or "there is no connection to the broker")

    def _greet(self) -> None:
        self._retained.start_over()
        self._broker.publish(self._topics.run, self._run)
        self._shared = False
        self._changed.set()
        self._outbox.retry_now()

    def _hear(self, message: MQTTMessage) -> None:
        topics, topic, payload = self._topics, message.topic, bytes(message.payload)
        if topic == topics.run:
            self._shared |= payload != self._run
        elif topic == topics.status and payload == b"offline" and not message.retain:
            # The will of an earlier connection, which the broker has only now given up, or of another service.
            self._shared = False
            self._retained.doubt()
        elif topic == topics.birth and payload == b"online" and not message.retain:
            self._retained.doubt()
        elif message.retain and topic not in (topics.birth, topics.status):
            if topic_matches_sub(topics.cameras, topic):
                with suppress(msgspec.DecodeError):
                    self._reader.await_camera(msgspec.json.decode(payload, type=CameraState).camera)
            self._retained.note_held(topic, payload)
        else:
            return
        self._changed.set()

    def _wanted(self) -> Messages:
        """The status comes last, so that nobody takes the state of an earlier run for the present one."""
        return self._composer.compose(self._reader.take()) | {self._topics.status: b"online"}

    def _keep_state(self) -> None:
        rest = _LEAST
        while not self._stopping.wait(rest):
            self._changed.wait(_MOST)
            self._changed.clear()
            if not self._broker.connected or self._stopping.is_set():
                continue
            started = thread_time()
            self._retained.match(self._wanted)
            rest = max(_LEAST, (thread_time() - started) / _SHARE)
            if self._shared:
                self._state_status.fail(
                    f"another service publishes under {self._topics.under()}: give each its own `topic`"
                )
            else:
                self._state_status.recover()
        if self._broker.connected:  # someone may just have been forgotten
            self._retained.match(self._wanted, last=True)
        self._finished.set()
