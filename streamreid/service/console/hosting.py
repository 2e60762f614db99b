"""Serves the console from a thread of the service's process."""

import os
import socket
import threading

import uvicorn
from starlette.types import ASGIApp

from streamreid.errors import StreamReidError
from streamreid.service.addresses import is_loopback
from streamreid.service.console.access import Guard
from streamreid.service.console.routes import application
from streamreid.service.local_client import LocalClient

_SHORTEST_TOKEN = 16  # characters
_STOP_SECONDS = 0.5
_EVERY_ADDRESS = ("0.0.0.0", "::")


class Console:
    def __init__(self, app: ASGIApp, listener: socket.socket) -> None:
        host, port = listener.getsockname()[:2]
        host = socket.gethostname() if host in _EVERY_ADDRESS else host
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        # uvicorn would log a line for each malformed request; the routes log their own faults, at a limited rate.
        config = uvicorn.Config(
            app, log_config=None, log_level="critical", lifespan="off", ws="none", proxy_headers=False
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([listener],), name="streamreid-console", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        self._server.should_exit = self._server.force_exit = True
        self._thread.join(_STOP_SECONDS)


def start(service: LocalClient, host: str, port: int, token: str | None) -> Console:
    """Listen on `port`, or on a free one if that is 0."""
    host = host.strip("[]")
    if (token or not is_loopback(host)) and len(token or "") < _SHORTEST_TOKEN:
        cause = "the console's token is too short" if token else f"off loopback ({host!r}) the console needs a token"
        raise StreamReidError(
            f"{cause}: set STREAMREID_WEB_TOKEN to at least {_SHORTEST_TOKEN} characters, "
            "such as the output of `openssl rand -hex 16`"
        )
    names = os.environ.get("STREAMREID_WEB_NAMES", "").replace(",", " ").split()
    if names and not token:  # another name means a proxy, and so people on other machines
        raise StreamReidError("with STREAMREID_WEB_NAMES the console needs a token: set STREAMREID_WEB_TOKEN")
    if not is_loopback(host):
        names += [socket.gethostname(), *([] if host in _EVERY_ADDRESS else [host])]
    app = Guard(application(service), names, token)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise StreamReidError(f"cannot serve the console on port {port} of {host!r}: {error}") from error
    return Console(app, listener)
