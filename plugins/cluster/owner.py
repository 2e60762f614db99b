"""The one actor that holds a site's gallery: the ordinary service, with its crops described by workers."""

import logging
import os
from pathlib import Path
from typing import Any, NamedTuple

import ray

from streamreid.errors import StreamReidError
from streamreid.service import interpreter
from streamreid.service.config import Config
from streamreid.service.logs import DATED
from streamreid.service.server import Server
from streamreid_plugins.cluster.pool import RayPool
from streamreid_plugins.cluster.worker import warm_describer

TOKEN = "STREAMREID_WEB_TOKEN"


class Listening(NamedTuple):
    address: str
    host: str
    """The IP address of the owner's node."""
    console_url: str | None
    metrics_url: str | None


class Owner:
    """Ray restarts it empty, and `serve` then starts its service again, from the saved state."""

    def __init__(self, token: str | None) -> None:
        self._pool: RayPool | None = None
        self._server: Server | None = None
        logging.basicConfig(format=DATED)
        if token is not None:
            os.environ[TOKEN] = token

    def start(self, config: Config, workers: list[Any], marker: str | None) -> Listening:
        """`marker` is a file that this node can see only if it shares the state folder."""
        host = ray.util.get_node_ip_address()
        if marker and not Path(marker).exists():
            raise StreamReidError(
                f"the node {host} does not share {Path(marker).parent}, and would give identity numbers twice: "
                "put --state on shared storage, or name one node in --address"
            )
        if workers and not self._pool:
            self._pool = RayPool(workers, warm_describer(config.identity.features, config.service.model))
        if not self._server:
            self._server = Server(config, self._pool).start()
            interpreter.shorten_pauses()
        return Listening(self._server.address, host, self._server.console_url, self._server.metrics_url)

    def is_serving(self) -> bool:
        """False after a restart. Raises what stopped the service, if that was a fault."""
        return self._server is not None and not self._server.wait(0)

    def stop(self) -> None:
        if self._server:
            self._server.stop()
