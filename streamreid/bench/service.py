"""The service under test: one started for the run, or the user's own."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from streamreid.bench.load import CAMERA_PREFIX
from streamreid.errors import InputError, StreamReidError
from streamreid.service.client import Client
from streamreid.settings import Settings

_LISTENING = "listening on "


class Target(NamedTuple):
    address: str
    key: Path | None = None
    startup: float | None = None
    """Seconds that it took to start, if it was started for the run."""


def split_cores(count: int | None) -> tuple[set[int] | None, set[int] | None]:
    """`count` cores for the service, and the rest for the clients; all of them if none is left."""
    if count is None:
        return None, None
    if not hasattr(os, "sched_getaffinity"):
        raise InputError("this system cannot pin a process to cores")
    cores = sorted(os.sched_getaffinity(0))
    if not 1 <= count <= len(cores):
        raise InputError(f"the service can have 1 to {len(cores)} cores here, not {count}")
    return set(cores[-count:]), set(cores[:-count] or cores)


@contextmanager
def serving(state: Path, options: Sequence[object] = (), cores: set[int] | None = None) -> Iterator[Target]:
    """`streamreid serve` in a process of its own, on a free loopback port."""
    command = [sys.executable, "-m", "streamreid", "serve", "--address", "tcp://127.0.0.1:0", "--state", str(state)]
    pin = partial(os.sched_setaffinity, 0, cores) if cores else None
    began = time.monotonic()
    with subprocess.Popen([*command, *map(str, options)], stdout=subprocess.PIPE, text=True, preexec_fn=pin) as process:
        try:
            line = process.stdout.readline() if process.stdout else ""
            if not line.startswith(_LISTENING):
                raise StreamReidError("the service did not start")
            yield Target(line.removeprefix(_LISTENING).strip(), startup=time.monotonic() - began)
        finally:
            process.terminate()


@contextmanager
def own_service(
    settings: Settings, model: Path | None, gallery: int, cores: set[int] | None = None, options: Sequence[object] = ()
) -> Iterator[Target]:
    """A service that saves as usual, but into a temporary folder. Its gallery is full, so newcomers evict others."""
    with tempfile.TemporaryDirectory(prefix="streamreid-bench-") as temporary:
        state, config = Path(temporary, "state"), Path(temporary, "settings.toml")
        if gallery:
            from streamreid.bench.gallery import fill_gallery

            settings = msgspec.structs.replace(settings, max_identities=gallery)
            fill_gallery(state, gallery, settings, model)
        config.write_text(_as_toml(settings), "utf-8")
        with serving(state, ["--config", config, *(["--model", model] if model else []), *options], cores) as target:
            yield target


def _as_toml(settings: Settings) -> str:
    """Values other than tables and None are written in TOML as in JSON, but that DEL must be escaped."""

    def table(header: str, values: dict[str, object]) -> str:
        given = {key: value for key, value in values.items() if value is not None}
        return header + "".join(f"\n{key} = {msgspec.json.encode(value).decode()}" for key, value in given.items())

    values = msgspec.to_builtins(settings)
    apart = [table("[[identity.apart]]", group) for group in values.pop("apart")]
    return "\n".join([table("[identity]", values), *apart]).replace("\x7f", "\\u007f")


@contextmanager
def borrowed_service(address: str, key: Path | None, agreed: bool) -> Iterator[Target]:
    """The user's running service. The people whom only the bench saw are forgotten afterwards."""
    with Client(address, key=key) as client:
        stats = client.stats()
        in_use = stats.identities or any(not camera.camera.startswith(CAMERA_PREFIX) for camera in stats.cameras)
        if in_use and not agreed:
            raise InputError(
                f"the service at {address} is in use, with {stats.identities:,} people in its gallery. The bench's "
                "people would join that gallery, could be matched to or evict yours, and would change what it has "
                "learned; its cameras would be slowed. Give --yes to accept that, or leave out --address"
            )
        try:
            yield Target(address, key)
        finally:
            _forget_bench_people(client)


def _forget_bench_people(client: Client) -> None:
    cameras = [each.camera for each in client.stats().cameras if each.camera.startswith(CAMERA_PREFIX)]
    for camera in cameras:
        client.end_camera(camera)
    people = client.people()
    seen = {person.identity: {stay.camera for stay in person.sightings} for person in people if person.name is None}
    with suppress(StreamReidError):  # the log is off
        logged = {visit.identity for visit in client.iter_visits(cameras=cameras)} if cameras else set()
        for evicted in logged - {person.identity for person in people}:
            seen[evicted] = {visit.camera for visit in client.visits(identity=evicted)}
    for identity, where in seen.items():
        if where and all(camera.startswith(CAMERA_PREFIX) for camera in where):
            with suppress(InputError):  # merged meanwhile
                client.forget(identity)
