"""The rolling gallery: which stays make up each identity.

The rules:
- No identity has two stays in one frame of a camera, once `separate` has followed a change.
- A pinned stay leaves its identity only in a merge. A named identity has one.
- An identity has at most RECENT closed stays with frames. Older ones become anchors, of which it has at most ANCHORS.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from streamreid.errors import InputError
from streamreid.identity.appearance.looks import Look, Looks
from streamreid.identity.appearance.metric import Metric
from streamreid.identity.gallery.changes import Change, Dropped, Merged, Moved, Retracted
from streamreid.identity.gallery.roster import NAMED, Roster
from streamreid.identity.gallery.stays import ENTRY, EXIT, NOWHERE, Group, Identity, Span, Stay
from streamreid.identity.gallery.table import Table
from streamreid.identity.tracking.clock import SiteClock
from streamreid.identity.tracking.following import Track
from streamreid.settings import Settings

RECENT, ANCHORS = 16, 8
SIGHTINGS = 32
"""The latest stays of a person whose cameras and times are kept."""
_NEAREST = 40  # stays, whose people are a stay's candidates
_NEIGHBOURS = 24  # as are those of so many stays that lately began or ended in its camera


class Gallery:
    def __init__(self, settings: Settings, clock: SiteClock, metric: Metric) -> None:
        self._clock = clock
        self.roster = Roster(settings, clock)
        self._rows = 2 * settings.max_identities + NAMED
        self._neighbours: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_NEIGHBOURS))
        try:
            self.table = Table(metric, self._rows)
        except MemoryError as error:
            wanted = settings.max_identities
            raise InputError(f"this machine has too little memory for max_identities = {wanted:,}") from error

    def adopt(self, metric: Metric) -> None:
        """Go over to vectors of another length. Only while no stay has a look."""
        self.table.looks = Looks(metric, len(self.table.fields))

    def open(self, track: Track, camera: int) -> Stay:
        stay = self.table.add(camera, hash((track.run, track.track_id)) or 1)
        stay.camera, stay.track, stay.live = track.camera, (track.run, track.track_id), True
        self._neighbours[track.camera].append(stay.row)
        return stay

    def close(self, stay: Stay) -> None:
        stay.live, stay.seen = False, self._clock.age
        self._neighbours[stay.camera].append(stay.row)
        if stay.identity:
            self.roster.touch(stay.identity, stay.seen)

    def cut(self, stay: Stay, track: Track, sights: list[tuple]) -> Stay:
        """Close a live stay at the first of two consecutive sights. Returns the rest of it, of the same identity."""
        rest, ends = self.open(track, int(self.table.fields["camera"][stay.row])), self.table.ends
        ends[rest.row, ENTRY], ends[rest.row, EXIT] = sights[1], ends[stay.row, EXIT]
        ends[stay.row, EXIT] = sights[0]
        self.close(stay)
        self._attach(rest, stay.identity)
        return rest

    def anchor(self, look: Look, camera: int = NOWHERE, times: tuple[float, float] = (0.0, 0.0)) -> Stay:
        """A look without frames. It must then be given to an identity, or discarded."""
        stay = self.table.add(camera)
        self.table.times[stay.row] = times
        self.table.looks.put(stay.row, look)
        return stay

    def describe(self, stay: Stay, look: Look) -> None:
        self.table.looks.put(stay.row, look)
        if stay.identity:
            self.roster.touch(stay.identity)

    def discard(self, stay: Stay) -> None:
        self._attach(stay, None)
        self.table.remove(stay)

    def pin(self, stay: Stay) -> None:
        self.table.pinned[stay.row] = True

    def is_pinned(self, stay: Stay) -> bool:
        return bool(self.table.pinned[stay.row])

    def name(self, identity: Identity, name: str | None) -> None:
        """A name goes with the person's best stay, should hindsight ever part their stays."""
        if name is not None and not any(map(self.is_pinned, identity.stays)):
            self.pin(max(identity.stays, key=lambda stay: self.table.looks.weights[stay.row]))
        self.roster.set_name(identity, name)

    def spans(self, identity: Identity) -> list[Span]:
        """Where and when a person was, oldest first."""
        spans = identity.past + [self.table.span(stay) for stay in identity.stays if stay.track]
        return sorted(spans, key=lambda span: span.start)

    def sources(self, identity: Identity) -> list[int]:
        """The index of the camera behind each of a person's looks."""
        looks = self.table.looks
        return [int(looks.views[stay.row]) // 2 - 1 for stay in identity.stays if looks.weights[stay.row]]

    def people_seen_by(self, camera: int) -> int:
        table, used = self.table, len(self.table.stays)
        identities = table.identities[:used][table.looks.views[:used] // 2 - 1 == camera]
        return int(np.count_nonzero(np.unique(identities)))

    def in_the_way(self, stay: Stay, identity: Identity) -> bool:
        """Whether the person is on another live track that has shared a frame with this live stay."""
        times = self.table.times
        return any(
            other.live and other.camera == stay.camera and other is not stay
            and times[other.row, ENTRY] <= times[stay.row, EXIT] and times[stay.row, ENTRY] <= times[other.row, EXIT]
            for other in identity.stays
        )  # fmt: skip

    def candidates(self, stay: Stay, nearest: int = _NEAREST, without: Stay | None = None) -> np.ndarray:
        """The other rows of the people who look most like a stay or were in its camera just now, and of its own."""
        table, excluded = self.table, (without or stay).row
        near = table.looks.nearest(stay.row, nearest, len(table.stays))
        return table.kin(near, np.array([excluded, *self._neighbours.get(stay.camera, ())]), excluded)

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
        return changes + [self.merge(source, group.identities[0]) for group in judged for source in group.identities[1:]]

    def merge(self, source: Identity, target: Identity) -> Merged:
        for stay in list(source.stays):
            self._attach(stay, target)
        target.past = sorted(target.past + source.past, key=lambda span: span.end)
        self.roster.touch(target, source.seen)
        if target.name is None and source.name is not None:
            self.roster.set_name(target, source.name)
        self.roster.remove(source)
        return Merged(source.number, target)

    def drop(self, identity: Identity, forgotten: bool = False) -> Dropped:
        """Its live stays lose their looks, and go on without an identity."""
        for stay in list(identity.stays):
            if stay.live:
                self._attach(stay, None)
                self.table.looks.clear(stay.row)
            else:
                self.discard(stay)
        self.roster.remove(identity)
        return Dropped(identity.number, forgotten)

    def _attach(self, stay: Stay, identity: Identity | None) -> None:
        if stay.identity:
            stay.identity.stays.remove(stay)
            self.roster.touch(stay.identity)
        stay.identity = identity
        self.table.identities[stay.row] = identity.number if identity else 0
        self.table.pinned[stay.row] = bool(identity) and (self.is_pinned(stay) or not stay.track)
        if identity:
            identity.stays.append(stay)
            self.roster.touch(identity, self._clock.age if stay.live else stay.seen)

    def overtaken(self, identity: Identity, rivals: Callable[[str, str], bool]) -> list[Stay]:
        """Live stays whose tracks have lost sight of the person, while another track has seen them since."""
        ends = self.table.times[:, EXIT]
        return [
            stay
            for stay in identity.stays
            if stay.live
            and any(
                other.track and rivals(stay.camera, other.camera) and ends[other.row] > ends[stay.row]
                for other in identity.stays
            )
        ]

    def separate(self, identity: Identity) -> list[Change]:
        """Where two of a person's stays share frames, the one that ends first gives them up. It must be closed."""
        spans: list[tuple[Span, Stay | None]] = [(span, None) for span in identity.past]
        spans += [(self.table.span(stay), stay) for stay in identity.stays if stay.track]
        spans.sort(key=lambda each: (each[0].end, bool(each[1] and each[1].live)), reverse=True)
        changes: list[Change] = []
        later: dict[str, Span] = {}  # for each camera, the kept span that starts first
        for span, stay in spans:
            keeper = later.get(span.camera)
            if keeper and keeper.start <= span.end and span.track:
                changes.append(Retracted(replace(span, first=max(span.first, keeper.first)), identity.number))
                if stay and span.start < keeper.start:
                    self.table.end_before(stay, keeper)
                elif stay:
                    self.discard(stay)
                else:
                    identity.past.remove(span)
            if not keeper or span.start < keeper.start:
                later[span.camera] = span
        return changes

    def retire(self, identity: Identity) -> None:
        """Turn a person's oldest stays into anchors, and fold the most alike anchors into one."""
        if len(identity.stays) <= ANCHORS:
            return
        table = self.table
        closed = [stay for stay in identity.stays if stay.track and not stay.live]
        for stay in sorted(closed, key=lambda stay: table.times[stay.row, EXIT])[:-RECENT]:
            identity.past = [*identity.past, table.span(stay)][RECENT - SIGHTINGS :]
            stay.track, table.fields["track"][stay.row] = None, 0
            self.pin(stay)
        while len(anchors := [stay for stay in identity.stays if not stay.track]) > ANCHORS:
            rows = np.array([stay.row for stay in anchors])
            views = table.looks.views[rows]
            alike = table.looks.similarities(rows, rows) + 2 * (views[:, None] == views)
            pair = max(combinations(range(len(rows)), 2), key=alike.__getitem__)
            kept, gone = (anchors[at] for at in pair)
            table.fold(gone, kept)
            self.discard(gone)
