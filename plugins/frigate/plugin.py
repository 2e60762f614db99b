"""Starts the threads of the `[frigate]` table. None of them is the service's, so Frigate delays no other camera."""

import time
from collections.abc import Callable

from paho.mqtt.client import MQTTMessage

from streamreid.errors import InputError, StreamReidError
from streamreid.service.integrations import Host
from streamreid.service.link_status import LinkStatus
from streamreid_plugins.frigate.api import Api
from streamreid_plugins.frigate.bridge import TOPICS, Bridge
from streamreid_plugins.frigate.faces import Faces
from streamreid_plugins.frigate.labels import Labels
from streamreid_plugins.frigate.ledger import Ledger
from streamreid_plugins.frigate.messages import FrigateConfig
from streamreid_plugins.frigate.settings import FrigateSettings
from streamreid_plugins.mqtt.broker import Broker

TICK = 0.1
"""Seconds between two looks at the messages. A camera takes one picture in each."""
_FETCHERS = 3
_PATIENCE = 2.0  # seconds for the service to answer a frame
LABELLING = 1.0
"""Seconds between two rounds of labels."""
_CHECKING = 10.0  # seconds between two readings of Frigate's settings


class Frigate:
    Settings = FrigateSettings

    def __init__(self, settings: FrigateSettings, host: Host) -> None:
        if not (mqtt := host.tables.get("mqtt")):
            raise InputError("[frigate] needs an [mqtt] table with the broker that Frigate publishes to")
        if settings.write_labels and not host.visits.log:
            raise InputError("[frigate] takes its labels from the log of visits: turn it on, or `write_labels` off")
        self._settings, self._host, self._status = settings, host, host.status("frigate")
        self._api, self._ledger, self._client = Api(settings), Ledger(host.folder), host.client(_PATIENCE)
        self._faces = Faces(host.local, self._ledger)
        self._bridge = Bridge(self._client, host.local, self._api, self._faces, self._status)
        self._site: tuple[FrigateConfig, dict[str, tuple[int, int]]] | None = None
        self._broker = Broker(
            mqtt,
            host.status("frigate broker"),
            topics=[f"{settings.topic_prefix}/{topic}" for topic in TOPICS],
            on_message=self._hear,
            on_connect=self._bridge.reconnected,
        )
        self._broker.start()
        self._repeat(self._status, self._check, _CHECKING)
        self._repeat(self._status, self._follow, TICK)
        for _ in range(_FETCHERS):
            self._repeat(self._status, lambda: self._bridge.fetch(TICK), 0.0)
        if settings.write_labels:
            status = host.status("frigate labels")
            self._labels = Labels(host.local, self._api, self._ledger, status, host.visits.keep_days * 86_400)
            self._repeat(status, self._label, LABELLING)

    def close(self) -> None:
        self._broker.close()
        self._client.close()
        self._api.close()
        self._ledger.close()

    def _repeat(self, status: LinkStatus, step: Callable[[], object], pause: float) -> None:
        def work() -> None:
            while True:
                step()
                if self._host.stopping.wait(pause):
                    return

        self._host.run(status, work)

    def _hear(self, message: MQTTMessage) -> None:
        topic = message.topic.removeprefix(f"{self._settings.topic_prefix}/")
        self._bridge.hear(topic, bytes(message.payload), time.time())

    def _check(self) -> None:
        """Frigate's cameras can change while it runs. This also shows whether its API is there."""
        self._faces.tidy()
        config, chosen = self._api.config(), self._settings.cameras
        sizes = config.sizes()
        self._site = config, {name: size for name, size in sizes.items() if name in chosen or not chosen}
        if missing := [name for name in chosen if name not in sizes]:
            raise StreamReidError(f"Frigate tracks no people on {missing[0]!r}, only on {', '.join(sizes) or 'none'}")
        self._status.recover()

    def _follow(self) -> None:
        if self._site:
            self._bridge.configure(*self._site)
            self._bridge.take_messages(time.time())
            self._bridge.send_frames(time.time(), self._broker.connected)

    def _label(self) -> None:
        if self._site:
            self._labels.work(self._site[1], time.time())
