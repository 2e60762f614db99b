"""Alerts and the state of the site over MQTT, with Home Assistant's discovery."""
