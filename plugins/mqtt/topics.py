"""The names of the topics. No user's text goes into one as it is, unless it is plain."""

import hashlib
import re
import unicodedata

from streamreid.names import plain
from streamreid_plugins.mqtt.settings import MqttSettings

_PLAIN = re.compile(r"(?!.*--)[A-Za-z0-9_-]{1,60}")


def key(text: str) -> str:
    """One level of a topic, which is also fit for Home Assistant's ids. Different texts get different keys."""
    if _PLAIN.fullmatch(text):
        return text
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return f"{'_'.join(re.findall('[A-Za-z0-9]+', letters))[:40]}--{hashlib.sha256(text.encode()).hexdigest()[:10]}"


def person_key(name: str) -> str:
    return key(" ".join(plain(name)))


class Topics:
    def __init__(self, settings: MqttSettings) -> None:
        self._root, self._discovery = settings.topic, settings.discovery_topic
        self.node = key(settings.topic)
        """Tells this service's entities from another's."""
        self.events, self.status, self.run, self.visitors = map(self.under, ("events", "status", "run", "visitors"))
        self.birth = f"{self._discovery}/status"
        self.cameras = self.under("cameras", "+")
        people, zones = self.under("people", "+"), self.under("cameras", "+", "zones", "+")
        self.kept = [self.cameras, zones, people, self.visitors, self.config("+", "+")]
        """Filters for all that is cleared unless it is wanted. Cameras come first, as those found there are wanted."""

    def under(self, *levels: str) -> str:
        return "/".join((self._root, *levels))

    def config(self, platform: str, entity: str) -> str:
        return f"{self._discovery}/{platform}/{self.node}/{entity}/config"
