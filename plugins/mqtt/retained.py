"""Keeps the broker's retained messages equal to those that are wanted."""

import threading
from collections.abc import Callable

from streamreid_plugins.mqtt.broker import Broker
from streamreid_plugins.mqtt.messages import Messages

_BATCH = 100  # messages between two waits for the broker, which bounds what the client holds


class Retained:
    """The broker itself is the record: after each connection it shows what it holds, even from earlier runs."""

    def __init__(self, broker: Broker) -> None:
        self._broker, self._lock = broker, threading.Lock()
        self._held: dict[str, bytes | None] = {}  # None where it is to be sent again whatever it is

    def start_over(self) -> None:
        with self._lock:
            self._held = {}

    def note_held(self, topic: str, payload: bytes) -> None:
        with self._lock:
            self._held.setdefault(topic, payload)

    def doubt(self) -> None:
        with self._lock:
            self._held = dict.fromkeys(self._held)

    def match(self, compose: Callable[[], Messages], last: bool = False) -> None:
        """Unless this is the `last` round, entities go a round before their state: an empty one is an error to them."""
        with self._lock:
            found = list(self._held)  # what is found later may alter what is wanted, so it waits for the next round
        wanted = compose()
        stale = [topic for topic in found if topic not in wanted]
        entities = [] if last else [topic for topic in stale if topic.endswith("/config")]
        changes = [(topic, b"") for topic in entities or stale]
        with self._lock:
            for topic, _ in changes:
                self._held.pop(topic, None)
            changes += [(topic, payload) for topic, payload in wanted.items() if self._held.get(topic) != payload]
            self._held |= wanted
        for count, (topic, payload) in enumerate(changes, 1):
            sent = self._broker.publish(topic, payload, retain=True)
            if sent is None or (count % _BATCH == 0 and not self._broker.acknowledged(sent)):
                return  # the next connection starts over
