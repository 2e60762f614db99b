from pathlib import Path
from typing import Annotated

import typer

Names = list[str] | None


def keys(
    folder: Annotated[Path, typer.Argument(help="Made if it does not exist.")],
    camera: Annotated[Names, typer.Option(metavar="NAME", help="Add a key that may only send tracks.")] = None,
    viewer: Annotated[Names, typer.Option(metavar="NAME", help="Add a key that may only watch and read.")] = None,
    admin: Annotated[Names, typer.Option(metavar="NAME", help="Add a key that may do everything.")] = None,
    revoke: Annotated[Names, typer.Option(metavar="NAME", help="Take a key off the allow-list.")] = None,
) -> None:
    """Make the keys for a service that other machines can reach.

    With no option, a new folder gets the keys `camera` and `admin`, and an existing one is listed.
    """
    from streamreid.service.keys import SERVICE_FILE, update_keys
    from streamreid.service.protocol import Role
    from streamreid.text import printable

    roles: dict[Role, Names] = {"camera": camera, "viewer": viewer, "admin": admin}
    add = [(name, role) for role, names in roles.items() for name in names or []]
    if not add and not (folder / SERVICE_FILE).exists():
        add = [("camera", "camera"), ("admin", "admin")]
    for name, allowed in update_keys(folder, add, revoke or []).allowed.items():
        print(printable(f"{allowed.role:7} {folder / name}.key"))
    if add or revoke:
        print(
            printable(f"Start or restart the service with --keys {folder}, and give each client its own file as --key.")
        )
