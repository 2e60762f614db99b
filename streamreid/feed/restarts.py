"""Tells a tracker that has started its frame numbers again from rows that are only late, or in another order."""

import math
import time

from streamreid.cameras.times import EPOCH_TIMES
from streamreid.decisions import TrackId
from streamreid.tracks import Row

_STRAY = 15  # frames by which a tracker may go back, to write the start of a track that it has now confirmed
_ORDERLY = 10  # frames that rise, which shuffled rows do not give
_SLACK = 2.0  # seconds


class Restarts:
    """Follows one run's rows, in the order in which they were written."""

    def __init__(self, fps: float, live: bool) -> None:
        self._fps, self._live = fps, live
        self._first: tuple[float, TrackId | None] | None = None
        self._latest = self._decided = -math.inf
        self._rises: float = 0
        self._heard = time.monotonic()
        self._track: TrackId | None = None
        self._tracks: set[TrackId | None] | None = set()
        """The ids so far, for as long as the rows could be sorted by id."""

    def note_decided(self, row: Row) -> None:
        self._decided = max(self._decided, self._position(row) or 0)

    def ends_run(self, row: Row) -> bool:
        """Whether `row` is the first of another run. If not, it is taken as this one's next."""
        if (position := self._position(row)) is None:
            return False
        if self._tracks is not None and row.track_id != self._track:
            self._tracks = None if row.track_id in self._tracks else self._tracks
        if position < self._latest and self._starts_again(position, row.track_id):
            return True
        if self._tracks is not None:
            self._tracks.add(row.track_id)
        self._first, self._track = self._first or (position, row.track_id), row.track_id
        self._rises += -math.inf if position < self._latest else position > self._latest
        self._latest, self._heard = max(self._latest, position), time.monotonic()
        return False

    def _starts_again(self, position: float, track_id: TrackId | None) -> bool:
        if self._latest - position <= _STRAY and (position, track_id) != self._first:
            return False
        # A new run has counted only the frames since this one's last row. Twice that, as a stated rate can be wrong.
        if self._live and position / self._fps > 2 * (time.monotonic() - self._heard) + _SLACK:
            return False
        sorted_by_id = self._tracks is not None and track_id not in self._tracks
        return position < self._decided or (self._rises >= _ORDERLY and not sorted_by_id)

    def _position(self, row: Row) -> float | None:
        """In frames. None for a row that has only a date, which does not start again."""
        if row.frame is not None:
            return row.frame
        return row.time * self._fps if row.time is not None and row.time < EPOCH_TIMES else None
