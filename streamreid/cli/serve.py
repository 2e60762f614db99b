import logging
import os
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamreid import registry
from streamreid.service.addresses import DEFAULT_ADDRESS

if TYPE_CHECKING:
    from streamreid.service.config import Config


def serve(
    address: Annotated[
        str | None, typer.Option(help="Where to listen; off loopback it needs --keys.", show_default=DEFAULT_ADDRESS)
    ] = None,
    state: Annotated[
        str | None, typer.Option(metavar="DIR", help="The saved gallery.", show_default="your state folder")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="FILE", help="An ONNX re-identification network.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML settings file.")] = None,
    web: Annotated[int | None, typer.Option(metavar="PORT", help="Serve the console, metrics and health.")] = None,
    web_host: Annotated[
        str | None, typer.Option(metavar="HOST", help="The console's host; off loopback set $STREAMREID_WEB_TOKEN.")
    ] = None,
    metrics: Annotated[int | None, typer.Option(metavar="PORT", help="Serve only metrics and health.")] = None,
    keys: Annotated[str | None, typer.Option(metavar="DIR", help="Admit only the keys of `streamreid keys`.")] = None,
    workers: Annotated[
        int | None, typer.Option(help="Threads that describe crops.", show_default="one a core with --model, else 0")
    ] = None,
    no_save: Annotated[bool, typer.Option("--no-save", help="Keep nothing on disk; numbers restart at 1.")] = False,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on a Ray cluster, or `local`.")] = None,
) -> None:
    """Run the service that cameras send their tracks to."""
    from msgspec.structs import replace

    from streamreid.service.config import Config, ServiceSettings
    from streamreid.settings import Settings, read_table
    from streamreid.visits.places import read_places
    from streamreid.visits.settings import VisitSettings

    flags = {
        "address": address,
        "state": state,
        "web": web,
        "web_host": web_host,
        "metrics": metrics,
        "keys": keys,
        "workers": workers,
        "save": False if no_save else None,
    }
    given = {name: value for name, value in flags.items() if value is not None}
    service = replace(read_table(config, "service", ServiceSettings), **given)
    visits = read_table(config, "visits", VisitSettings)
    whole = Config(service, read_table(config, "identity", Settings), model, visits, read_places(config))
    logging.basicConfig(format="%(asctime)s %(message)s")
    if ray:
        registry.load("clusters", "ray")(ray).serve(whole, _stop_on_signal(), _announce)
    else:
        _serve_here(whole)


def _serve_here(config: "Config") -> None:
    from streamreid.service import interpreter
    from streamreid.service.server import Server

    with Server(config) as server:
        stop = _stop_on_signal()
        interpreter.shorten_pauses()
        _announce(server.address)
        if server.console_url:
            print(f"console at {server.console_url}", flush=True)
        if server.metrics_url:
            print(f"metrics at {server.metrics_url}/metrics", flush=True)
        while not stop.wait(0.5) and not server.wait(0):
            pass
    # All is saved. A normal exit would wait for crops that a slow model is still describing.
    sys.stdout.flush()
    os._exit(0)


def _stop_on_signal() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From a new thread: a handler that took the event's lock could interrupt its holder, and hang.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop


def _announce(address: str) -> None:
    print(f"listening on {address}", flush=True)
