"""An engine's state as msgpack records, and back. Storing them is the caller's job.

Format 2 added the fields that have defaults here, so that a record of format 1 reads as it is.
"""

from collections.abc import Iterable
from operator import itemgetter

import msgspec
import numpy as np
from msgspec import Struct

from streamreid.decisions import Person, Sighting
from streamreid.errors import StreamReidError
from streamreid.features.extractor import without_weights
from streamreid.identity.gallery.stays import Anchor, Identity, Mark, Span
from streamreid.identity.site import Site
from streamreid.identity.tracking.cameras import PICTURES, source_of, view_of

_CROWD = 5  # people, or stays of one view; a sum over fewer would describe them, and is not saved
_FLOATS = np.dtype("<f4")


class _Look(Struct, array_like=True):
    camera: str | None
    grey: bool
    weight: float
    vector: bytes
    times: tuple[float, float] | None = None
    """Its start and end on the site's timeline."""
    commonness: float = 0.0


class _Person(Struct):
    identity: int
    name: str | None
    space: str
    parts: tuple[int, ...]
    seen: float
    appearances: list[_Look]
    stays: list[tuple[str, float, float, float, float]]
    """Camera; start and end on the site's timeline; first and last timestamp."""
    apart: list[int] = []


class _Camera(Struct):
    name: str
    tone: bytes
    means: bytes
    weights: list[float]


class _Site(Struct):
    space: str
    parts: tuple[int, ...]
    now: float
    age: float
    people: int
    """See `Roster.ever`."""
    cameras: list[_Camera]
    means: bytes
    weights: list[float]
    scatters: list[tuple[float, list[bytes]]]
    """The first is that within tracks: a count, and each part's matrix."""
    pairs: bytes | None = None
    traffic: bytes | None = None


def _pack(array: np.ndarray) -> bytes:
    return array.astype(_FLOATS, copy=False).tobytes()


def _unpack(data: bytes, into: np.ndarray) -> None:
    into[...] = np.frombuffer(data, _FLOATS).reshape(into.shape)


def _views(camera: int) -> slice:
    return slice(view_of(camera, False), view_of(camera, True) + 1)


def people_in(records: Iterable[bytes]) -> list[Person]:
    """Everyone in some saved records, with no regard to expiry."""
    try:
        people = [msgspec.msgpack.decode(record, type=_Person) for record in records]
    except msgspec.DecodeError as error:
        raise StreamReidError(f"the saved gallery is damaged: {error}") from error
    return [
        Person(each.identity, each.name, len(each.appearances), tuple(Sighting(s[0], s[3], s[4]) for s in each.stays))
        for each in people
    ]


class Saved:
    def __init__(self, site: Site) -> None:
        self._site, self._gallery, self._roster = site, site.gallery, site.gallery.roster

    @property
    def space(self) -> str:
        return self._site.space

    @property
    def next_identity(self) -> int:
        return self._roster.next_number

    def skip_to(self, number: int) -> None:
        """Give no number below this one."""
        self._roster.next_number = max(self._roster.next_number, number)

    def take_changes(self, limit: int | None = None) -> tuple[dict[int, bytes], list[int]]:
        """The records of up to `limit` changed people, the longest waiting first, and all who were removed."""
        identities, removed = self._roster.take_changes(limit)
        return {identity: self.record(identity) for identity in identities}, removed

    def record(self, identity: int) -> bytes:
        site, table, person = self._site, self._gallery.table, self._roster.find(identity)
        looks = []
        for stay in person.stays:
            view, weight, commonness, *_ = table.looks.table[stay.row].tolist()
            camera, times = site.cameras.names.get(source_of(view)), tuple(table.times[stay.row].tolist())
            if weight:
                looks.append(_Look(camera, bool(view & 1), weight, _pack(table.looks.raw[stay.row]), times, commonness))
        stays = [(s.camera, s.start, s.end, s.first.timestamp, s.last.timestamp) for s in self._gallery.spans(person)]
        apart = sorted(other.number for other in person.apart)
        return msgspec.msgpack.encode(
            _Person(person.number, person.name, self.space, site.metric.parts, person.seen, looks, stays, apart)
        )

    def site(self) -> bytes:
        """What was learned about the cameras."""
        site, metric = self._site, self._site.metric
        people = self._roster.ever
        kept = (metric.weights >= _CROWD) & (people >= _CROWD)
        means, weights = np.where(kept[:, None], metric.means, 0), metric.weights * kept
        cameras = []
        for camera in site.cameras.values():
            views = _views(camera.index)
            tone = np.where(kept[views, None, None], camera.tone.applied, 0)
            cameras.append(_Camera(camera.name, _pack(tone), _pack(means[views]), weights[views].tolist()))
        return msgspec.msgpack.encode(
            _Site(
                site.space, metric.parts, site.clock.now, site.clock.age, people, cameras, _pack(means[:2]),
                weights[:2].tolist(), [(metric.within.count, [_pack(total.T) for total in metric.within.sums])],
                _pack(site.statistics.histogram), _pack(site.statistics.traffic),
            )
        )  # fmt: skip

    def restore(self, site: bytes | None, records: Iterable[bytes], next_identity: int, downtime: float = 0) -> None:
        """Load saved records into a fresh engine. `downtime` is the seconds since they were saved."""
        roster = self._roster
        try:
            learned = msgspec.msgpack.decode(site, type=_Site) if site else None
            people = [msgspec.msgpack.decode(record, type=_Person) for record in records]
            renamed = self._complete_names(learned, people)
            if source := people[0] if people else learned:
                self._adopt(source.space, source.parts)
            if learned and learned.space == self.space:
                self._restore_site(learned)
                roster.expired = max(learned.people - len(people), 0)
            self._restore_people(people)
            for one, other in ((each.identity, other) for each in people for other in each.apart if other in roster):
                roster.keep_apart(roster[one], roster[other])
        except (msgspec.DecodeError, ValueError, IndexError) as error:
            raise StreamReidError(f"the saved gallery is damaged: {error}") from error
        self.skip_to(next_identity)
        roster.changed = dict.fromkeys(renamed)
        self._site.clock.wait(max(downtime, 0.0) + 1e-3)
        self._site.expire(len(people))
        self._site.learner.start_over()

    def _complete_names(self, learned: _Site | None, people: list[_Person]) -> list[int]:
        """Version 0.1.0 named a network without its file of weights. Returns whom to save again under the full name."""
        short = without_weights(self.space)
        if short == self.space:
            return []
        if learned and learned.space == short:
            learned.space = self.space
        renamed = [person for person in people if person.space == short]
        for person in renamed:
            person.space = self.space
        return [person.identity for person in renamed]

    def _adopt(self, space: str, parts: tuple[int, ...]) -> None:
        if space != self.space and not space.startswith("embeddings"):
            raise StreamReidError(
                f"the saved gallery was made with the extractor {space!r}, not {self.space!r}: "
                "use the same features and model, or another state folder"
            )
        self._site.accept(space, parts)

    def _restore_site(self, saved: _Site) -> None:
        site, metric = self._site, self._site.metric
        site.clock.now, site.clock.age = saved.now, saved.age
        for record in saved.cameras:
            camera = site.camera(record.name)
            metric.weights[_views(camera.index)] = record.weights
            _unpack(record.means, metric.means[_views(camera.index)])
            _unpack(record.tone, camera.tone.histograms)
            camera.tone.refresh()
        _unpack(saved.means, metric.means[:2])
        metric.weights[:2] = saved.weights
        metric.within.count, sums = saved.scatters[0]
        for data, total in zip(sums, metric.within.sums, strict=True):
            _unpack(data, total.T)
        if saved.pairs and saved.traffic:
            _unpack(saved.pairs, site.statistics.histogram)
            _unpack(saved.traffic, site.statistics.traffic)

    def _restore_people(self, people: list[_Person]) -> None:
        """Every look becomes an anchor: its track is gone, so no event could revise it."""
        site, metric, anchors = self._site, self._site.metric, []
        for saved in people:
            person = self._restore_identity(saved)
            for look in saved.appearances:
                camera = PICTURES if look.camera is None else site.camera(look.camera).index
                raw, view = np.frombuffer(look.vector, _FLOATS).reshape(metric.length), view_of(camera, look.grey)
                times = look.times or _latest_times(person, look.camera)
                anchors.append(Anchor(person, camera, times, raw, view, look.weight, look.commonness))
                if metric.weights[view] < _CROWD:
                    metric.learn_mean(view, raw.copy(), 1 / len(saved.appearances))
        self._gallery.restore(anchors)

    def _restore_identity(self, saved: _Person) -> Identity:
        clock, person = self._site.clock, self._roster.add(saved.seen, saved.identity)
        # A person's record may be newer than the site's.
        clock.age = max(clock.age, saved.seen)
        for camera, start, end, first, last in sorted(saved.stays, key=itemgetter(2)):
            person.past.append(Span(camera, None, Mark(0, first), Mark(0, last), start, end))
            clock.now = max(clock.now, end)
        self._roster.set_name(person, saved.name)
        return person


def _latest_times(person: Identity, camera: str | None) -> tuple[float, float]:
    return next(((span.start, span.end) for span in reversed(person.past) if span.camera == camera), (0.0, 0.0))
