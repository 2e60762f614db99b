import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from streamreid import registry
from streamreid.cli import model_options, serve_options
from streamreid.service.process import LISTENING
from streamreid.signals import stop_on_signal

if TYPE_CHECKING:
    from streamreid.service.config import Config
    from streamreid.service.local_client import Pictures
    from streamreid.service.server import Server


def serve(
    address: serve_options.Address = None,
    state: serve_options.State = None,
    model: model_options.Model = None,
    config: serve_options.ConfigFile = None,
    web: Annotated[int | None, typer.Option(metavar="PORT", help="Serve the console, metrics and health.")] = None,
    web_host: serve_options.WebHost = None,
    metrics: serve_options.Metrics = None,
    keys: serve_options.Keys = None,
    workers: serve_options.Workers = None,
    no_save: serve_options.NoSave = False,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on a Ray cluster, or `local`.")] = None,
) -> None:
    """Run the service that cameras send their tracks to."""
    from streamreid.service.config import read_config
    from streamreid.service.logs import DATED

    whole = read_config(
        config,
        address=address,
        state=state,
        model=model,
        web=web,
        web_host=web_host,
        metrics=metrics,
        keys=keys,
        workers=workers,
        save=False if no_save else None,
        ray=ray,
    )
    logging.basicConfig(format=DATED)
    if whole.service.ray:
        from streamreid_plugins.cluster import connect

        registry.require_extras(["ray"], "ray")
        connect(whole.service.ray).serve(whole, stop_on_signal(), _announce)
        return
    with serving(whole) as (server, stop):
        while not stop.wait(0.5) and not server.wait(0):
            pass


@contextmanager
def serving(config: Config, pictures: Pictures | None = None) -> Iterator[tuple[Server, threading.Event]]:
    """This process's service, and the event that a signal sets. The process ends with the block."""
    from streamreid.service import interpreter

    with ExitStack() as stack:
        with interpreter.collector_paused():  # modules, kernels and the gallery all last
            from streamreid.service.server import Server

            server = stack.enter_context(Server(config, pictures=pictures))
            stop = stop_on_signal()
            interpreter.shorten_pauses()
        _announce(server.address)
        if server.console_url:
            print(f"console at {server.console_url}", flush=True)
        if server.metrics_url:
            print(f"metrics at {server.metrics_url}/metrics", flush=True)
        yield server, stop
    # All is saved. A normal exit would wait for crops that a slow model is still describing.
    sys.stdout.flush()
    os._exit(0)


def _announce(address: str) -> None:
    print(LISTENING + address, flush=True)
