"""An engine's state as msgpack records, and back. Storing them is the caller's job."""

from collections.abc import Iterable
from itertools import islice

import msgspec
import numpy as np
from msgspec import Struct

from streamreid.errors import StreamReidError
from streamreid.identity.site import Site
from streamreid.identity.tracks import Stay

_CROWD = 5  # people
_FLOATS = np.dtype("<f4")


class _Appearance(Struct, array_like=True):
    camera: str | None
    grey: bool
    crops: float
    vector: bytes


class _Person(Struct):
    identity: int
    name: str | None
    space: str
    parts: tuple[int, ...]
    seen: float
    horizon: float
    appearances: list[_Appearance]
    stays: list[tuple[str, float, float, float, float]]
    """Camera; start and end on the site's timeline; first and last timestamp."""


class _Camera(Struct):
    name: str
    arrivals: list[float]
    tone: bytes
    means: bytes
    weights: list[float]


class _Site(Struct):
    space: str
    parts: tuple[int, ...]
    now: float
    age: float
    crops: int
    people: int
    cameras: list[_Camera]
    means: bytes
    weights: list[float]
    scatters: list[tuple[float, list[bytes]]]
    """Within tracks, then between them if that is kept: a count, and each part's matrix."""
    calibration: list[float]


def _pack(array: np.ndarray) -> bytes:
    return array.astype(_FLOATS, copy=False).tobytes()


def _unpack(data: bytes, into: np.ndarray) -> None:
    into[...] = np.frombuffer(data, _FLOATS).reshape(into.shape)


class Saved:
    def __init__(self, site: Site) -> None:
        self._site, self._gallery = site, site.gallery

    @property
    def space(self) -> str:
        return self._site.space

    @property
    def next_identity(self) -> int:
        return self._gallery.next_number

    def take_changes(self, limit: int | None = None) -> tuple[dict[int, bytes], list[int]]:
        """The records of up to `limit` changed people, the longest waiting first, and all who were removed."""
        gallery = self._gallery
        records = {identity: self.record(identity) for identity in list(islice(gallery.changed, limit))}
        for identity in records:
            del gallery.changed[identity]
        removed = list(gallery.removed)
        gallery.removed.clear()
        return records, removed

    def record(self, identity: int) -> bytes:
        person, bags = self._gallery.find(identity), self._gallery.bags
        rows = zip(
            bags.views[person.slot].tolist(), bags.crops[person.slot].tolist(), bags.raw[person.slot], strict=True
        )
        names = self._site.camera_names
        appearances = [
            _Appearance(names[view // 2], bool(view & 1), crops, _pack(raw)) for view, crops, raw in rows if crops
        ]
        stays = [(stay.camera, stay.start, stay.end, stay.first, stay.last) for stay in person.stays]
        return msgspec.msgpack.encode(
            _Person(
                identity, person.name, self.space, bags.metric.parts, person.seen, person.horizon, appearances, stays
            )
        )

    def site(self) -> bytes:
        """What was learned about the cameras. A sum over only a few people would describe them, and is left out."""
        site, metric = self._site, self._gallery.metric
        crowd = metric.people >= _CROWD
        kept = (metric.weights >= _CROWD) & crowd
        means, weights = np.where(kept[:, None], metric.means, 0), metric.weights * kept
        cameras = []
        for camera in site.cameras.values():
            views = slice(camera.view(False), camera.view(True) + 1)
            tone = _pack(camera.tone.histograms)
            cameras.append(_Camera(camera.name, camera.arrivals, tone, _pack(means[views]), weights[views].tolist()))
        scatters = [(metric.within.count, [_pack(total.T) for total in metric.within.sums])]
        if crowd:
            scatters.append((metric.between.count, [_pack(total.T) for total in metric.between.sums]))
        return msgspec.msgpack.encode(
            _Site(
                site.space, metric.parts, site.clock.now, site.clock.age, site.fusion.crops, metric.people, cameras,
                _pack(means[:2]), weights[:2].tolist(), scatters,
                site.calibration.table.ravel().tolist(),
            )
        )  # fmt: skip

    def restore(self, site: bytes | None, records: Iterable[bytes], next_identity: int, downtime: float = 0) -> None:
        """Load saved records into a fresh engine. `downtime` is the seconds since they were saved."""
        gallery, clock = self._gallery, self._site.clock
        try:
            learned = msgspec.msgpack.decode(site, type=_Site) if site else None
            people = sorted((msgspec.msgpack.decode(record, type=_Person) for record in records), key=lambda p: p.seen)
            if source := people[0] if people else learned:
                self._adopt(source.space, source.parts, len(people))
            if learned and learned.space == self.space:
                self._restore_site(learned)
            for person in people:
                self._restore_person(person)
            gallery.metric.people = max(learned.people if learned else 0, len(people))
            for _ in gallery.metric.refresh():
                pass
        except (msgspec.DecodeError, ValueError, IndexError) as error:
            raise StreamReidError(f"the saved gallery is damaged: {error}") from error
        gallery.bags.refresh_all()
        gallery.next_number = max(gallery.next_number, next_identity)
        gallery.changed.clear()
        clock.wait(max(downtime, 0.0) + 1e-3)
        gallery.expire(len(people))

    def _adopt(self, space: str, parts: tuple[int, ...], people: int) -> None:
        if space != self.space and not space.startswith("embeddings"):
            raise StreamReidError(
                f"the saved gallery was made with the extractor {space!r}, not {self.space!r}: "
                "use the same features and model, or another state folder"
            )
        self._site.space = space
        self._gallery.reshape(parts, people)

    def _restore_site(self, saved: _Site) -> None:
        site, metric = self._site, self._gallery.metric
        site.clock.now, site.clock.age, site.fusion.crops = saved.now, saved.age, saved.crops
        for record in saved.cameras:
            camera = site.camera(record.name)
            views = slice(camera.view(False), camera.view(True) + 1)
            camera.arrivals, metric.weights[views] = record.arrivals, record.weights
            _unpack(record.means, metric.means[views])
            _unpack(record.tone, camera.tone.histograms)
            camera.tone.refresh()
        _unpack(saved.means, metric.means[:2])
        metric.weights[:2] = saved.weights
        for scatter, (count, sums) in zip((metric.within, metric.between), saved.scatters, strict=False):
            scatter.count = count
            for data, total in zip(sums, scatter.sums, strict=True):
                _unpack(data, total.T)
        site.calibration.table[...] = np.reshape(saved.calibration, site.calibration.table.shape)

    def _restore_person(self, saved: _Person) -> None:
        site, gallery, bags = self._site, self._gallery, self._gallery.bags
        person = gallery.create(saved.identity)
        gallery.set_name(person, saved.name)
        person.seen, person.horizon = saved.seen, saved.horizon
        person.stays = [Stay(0, *stay, identity=person) for stay in sorted(saved.stays, key=lambda stay: stay[2])]
        # A person's record may be newer than the site's.
        site.clock.age = max(site.clock.age, saved.seen)
        site.clock.now = max([site.clock.now, *(stay.end for stay in person.stays)])
        for place, each in enumerate(saved.appearances):
            view = int(each.grey) if each.camera is None else site.camera(each.camera).view(each.grey)
            _unpack(each.vector, bags.raw[person.slot, place])
            bags.views[person.slot, place], bags.crops[person.slot, place] = view, each.crops
            if gallery.metric.weights[view] < _CROWD:
                gallery.metric.learn_mean(view, bags.raw[person.slot, place], 1 / len(saved.appearances))
