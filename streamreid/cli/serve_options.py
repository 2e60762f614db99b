"""Options of the commands that start a service."""

from pathlib import Path
from typing import Annotated

from typer import Option

from streamreid.service.addresses import DEFAULT_ADDRESS

ConfigFile = Annotated[Path | None, Option(metavar="FILE", help="A TOML settings file.")]
Address = Annotated[
    str | None, Option(help="Where to listen; off loopback it needs --keys.", show_default=DEFAULT_ADDRESS)
]
State = Annotated[
    str | None, Option(metavar="DIR", help="The saved gallery and visits.", show_default="your state folder")
]
NoSave = Annotated[bool, Option("--no-save", help="Keep nothing on disk; numbers restart at 1.")]
WebHost = Annotated[
    str | None, Option(metavar="HOST", help="The console's host; off loopback set $STREAMREID_WEB_TOKEN.")
]
Metrics = Annotated[int | None, Option(metavar="PORT", help="Serve only metrics and health.")]
Keys = Annotated[str | None, Option(metavar="DIR", help="Admit only the keys of `streamreid keys`.")]
Workers = Annotated[
    int | None, Option(help="Threads that describe crops.", show_default="one a core with --model, else 0")
]
