"""Keeps one site's service running on the cluster."""

import logging
import os
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import ray
from msgspec.structs import replace
from ray.exceptions import GetTimeoutError, RayActorError

from streamreid import models
from streamreid.errors import InputError, StreamReidError
from streamreid.service.addresses import checked_address, is_local
from streamreid.service.config import Config
from streamreid_plugins.cluster.calls import fetch
from streamreid_plugins.cluster.owner import TOKEN, Listening, Owner

_log = logging.getLogger("streamreid")
_ANYWHERE = ("*", "0.0.0.0", "[::]")
_POLL = 0.25  # seconds
_SLOW_START = 60.0  # seconds after which the user hears that the owner has not started
_RELEASE = 120.0  # seconds for which an owner on a cut-off node may still hold the store, until Ray ends it
_STOP = 30.0  # seconds allowed for the last save


class _Stopped(Exception):
    pass


def serve_site(config: Config, workers: list[Any], stop: threading.Event, ready: Callable[[str], None]) -> None:
    """Returns once `stop` is set and everything is saved."""
    config = _portable(config)
    host = _host(config.service.address)
    with ExitStack() as stack:
        roams = host in _ANYWHERE
        marker = _mark(config.service.state_folder, stack) if roams and config.service.save else None
        # Most of a core, so that no two owners that are free to move share one.
        place = {"num_cpus": 0.9} if roams else {"num_cpus": 0, "resources": {_node(config.service.address): 0.001}}
        actor: Any = ray.remote(max_restarts=-1, max_task_retries=-1, scheduling_strategy="SPREAD", **place)(Owner)  # type: ignore[call-overload]
        owner = actor.remote(os.environ.get(TOKEN))
        stack.callback(ray.kill, owner)
        announced, patience = None, 0.0
        with suppress(_Stopped):
            while True:
                listening = _start(partial(owner.start.remote, config, workers, marker), stop, patience)
                config = replace(config, service=replace(config.service, address=listening.address))  # keeps its port
                if listening != announced:
                    _announce(announced := listening, roams, ready)
                while _answer(owner.is_serving.remote(), stop):
                    stop.wait(_POLL)
                if not config.service.save:
                    raise StreamReidError("the gallery's owner was lost, and with --no-save it cannot resume")
                _log.warning("the gallery's owner was lost; it resumes from %s", config.service.state)
                patience = _RELEASE
        if announced:
            try:
                fetch(owner.stop.remote(), _STOP)
            except (GetTimeoutError, RayActorError) as error:
                raise StreamReidError("the gallery's owner did not answer: its last seconds may be unsaved") from error


def _start(start: Callable[[], Any], stop: threading.Event, patience: float) -> Listening:
    deadline = time.monotonic() + patience
    while True:
        try:
            listening: Listening = _answer(start(), stop)
            return listening
        except StreamReidError:
            if time.monotonic() >= deadline:
                raise
            stop.wait(4 * _POLL)


def _answer(call: Any, stop: threading.Event) -> Any:
    slow = time.monotonic() + _SLOW_START
    while not stop.is_set():
        with suppress(GetTimeoutError):
            return fetch(call, _POLL)
        if time.monotonic() > slow:
            slow += _SLOW_START
            _log.warning("still waiting for the gallery's owner: is its node up, and has the cluster a free core?")
    raise _Stopped


def _announce(listening: Listening, roams: bool, ready: Callable[[str], None]) -> None:
    host = f"[{listening.host}]" if ":" in listening.host else listening.host
    ready(f"tcp://{host}:{listening.address.rpartition(':')[2]}" if roams else listening.address)
    if listening.console_url:
        print(f"console at {listening.console_url}", flush=True)
    if listening.metrics_url:
        print(f"metrics at {listening.metrics_url}/metrics", flush=True)


def _portable(config: Config) -> Config:
    """With paths that mean the same in a process that has another working folder and home."""
    service = config.service
    address = checked_address(service.address)
    if address.startswith("ipc://") and not address.startswith("ipc://@"):
        address = f"ipc://{os.path.abspath(address.removeprefix('ipc://'))}"
    keys = service.keys and os.path.abspath(os.path.expanduser(service.keys))
    model = service.model and models.absolute(service.model)
    service = replace(service, address=address, state=str(service.state_folder.absolute()), keys=keys, model=model)
    return replace(config, service=service)


def _host(address: str) -> str:
    return address.removeprefix("tcp://").rpartition(":")[0]


def _node(address: str) -> str:
    """Ray's resource for the node that can listen on `address`. It outlasts a restart of that node."""
    host = ray.util.get_node_ip_address() if is_local(address) else _host(address).strip("[]")
    hosts = sorted({node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]})
    if host not in hosts:
        raise InputError(f"cannot listen on {address}: {host} is not among the cluster's nodes, {', '.join(hosts)}")
    return f"node:{host}"


def _mark(folder: Path, stack: ExitStack) -> str:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return stack.enter_context(tempfile.NamedTemporaryFile(dir=folder, prefix="shared-")).name
    except OSError as error:
        raise StreamReidError(f"cannot use {folder}: {error.strerror}") from error
