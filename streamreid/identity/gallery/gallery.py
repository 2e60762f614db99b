"""The rolling gallery: which stays make up each identity.

A pinned stay leaves its identity only in a merge, and a named identity always has one. After a change, `exclusion` sees
that nobody is in two places, and `anchors` that no identity grows without bound.
"""

from collections import defaultdict

import numpy as np

from streamreid.errors import InputError
from streamreid.identity.appearance.looks import Look, Looks
from streamreid.identity.appearance.metric import Metric
from streamreid.identity.gallery.changes import Change, Dropped, Merged, Moved
from streamreid.identity.gallery.roster import NAMED, Roster
from streamreid.identity.gallery.stays import ENTRY, EXIT, NOWHERE, Anchor, Group, Identity, Span, Stay
from streamreid.identity.gallery.table import Table
from streamreid.identity.tracking.cameras import source_of
from streamreid.identity.tracking.clock import SiteClock
from streamreid.identity.tracking.following import Track
from streamreid.settings import Settings

_NEAREST = 40  # stays, whose people are a stay's candidates
_NEIGHBOURS = 24  # as are those of so many stays that lately began or ended in its camera


class Gallery:
    def __init__(self, settings: Settings, clock: SiteClock, metric: Metric) -> None:
        self._clock = clock
        self.roster = Roster(settings, clock)
        self._neighbours: dict[int, np.ndarray] = defaultdict(lambda: np.full(_NEIGHBOURS, -1))
        try:
            self.table = Table(metric, 2 * settings.max_identities + NAMED)
        except MemoryError as error:
            wanted = settings.max_identities
            raise InputError(f"this machine has too little memory for max_identities = {wanted:,}") from error

    def adopt(self, metric: Metric) -> None:
        """Go over to vectors of another length. Only while no stay has a look."""
        self.table.looks = Looks(metric, len(self.table.fields))

    def open(self, track: Track, camera: int) -> Stay:
        stay = self.table.add(camera, hash((track.run, track.track_id)) or 1)
        stay.camera, stay.track, stay.live = track.camera, (track.run, track.track_id), True
        self._note_neighbour(stay)
        return stay

    def close(self, stay: Stay) -> None:
        self.table.shown(stay)
        stay.live, stay.seen = False, self._clock.age
        self._note_neighbour(stay)
        if stay.identity:
            self.roster.touch(stay.identity, stay.seen)

    def cut(self, stay: Stay, track: Track, sights: np.ndarray) -> Stay:
        """Close a live stay at the first of two consecutive sights. Returns the rest of it, of the same identity."""
        rest, ends = self.open(track, self.table.camera(stay)), self.table.ends
        ends[rest.row, ENTRY], ends[rest.row, EXIT] = sights[1], ends[stay.row, EXIT]
        ends[stay.row, EXIT] = sights[0]
        self.table.reach(stay, self.table.span(rest).first)
        self.close(stay)
        self._attach(rest, stay.identity)
        return rest

    def anchor(self, look: Look) -> Stay:
        """A look without frames. It must then be given to an identity, or discarded."""
        stay = self.table.add(NOWHERE)
        self.table.looks.put(stay.row, look)
        return stay

    def restore(self, anchors: list[Anchor]) -> None:
        """Take in many at once. Their looks must then be embedded."""
        if not anchors:
            return
        people, cameras, times, raws, views, weights, commonness = zip(*anchors, strict=True)
        stays = [self.table.add(camera) for camera in cameras]
        table, looks, rows = self.table, self.table.looks, np.array([stay.row for stay in stays])
        for stay, person, raw in zip(stays, people, raws, strict=True):
            stay.identity, looks.raw[stay.row] = person, raw
            person.stays.append(stay)
        table.times[rows], table.identities[rows], table.pinned[rows] = times, [each.number for each in people], True
        looks.views[rows], looks.weights[rows], looks.commonness[rows] = views, weights, commonness

    def describe(self, stay: Stay, look: Look) -> None:
        self.table.looks.put(stay.row, look)
        if stay.identity:
            self.roster.touch(stay.identity)

    def shift(self, stay: Stay, move: np.ndarray) -> None:
        """Move a raw look, which must then be embedded anew."""
        self.table.looks.raw[stay.row] += move
        if stay.identity:
            self.roster.touch(stay.identity)

    def discard(self, stay: Stay) -> None:
        stay.sample = None
        self._attach(stay, None)
        self.table.remove(stay)

    def pin(self, stay: Stay) -> None:
        self.table.pinned[stay.row], self.table.fields["unpublished"][stay.row] = True, 0.0

    def is_pinned(self, stay: Stay) -> bool:
        return bool(self.table.pinned[stay.row])

    def name(self, identity: Identity, name: str | None) -> None:
        """A name goes with the person's best stay, should hindsight ever part their stays."""
        if name is not None:
            self._hold(identity)
        self.roster.set_name(identity, name)

    def keep_apart(self, one: Identity, other: Identity) -> None:
        """Hindsight never joins the pinned stays of the two."""
        self._hold(one)
        self._hold(other)
        self.roster.keep_apart(one, other)

    def _hold(self, identity: Identity) -> None:
        if not any(map(self.is_pinned, identity.stays)):
            self.pin(max(identity.stays, key=lambda stay: self.table.looks.weights[stay.row]))

    def spans(self, identity: Identity) -> list[Span]:
        """Where and when a person was, oldest first."""
        spans = identity.past + [self.table.span(stay) for stay in identity.stays if stay.track]
        return sorted(spans, key=lambda span: span.start)

    def latest_of_each(self, count: int) -> list[Stay]:
        """Among so many of the latest stays, the last of each identity."""
        stays = [self.table.stays[row] for row in self.table.latest_first()[:count].tolist()]
        return list({stay.identity: stay for stay in reversed(stays) if stay and stay.track}.values())

    def sources(self, identity: Identity) -> list[int]:
        """The index of the camera behind each of a person's looks."""
        looks = self.table.looks
        return [source_of(int(looks.views[stay.row])) for stay in identity.stays if looks.weights[stay.row]]

    def people_seen_by(self, camera: int) -> int:
        table, used = self.table, len(self.table.stays)
        identities = table.identities[:used][source_of(table.looks.views[:used]) == camera]
        return int(np.count_nonzero(np.unique(identities)))

    def candidates(self, stay: Stay, nearest: int = _NEAREST, without: Stay | None = None) -> np.ndarray:
        """The other rows of the people who look most like a stay or were in its camera just now, and of its own."""
        table, excluded = self.table, (without or stay).row
        near = table.looks.nearest(stay.row, nearest, len(table.stays))
        return table.by_identity(near, self._neighbours[table.camera(stay)], excluded)

    def found(self, seen: float | None = None) -> Identity:
        return self.roster.add(self._clock.age if seen is None else seen)

    def move(self, stays: list[Stay], target: Identity | None) -> list[Change]:
        """An identity that loses its last stay is merged into the one that took it."""
        changes: list[Change] = []
        for stay in stays:
            source = stay.identity
            if source is target:
                continue
            self._attach(stay, target)
            if stay.track:
                changes.append(Moved(stay, self.table.span(stay), source.number if source else None))
            if source and not source.stays:
                changes.append(Merged(source.number, target) if target else Dropped(source.number))
                self.roster.remove(source)
        return changes

    def regroup(self, groups: list[Group]) -> list[Change]:
        """`groups` hold all the stays of the identities that they touch."""
        changes: list[Change] = []
        judged = [group for group in groups if group.judged]
        for stays, identities, _ in judged:
            target = identities[0] if identities else self.found(max(stay.seen for stay in stays))
            changes += self.move([stay for stay in stays if stay.identity not in identities], target)
        changes += self.move([stay for group in groups if not group.judged for stay in group.stays], None)
        for _, identities, _ in judged:
            changes += [self.merge(source, identities[0]) for source in identities[1:]]
        return changes

    def merge(self, source: Identity, target: Identity) -> Merged:
        for stay in list(source.stays):
            self._attach(stay, target)
        target.past = sorted(target.past + source.past, key=lambda span: span.end)
        self.roster.touch(target, source.seen)
        if target.name is None and source.name is not None:
            self.roster.set_name(target, source.name)
        for other in source.apart - {target}:
            self.roster.keep_apart(target, other)
        self.roster.remove(source)
        return Merged(source.number, target)

    def drop(self, identity: Identity, forgotten: bool = False) -> Dropped:
        """Its live stays lose their looks, and go on without an identity."""
        for stay in list(identity.stays):
            if stay.live:
                self._attach(stay, None)
                self.table.looks.clear(stay.row)
                stay.sample = None
            else:
                self.discard(stay)
        self.roster.remove(identity)
        return Dropped(identity.number, forgotten)

    def _note_neighbour(self, stay: Stay) -> None:
        rows = self._neighbours[self.table.camera(stay)]
        rows[:-1], rows[-1] = rows[1:], stay.row

    def _attach(self, stay: Stay, identity: Identity | None) -> None:
        self.table.shown(stay)
        if stay.identity:
            stay.identity.stays.remove(stay)
            self.roster.touch(stay.identity)
        stay.identity = identity
        self.table.identities[stay.row] = identity.number if identity else 0
        self.table.pinned[stay.row] = bool(identity) and (self.is_pinned(stay) or not stay.track)
        # The crop that brings a live stay to its number is published under it.
        unpublished = 0.0 if self.is_pinned(stay) else max(self.table.looks.weights[stay.row] - stay.live, 0.0)
        self.table.fields["unpublished"][stay.row] = unpublished
        if identity:
            identity.stays.append(stay)
            self.roster.touch(identity, self._clock.age if stay.live else stay.seen)
