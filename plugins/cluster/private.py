"""What it takes to start a Ray that listens on loopback only and contacts nobody."""

import os
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from streamreid.errors import StreamReidError

_OBJECT_STORE = 256 * 2**20  # bytes; it holds only crops in flight, and Ray would reserve 30% of the memory
# Despite its name this holds on Linux too. Unless it is 0, Ray swaps 127.0.0.1 for the address by which it would reach
# a public DNS server, and listens on every interface.
_MANY_MACHINES = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"


def confine() -> None:
    """Set what Ray reads as it is imported. Calling it again changes nothing."""
    if "ray" in sys.modules:
        if os.environ.get(_MANY_MACHINES) != "0" or os.environ.get("RAY_AUTH_MODE") != "token":
            raise StreamReidError("Ray was imported before `local` could confine it to loopback")
        return
    os.environ.update(private_environment())


def private_environment() -> dict[str, str]:
    return {
        _MANY_MACHINES: "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # some clusters report even that their reports are off
        "AUTOSCALER_METRIC_PORT": "0",  # or it takes a fixed port
        # Whoever reaches Ray's ports can run code, and other users of the machine can reach loopback.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_worker_niceness": "0",  # at Ray's usual 15, trackers on the same machine would starve the service
    }


def private_folder() -> tempfile.TemporaryDirectory[str]:
    # Ray's sockets go in it, and their paths hold 107 bytes: $TMPDIR can be too long.
    short = "/tmp" if os.access("/tmp", os.W_OK) else None
    return tempfile.TemporaryDirectory(prefix="streamreid-", dir=short, ignore_cleanup_errors=True)


@contextmanager
def private_options(folder: Path) -> Iterator[dict[str, Any]]:
    """The arguments of `ray.init`, which must be called inside this context. Ray's files go in `folder`.

    Even with its dashboard and usage reports off, Ray asks the clouds' metadata addresses where it is running, unless
    the home folder holds a cluster's configuration that says so. Ray's own processes therefore get such a home folder.
    """
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    home, before = str(Path.home()), dict(os.environ)
    changed = {"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase(), "RAY_TMPDIR": str(folder)}
    os.environ.update(changed)
    try:
        yield {
            "include_dashboard": False,
            "num_gpus": 0,
            "resources": {"TPU": 0},  # or Ray asks the metadata service about any that it finds
            "object_store_memory": _OBJECT_STORE,
            "runtime_env": {"env_vars": {"HOME": home}},  # the actors keep the user's own
            "_node_ip_address": "127.0.0.1",
            "_system_config": {"automatic_object_spilling_enabled": False},  # no pictures on disk
        }
    finally:
        for name in changed:
            del os.environ[name]
        os.environ.update({name: before[name] for name in changed if name in before})
