"""What it takes to start a Ray that listens on loopback only and contacts nobody."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from streamreid.errors import StreamReidError

_OBJECT_STORE = 256 * 2**20  # bytes; it holds only crops in flight, and Ray would reserve 30% of the memory


def private_environment() -> dict[str, str]:
    """To be set before Ray is imported."""
    return {
        # Despite its name this holds on Linux too. Without it Ray swaps 127.0.0.1 for the address by which it would
        # reach a public DNS server, and listens on every interface.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        # Whoever reaches Ray's ports can run code, and other users of the machine can reach loopback.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_worker_niceness": "0",  # at Ray's usual 15, trackers on the same machine would starve the service
    }


@contextmanager
def private_options() -> Iterator[dict[str, Any]]:
    """The arguments of `ray.init`, which must be called inside this context."""
    from ray._private import ray_constants
    from ray._private.node import Node

    if ray_constants.ENABLE_RAY_CLUSTER:
        raise StreamReidError("Ray was imported before `local` could confine it to loopback")
    # Ray's sockets go in the folder, and their paths hold 107 bytes: $TMPDIR can be too long.
    short = "/tmp" if os.access("/tmp", os.W_OK) else None
    # With the dashboard and usage reports both off, Ray still starts the dashboard's process, which asks the clouds'
    # metadata addresses where it is running. No option prevents that, and nothing here needs the process.
    with (
        tempfile.TemporaryDirectory(prefix="streamreid-", dir=short, ignore_cleanup_errors=True) as folder,
        patch.object(Node, "start_api_server"),
        patch.object(Node, "start_monitor"),  # the autoscaler, which would take a fixed port
    ):
        yield {
            "include_dashboard": False,
            "num_gpus": 0,
            "resources": {"TPU": 0},  # or Ray asks the metadata service about any that it finds
            "object_store_memory": _OBJECT_STORE,
            "_node_ip_address": "127.0.0.1",
            "_temp_dir": os.path.join(folder, "ray"),  # Ray opens its own folder to every user
            "_system_config": {"automatic_object_spilling_enabled": False},  # no pictures on disk
        }
