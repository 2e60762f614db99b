"""Options of the commands that talk to a service."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamreid.errors import InputError
from streamreid.service.addresses import DEFAULT_ADDRESS, checked_address, from_this_machine

if TYPE_CHECKING:
    from streamreid.service.client import Client

ServiceAddress = Annotated[
    str | None,
    typer.Option(
        envvar="STREAMREID_ADDRESS",
        help="The service's address.",
        show_default=f"the settings file's, or {DEFAULT_ADDRESS}",
    ),
]
Key = Annotated[
    Path | None, typer.Option(envvar="STREAMREID_KEY", metavar="FILE", help="A client key from `streamreid keys`.")
]
ConfigFile = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="The service's settings file.")]


def find_service(address: str | None, key: Path | None, config: Path | None) -> tuple[str, Path | None]:
    """The address and the client key to use. What the options leave out comes from the settings file."""
    from streamreid.service.config import ServiceSettings
    from streamreid.settings import read_table

    service = read_table(config, "service", ServiceSettings)
    if address is None:
        address = from_this_machine(checked_address(service.address))
        if address.endswith((":0", ":*")):
            raise InputError(f"{config} lets the service take any free port: give the one that it printed as --address")
    return address, key or (Path(service.client_key).expanduser() if service.client_key else None)


def connect(address: str | None, key: Path | None, config: Path | None) -> Client:
    from streamreid.service.client import Client

    address, key = find_service(address, key, config)
    return Client(address, key=key)
