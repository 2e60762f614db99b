"""`streamreid run`. Every command imports this module, so it imports little."""

import logging
import socket
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from streamreid.cli import model_options, serve_options
from streamreid.errors import InputError

if TYPE_CHECKING:
    from streamreid.feed.settings import CameraSettings
    from streamreid.service.config import Config

_TEND = 0.25  # seconds between looks at the cameras


def run(
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="SITE.toml|SOURCE",
            help="A settings file, or cameras: URLs, USB devices' numbers or videos. NAME=SOURCE names a camera.",
            show_default=False,
        ),
    ] = None,
    config: serve_options.ConfigFile = None,
    detector: model_options.Detector = None,
    model: model_options.Model = None,
    state: serve_options.State = None,
    no_save: serve_options.NoSave = False,
    web: Annotated[
        int | None, Option(metavar="PORT", help="The console's port.", show_default="8080, or a free one")
    ] = None,
    web_host: serve_options.WebHost = None,
    no_web: Annotated[bool, Option("--no-web", help="Serve no console.")] = False,
    metrics: serve_options.Metrics = None,
    address: serve_options.Address = None,
    keys: serve_options.Keys = None,
    workers: serve_options.Workers = None,
) -> None:
    """Run the service, its cameras and the console, from a settings file or straight from URLs or videos."""
    from msgspec.structs import replace

    from streamreid import registry
    from streamreid.run.site import choose_site, with_detector_files
    from streamreid.service.config import CONSOLE_PORT, read_config
    from streamreid.service.logs import DATED

    if no_web and web is not None:
        raise InputError("give --web or --no-web, not both")
    config, cameras = choose_site(config, sources or [], detector)
    whole = read_config(
        config,
        model=model,
        state=state,
        save=False if no_save else None,
        web=False if no_web else web,
        web_host=web_host,
        metrics=metrics,
        address=address,
        keys=keys,
        workers=workers,
    )
    service = whole.service
    if service.ray:
        raise InputError("run keeps to one machine: with the setting `ray`, use `serve` and `feed`")
    if service.web is None:
        service = replace(service, web=CONSOLE_PORT if _is_free(CONSOLE_PORT) else 0)
    tracks_itself = any(camera.tracks_itself for camera in cameras.values())
    registry.require_extras(["tracker", "onnx"] * tracks_itself + ["web"] * (service.web_port is not None), "run")
    logging.basicConfig(format=DATED)
    logging.getLogger("streamreid").setLevel(logging.INFO)
    _run(replace(whole, service=service, cameras=tuple(cameras)), with_detector_files(cameras))


def _run(config: Config, cameras: dict[str, CameraSettings]) -> None:
    from streamreid.cli.serve import serving
    from streamreid.run.supervisor import Supervisor
    from streamreid.text import printable

    print("starting; the first start after installing compiles for up to a minute", file=sys.stderr, flush=True)
    supervisor, finished = Supervisor(cameras), False
    with serving(config, supervisor.picture) as (server, stop), closing(supervisor):
        if cameras:
            print(printable(f"cameras: {', '.join(cameras)}"), flush=True)
        while not stop.is_set() and not server.wait(0):
            supervisor.tend(server)
            if supervisor.finished and not finished:
                finished = True
                print("no recording is left to play; the results stay on show until you press Ctrl-C", flush=True)
            stop.wait(_TEND)


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True
