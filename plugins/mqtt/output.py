"""The integration that the `[mqtt]` table starts."""

from streamreid.service.integrations import Host
from streamreid_plugins.mqtt.broker import Broker
from streamreid_plugins.mqtt.settings import MqttSettings


class Mqtt:
    Settings = MqttSettings

    def __init__(self, settings: MqttSettings, host: Host) -> None:
        self._availability = f"{settings.topic}/status"
        will = self._availability, "offline"
        self._broker = Broker(settings, host.status("mqtt"), on_connect=self._greet, will=will)
        self._broker.start()

    def close(self) -> None:
        self._broker.close()

    def _greet(self) -> None:
        self._broker.publish(self._availability, "online", retain=True)
