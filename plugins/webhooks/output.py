"""The integration that the `[[webhooks]]` tables start."""

from streamreid.service.integrations import Host
from streamreid_plugins.webhooks.endpoint import Endpoint
from streamreid_plugins.webhooks.settings import WebhookSettings


class Webhooks:
    Settings = list[WebhookSettings]

    def __init__(self, settings: list[WebhookSettings], host: Host) -> None:
        for number, hook in enumerate(settings, 1):
            host.output(host.status(f"webhook {hook.name or number}"), Endpoint(hook).post, hook.wants)

    def close(self) -> None:
        """No connection outlasts its request."""
