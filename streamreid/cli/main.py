"""The `streamreid` command."""

import atexit
import gc
import os
import sys
from importlib import import_module

import typer

from streamreid import registry
from streamreid.errors import StreamReidError
from streamreid.opencv_clash import warn_of_clash

# Each module has a function, or a Typer group, of its own name.
_COMMANDS = (
    "demo",
    "run",
    "serve",
    "feed",
    "watch",
    "visits",
    "report",
    "replay",
    "gallery",
    "keys",
    "models",
    "evaluate",
    "bench",
)


def build() -> typer.Typer:
    app = typer.Typer(
        help="Real-time person re-identification behind any tracker.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # its tracebacks can show a camera's password
    )
    commands = {name: getattr(import_module(f"streamreid.cli.{name}"), name) for name in _COMMANDS}
    commands |= {name: registry.load("commands", name) for name in registry.names("commands")}
    for name, command in commands.items():
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    # The matrices are small: a pool of BLAS threads only spins and adds jitter.
    for pool in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(pool, "1")
    atexit.register(gc.freeze)  # or Python spends a third of a second on collecting numba's objects as it exits
    warn_of_clash()
    try:
        build()(prog_name="streamreid")
    except StreamReidError as error:
        sys.exit(f"error: {error}")
    except ImportError as error:
        sys.exit(f"error: {registry.explain_import(error)}")
