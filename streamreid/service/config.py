"""What a service is started with."""

from pathlib import Path
from typing import Annotated

import platformdirs
from msgspec import Meta, Struct

from streamreid.service.addresses import DEFAULT_ADDRESS
from streamreid.settings import Settings
from streamreid.visits.places import Places
from streamreid.visits.settings import VisitSettings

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
    workers: Annotated[int, Meta(ge=0, le=256)] | None = None
    """Threads that describe crops. By default one a core with a model; else none, as handing over costs more."""
    web: Port | None = None
    web_host: str = "127.0.0.1"
    metrics: Port | None = None

    @property
    def state_folder(self) -> Path:
        return Path(self.state).expanduser() if self.state else platformdirs.user_state_path("streamreid")


class Config(Struct, frozen=True):
    service: ServiceSettings = ServiceSettings()
    identity: Settings = Settings()
    model: str | None = None
    visits: VisitSettings = VisitSettings()
    places: Places = Places()
