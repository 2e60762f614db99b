"""A connection to Ray, as `serve` and `replay` use it."""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

import ray
from ray.exceptions import RayError

from streamreid import models, settings
from streamreid.errors import InputError, StreamReidError
from streamreid.features.describer import Describer
from streamreid.service.config import Config, ServiceSettings
from streamreid_plugins.cluster.pool import RayPool
from streamreid_plugins.cluster.private import private_options
from streamreid_plugins.cluster.site import serve_site
from streamreid_plugins.cluster.worker import start_worker

_USUAL_WORKERS = 16  # at most, for one site, unless the user asks for more: each takes a process's memory
_CONNECT_SECONDS = 5.0


def _check_head(address: str) -> None:
    """Ray itself would retry a wrong address for minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65_535:
        raise InputError("--ray takes `local`, `auto` or the head's HOST:PORT, and runs on a node of the cluster")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise StreamReidError(f"no Ray head answers at {address}: {error}") from error


class Cluster:
    def __init__(self, address: str) -> None:
        if address not in ("local", "auto"):
            _check_head(address)
        with ExitStack() as cleanup, ExitStack() as starting:
            options = {}
            if address == "local":
                options = starting.enter_context(private_options(cleanup))
            cleanup.callback(ray.shutdown)
            try:
                ray.init(address, logging_level=logging.ERROR, **options)
            except (OSError, ValueError, RayError) as error:
                raise StreamReidError(f"cannot use Ray at {address!r}: {error}") from error
            self._cleanup = cleanup.pop_all()
        self._cores = max(1, int(ray.cluster_resources().get("CPU", 1)))

    def serve(self, config: Config, stop: threading.Event, ready: Callable[[str], None]) -> None:
        """Run one site until `stop` is set, then close. `ready` gets its address, and again whenever that changes."""
        with closing(self):
            count = settings.checked(config.service, ServiceSettings, "the service's settings").workers
            count = min(self._cores, _USUAL_WORKERS) if count is None else count
            model = models.absolute(config.service.model) if config.service.model else None
            # Made here, not by the owner: an actor dies with its maker.
            serve_site(config, [start_worker(config.identity.features, model) for _ in range(count)], stop, ready)

    def pool(self, features: str, model: str | Path | None, videos: int) -> RayPool:
        """A worker for each video while there are cores; after that, videos share workers. It closes with this."""
        file = models.absolute(model) if model else None
        workers = [start_worker(features, file) for _ in range(min(videos, self._cores))]
        return self._cleanup.enter_context(closing(RayPool(workers, Describer(features, model))))

    def close(self) -> None:
        """End this command's actors, and the cluster if it is `local`."""
        self._cleanup.close()
