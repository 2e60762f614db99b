"""Options of the commands that talk to a service."""

from pathlib import Path
from typing import Annotated

import typer

Address = Annotated[str, typer.Option(envvar="STREAMREID_ADDRESS", help="The service's address.")]
Key = Annotated[
    Path | None, typer.Option(envvar="STREAMREID_KEY", metavar="FILE", help="A client key from `streamreid keys`.")
]
