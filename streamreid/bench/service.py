"""The service under test: one started for the run, or the user's own."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import tomli_w

from streamreid.bench.load import CAMERA_PREFIX
from streamreid.errors import InputError, StreamReidError
from streamreid.service.client import Client
from streamreid.service.process import ServiceProcess
from streamreid.settings import Settings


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
        config.write_text(tomli_w.dumps({"identity": msgspec.to_builtins(settings)}), "utf-8")
        options = ["--config", config, *(["--model", model] if model else []), *options]
        with ServiceProcess(state, *options, cores=cores) as service:
            try:
                yield Target(service.address, startup=service.startup)
            finally:
                service.stop()  # a kill would leave Ray's files behind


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
