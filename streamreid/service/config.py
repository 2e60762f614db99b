"""What a service is started with."""

from pathlib import Path
from typing import Annotated, Any

import platformdirs
from msgspec import Meta, Struct
from msgspec.structs import replace

from streamreid.alerts.settings import AlertSettings
from streamreid.crops import checked_label
from streamreid.service.addresses import DEFAULT_ADDRESS
from streamreid.settings import Settings, read_integrations, read_table
from streamreid.visits.places import Places, read_places
from streamreid.visits.settings import VisitSettings

CONSOLE_PORT = 8080
Port = Annotated[int, Meta(ge=0, le=65_535)]


class ServiceSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[service]` table. Port 0 stands for any free port."""

    address: str = DEFAULT_ADDRESS
    events_port: Port = 0
    """Clients learn it from the service; fix it for a firewall's sake."""
    state: str | None = None
    """The folder of the saved gallery; by default in the user's state folder."""
    save: bool = True
    keys: str | None = None
    """A folder made by `streamreid keys`."""
    client_key: str | None = None
    """The key file of the commands that are given these settings."""
    model: str | None = None
    """A re-identification network's name or file."""
    workers: Annotated[int, Meta(ge=0, le=256)] | None = None
    """Threads that describe crops. By default one a core with a model; else none, as handing over costs more."""
    web: Port | bool | None = None
    """The console's port; true for the usual one, and false for no console."""
    web_host: str = "127.0.0.1"
    metrics: Port | None = None
    ray: str | None = None
    """The Ray cluster that `serve` runs on."""

    @property
    def web_port(self) -> int | None:
        return CONSOLE_PORT if self.web is True else None if self.web is False else self.web

    @property
    def state_folder(self) -> Path:
        return Path(self.state).expanduser() if self.state else platformdirs.user_state_path("streamreid")


class Config(Struct, frozen=True):
    service: ServiceSettings = ServiceSettings()
    identity: Settings = Settings()
    visits: VisitSettings = VisitSettings()
    places: Places = Places()
    cameras: tuple[str, ...] = ()
    """Those that are missed when they are not there."""
    integrations: dict[str, Any] = {}
    """The settings of each plugin that is to run beside the service, by its name."""
    alerts: AlertSettings = AlertSettings()


def read_config(path: Path | None, *, serving: bool = True, **options: Any) -> Config:
    """The settings file's. Options that are not None replace the values of its `[service]` table.

    Unless it is for `serving`, the integrations are left out, so their secrets need not be at hand.
    """
    given = {name: value for name, value in options.items() if value is not None}
    return Config(
        replace(read_table(path, "service", ServiceSettings), **given),
        read_table(path, "identity", Settings),
        read_table(path, "visits", VisitSettings),
        read_places(path),
        camera_names(path),
        read_integrations(path) if serving else {},
        read_table(path, "alerts", AlertSettings),
    )


def camera_names(path: Path | None) -> tuple[str, ...]:
    return tuple(checked_label(name, "a camera name") for name in read_table(path, "cameras", dict[str, dict]))
