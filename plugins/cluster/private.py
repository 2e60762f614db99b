"""What it takes to start a Ray that listens on loopback only and contacts nobody."""

import os
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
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


def _private_folder(parent: str) -> tempfile.TemporaryDirectory[str]:
    """In `parent` if that can be written, and else in the usual place."""
    writable = parent if os.access(parent, os.W_OK) else None
    return tempfile.TemporaryDirectory(prefix="streamreid-", dir=writable, ignore_cleanup_errors=True)


@contextmanager
def private_options(folders: ExitStack) -> Iterator[dict[str, Any]]:
    """The arguments of `ray.init`, which must be called inside this context. Ray's files last as long as `folders`.

    Even with its dashboard and usage reports off, Ray asks the clouds' metadata addresses where it is running, unless
    the home folder holds a cluster's configuration that says so. Ray's own processes therefore get such a home folder.
    """
    # Ray's sockets go in this one, and their paths hold 107 bytes: $TMPDIR can be too long.
    folder = folders.enter_context(_private_folder("/tmp"))
    spills = folders.enter_context(_private_folder("/dev/shm"))  # in memory, as they would be pictures of people
    Path(folder, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    home, before = str(Path.home()), dict(os.environ)
    changed = {"HOME": folder, "PYTHONUSERBASE": site.getuserbase(), "RAY_TMPDIR": folder}
    os.environ.update(changed)
    try:
        yield {
            "include_dashboard": False,
            "num_gpus": 0,
            "resources": {"TPU": 0},  # or Ray asks the metadata service about any that it finds
            "object_store_memory": _OBJECT_STORE,
            "object_spilling_directory": spills,
            "runtime_env": {"env_vars": {"HOME": home}},  # the actors keep the user's own
        }
    finally:
        for name in changed:
            del os.environ[name]
        os.environ.update({name: before[name] for name in changed if name in before})
