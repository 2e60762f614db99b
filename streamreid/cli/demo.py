import os
import signal
from pathlib import Path
from typing import Annotated

import typer


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the picture and the report go.")] = Path(
        "streamreid-demo"
    ),
    web: Annotated[
        int | None,
        typer.Option(metavar="PORT", min=0, max=65_535, help="Show it in the console, in real time, until Ctrl-C."),
    ] = None,
) -> None:
    """Run the service and two cameras on a generated scene. Nothing is downloaded."""
    from streamreid.demo.run import run_demo

    os.environ.pop("STREAMREID_KEY", None)  # that key is for the user's own service, and the demo's has none
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    run_demo(out, web)
