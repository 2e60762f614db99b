"""Runs Home Assistant's core with only its MQTT integration and some automations, and prints what it then holds.

    python home_assistant_core.py FOLDER PORT

It needs Home Assistant's own Python. FOLDER holds configuration.yaml. Each line of input asks for a line of JSON.
"""

import asyncio
import json
import logging
import sys

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.const import __version__
from homeassistant.setup import async_setup_component
from homeassistant.util.yaml import load_yaml


async def main(folder: str, port: int) -> None:
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    for unused in ("http", "file_upload"):  # MQTT needs them only for its set-up form, and this way no port is opened
        hass.config.components.add(unused)
    config = load_yaml(f"{folder}/configuration.yaml")
    for component in ("persistent_notification", "mqtt"):
        assert await async_setup_component(hass, component, config), component
    if not hass.config_entries.async_entries("mqtt"):
        entry = config_entries.ConfigEntry(
            domain="mqtt", title="broker", data={"broker": "127.0.0.1", "port": port, "protocol": "5"}, options={},
            source="user", version=2, minor_version=1, unique_id=None, discovery_keys={}, subentries_data=None,
        )  # fmt: skip
        await hass.config_entries.async_add(entry)
    assert await async_setup_component(hass, "automation", config)
    await hass.async_start()
    while await asyncio.to_thread(sys.stdin.readline):
        states = {state.entity_id: state.state for state in hass.states.async_all()}
        notes = [note["message"] for note in hass.data.get("persistent_notification", {}).values()]
        print(json.dumps({"version": __version__, "states": states, "notes": notes}), flush=True)
    await hass.async_stop()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    asyncio.run(main(sys.argv[1], int(sys.argv[2])))
