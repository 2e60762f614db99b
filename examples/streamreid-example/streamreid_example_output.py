"""An output for alerts, which a `[diary]` table in the settings file starts."""

from pathlib import Path

from msgspec import Struct

from streamreid.alerts.alert import Alert
from streamreid.service.integrations import Host


class Diary:
    """Writes a line for each arrival."""

    class Settings(Struct, forbid_unknown_fields=True):
        file: Path

    def __init__(self, settings: Settings, host: Host) -> None:
        self.file = settings.file
        host.output(host.status("diary"), self.write, wants=lambda alert: alert.kind == "arrived")

    def write(self, alert: Alert) -> None:
        with self.file.open("a", encoding="utf-8") as file:
            print(alert.name or "Someone", "came to", alert.camera, file=file)

    def close(self) -> None:
        pass
