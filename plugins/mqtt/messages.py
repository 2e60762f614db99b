"""The retained messages that tell a site's state, and that describe it to Home Assistant."""

from importlib.metadata import version

from msgspec.json import encode

from streamreid_plugins.mqtt.site import CameraState, PersonState, SiteState, ZoneState
from streamreid_plugins.mqtt.topics import Topics, key, person_key

Messages = dict[str, bytes]
"""By topic."""
# Users' text goes only into an entity's name, which Home Assistant does not take for a template.
_COUNT = {"value_template": "{{ value_json.people }}", "state_class": "measurement", "icon": "mdi:account-multiple"}
_PRESENT = {"value_template": "{{ 'ON' if value_json.present else 'OFF' }}", "device_class": "occupancy"}
_LAST_CAMERA = {"value_template": "{{ value_json.camera }}", "icon": "mdi:cctv"}
_PROBLEM = {
    "value_template": "{{ 'ON' if value_json.state in ['stalled', 'failing'] else 'OFF' }}",
    "device_class": "problem",
    "entity_category": "diagnostic",
}
_VISITORS = {"state_class": "measurement", "icon": "mdi:counter"}  # corrections lower it, so it is no total


class Composer:
    def __init__(self, topics: Topics, discovery: bool) -> None:
        self._topics, self._discovery, self._version = topics, discovery, version("streamreid")
        self._known: dict[PersonState | CameraState | ZoneState, Messages] = {}

    def compose(self, site: SiteState) -> Messages:
        """Of two people with one name, the one who is present counts."""
        things: tuple[PersonState | CameraState | ZoneState, ...]
        things = (*sorted(site.people, key=lambda each: each.present), *site.cameras, *site.zones)
        self._known = {thing: self._known.get(thing) or self._about(thing) for thing in things}
        messages = {topic: payload for each in self._known.values() for topic, payload in each.items()}
        if site.visitors is not None:
            messages |= self._entity("sensor", "visitors", "Visitors today", self._topics.visitors, _VISITORS)
            messages[self._topics.visitors] = encode(site.visitors)
        return messages

    def _about(self, thing: PersonState | CameraState | ZoneState) -> Messages:
        if isinstance(thing, PersonState):
            topic = self._topics.under("people", who := person_key(thing.name))
            attributes = {"json_attributes_topic": topic}
            entities = self._entity("binary_sensor", f"present_{who}", thing.name, topic, _PRESENT | attributes)
            entities |= self._entity("sensor", f"camera_{who}", f"{thing.name} last camera", topic, _LAST_CAMERA)
        elif isinstance(thing, CameraState):
            topic = self._topics.under("cameras", where := key(thing.camera))
            problem = _PROBLEM | {"json_attributes_topic": topic}
            entities = self._entity("sensor", f"people_{where}", f"{thing.camera} people", topic, _COUNT)
            entities |= self._entity("binary_sensor", f"problem_{where}", f"{thing.camera} problem", topic, problem)
        else:
            topic = self._topics.under("cameras", key(thing.camera), "zones", key(thing.zone))
            entity = f"zone_{key(f'{key(thing.camera)}/{key(thing.zone)}')}"
            entities = self._entity("sensor", entity, f"{thing.camera} {thing.zone} people", topic, _COUNT)
        return entities | {topic: encode(thing)}

    def _entity(self, platform: str, entity: str, name: str, topic: str, details: dict[str, str]) -> Messages:
        if not self._discovery:
            return {}
        topics, software = self._topics, {"sw_version": self._version}
        config = {
            "name": name,
            "unique_id": f"streamreid/{topics.node}/{entity}",
            "state_topic": topic,
            "availability_topic": topics.status,
            "device": {"identifiers": [f"streamreid/{topics.node}"], "name": topics.under(), **software},
            "origin": {"name": "streamreid", **software},
        }
        return {topics.config(platform, entity): encode(config | details)}
