"""The rows of all stays: where and when each was, and its look."""

from math import inf, nextafter

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.appearance.looks import Looks
from streamreid.identity.appearance.metric import Metric
from streamreid.identity.gallery.stays import ENTRY, EVERYWHERE, EXIT, NOWHERE, STAY, Mark, Span, Stay
from streamreid.identity.tracking.following import LATEST
from streamreid.identity.tracking.sights import SIGHT, doubled

_SIEVE = 1 << 12


class Table:
    def __init__(self, metric: Metric, rows: int) -> None:
        self.looks = Looks(metric, rows)
        self.fields, self.ends = np.zeros(rows, STAY), np.zeros((rows, 2), SIGHT)
        self.times, self._cameras = self.ends["time"], self.fields["camera"]
        self.identities = np.zeros(rows, np.int64)
        """The number of each row's identity, or 0."""
        self.pinned = np.zeros(rows, bool)
        self.stays: list[Stay | None] = []
        """By row."""
        self._free: list[int] = []

    def __len__(self) -> int:
        return len(self.stays) - len(self._free)

    def add(self, camera: int, track: int = 0) -> Stay:
        if not self._free:
            if len(self.stays) == len(self.fields):
                self._grow()
            self._free.append(len(self.stays))
            self.stays.append(None)
        stay = Stay(self._free.pop())
        self.stays[stay.row], self._cameras[stay.row] = stay, camera
        if track:
            self.fields["track"][stay.row] = track
        return stay

    def _grow(self) -> None:
        self.fields, self.ends, self.identities, self.pinned = map(
            doubled, (self.fields, self.ends, self.identities, self.pinned)
        )
        self.looks, self.times, self._cameras = self.looks.grown(), self.ends["time"], self.fields["camera"]

    def remove(self, stay: Stay) -> None:
        self.looks.clear(stay.row)
        self.stays[stay.row], self.fields[stay.row], self.ends[stay.row] = None, 0, 0
        self._free.append(stay.row)

    def holds(self, stay: Stay) -> bool:
        return self.stays[stay.row] is stay

    def camera(self, stay: Stay) -> int:
        return self._cameras.item(stay.row)

    def latest_first(self, among: np.ndarray | bool = True) -> np.ndarray:
        """The rows that have a look. `among` has a flag for each row in use."""
        rows = np.flatnonzero((self.looks.weights[: len(self.stays)] > 0) & among)
        return rows[np.argsort(-self.times[rows, EXIT], kind="stable")]

    def of_view(self, view: int) -> list[Stay]:
        """The stays that have a look from it, the latest first."""
        rows = self.latest_first(self.looks.views[: len(self.stays)] == view)
        return [stay for row in rows.tolist() if (stay := self.stays[row])]

    def by_identity(self, rows: np.ndarray, more: np.ndarray, without: int) -> np.ndarray:
        """Every row of the identities that these rows have, and that `without` has, but for that one.

        They are sorted by identity. `rows` may be ALL_ROWS, and `more` may hold -1 for no row.
        """
        return _by_identity(self.identities, len(self.stays), rows, more, without)

    def span(self, stay: Stay) -> Span:
        start, first_lap, first, end, last_lap, last = _bounds(self.ends, stay.row)
        return Span(stay.camera, stay.track, Mark(first_lap, first), Mark(last_lap, last), start, end)

    def shown(self, stay: Stay) -> dict[int, float]:
        """`Stay.shown`, brought up to date. It must be called before a live stay closes or changes its identity."""
        if stay.live:
            start, end = self.times[stay.row].tolist()
            number = stay.identity.number if stay.identity else 0
            stay.shown[number] = stay.shown.get(number, 0.0) + max(end - start - sum(stay.shown.values()), 0.0)
        return stay.shown

    def extend(self, schedule: np.ndarray, sights: np.ndarray, slots: np.ndarray) -> None:
        """Carry live stays on to their tracks' latest sights."""
        _extend(self.ends, schedule, sights, slots)

    def end_before(self, stay: Stay, later: Span) -> None:
        self.times[stay.row, EXIT] = nextafter(later.start, -inf)
        self.reach(stay, later.first)

    def reach(self, stay: Stay, frame: Mark) -> None:
        """End a stay just short of a frame, so that callers who keep times and not frames are left with no sliver."""
        end = self.ends[stay.row, EXIT]
        end["lap"], end["timestamp"] = frame.lap, nextafter(frame.timestamp, -inf)

    def fold(self, stay: Stay, into: Stay) -> None:
        """Make one anchor cover another's times too and, if they are of one view, its look."""
        row, kept = stay.row, into.row
        if self.looks.views[row] == self.looks.views[kept]:
            self.looks.fold(row, kept)
        if cameras := {self.camera(stay), self.camera(into)} - {NOWHERE}:
            times = [self.times[each.row] for each in (stay, into) if self.camera(each) != NOWHERE]
            self.times[kept] = np.min(times), np.max(times)
            self.fields["camera"][kept] = cameras.pop() if len(cameras) == 1 else EVERYWHERE


@kernel
def _bounds(ends: np.ndarray, row: int) -> tuple[float, int, float, float, int, float]:
    came, left = ends[row, ENTRY], ends[row, EXIT]
    return came.time, came.lap, came.timestamp, left.time, left.lap, left.timestamp


@kernel
def _extend(ends: np.ndarray, schedule: np.ndarray, sights: np.ndarray, slots: np.ndarray) -> None:
    for slot in slots:
        row = schedule[slot].row
        ends[row, EXIT] = sights[slot, LATEST]
        if not ends[row, ENTRY].elapsed:
            ends[row, ENTRY] = ends[row, EXIT]


@kernel
def _by_identity(identities: np.ndarray, used: int, rows: np.ndarray, more: np.ndarray, without: int) -> np.ndarray:
    wanted = np.concatenate((identities[rows], identities[more[more >= 0]], identities[without : without + 1]))
    sieve = np.zeros(_SIEVE, np.bool_)  # of the numbers' last bits, which spares most rows a search
    for number in wanted:
        sieve[number & (_SIEVE - 1)] = True
    found, count = np.empty(used, np.int64), 0
    for row in range(used):
        number = identities[row]
        if number and row != without and (not len(rows) or (sieve[number & (_SIEVE - 1)] and number in wanted)):
            found[count] = (number << 32) + row
            count += 1
    return np.sort(found[:count]) & 0xFFFFFFFF
