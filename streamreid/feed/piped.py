"""A tracker's rows, read on a thread so that the tracker never waits, and handed on a frame at a time."""

import heapq
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from streamreid.cameras.rows import RowReader
from streamreid.cameras.times import time_of
from streamreid.errors import InputError
from streamreid.feed.restarts import Restarts
from streamreid.feed.settings import CameraSettings
from streamreid.feed.tail import Tail
from streamreid.tracks import Row

_SETTLE = 0.02  # seconds of quiet after which a frame's rows count as complete
_MOST_ROWS = 200_000  # read ahead of the video; a pipe then waits


@dataclass(order=True)
class FrameRows:
    """The rows of one frame."""

    run: int
    """How often the tracker has started again."""
    when: float
    first_frame: int = field(compare=False)
    arrived: float = field(compare=False)
    """On the wall clock."""
    rows: list[Row] = field(compare=False, default_factory=list)


class PipedRows:
    def __init__(
        self, settings: CameraSettings, fps: float, live: bool, on_fault: Callable[[InputError], None]
    ) -> None:
        self._settings, self._fps, self._live, self._on_fault = settings, fps, live, on_fault
        self._by_date = live or settings.start is not None  # even rows that have a frame number
        self._geometry = settings.geometry
        self.reader = RowReader(settings.read_options)
        self._stop = threading.Event()
        self._tail = Tail(str(settings.tracks), self._publish)
        self._unpublished: list[Row] = []
        self._run = 0
        self._restarts = Restarts(fps, live)
        self._changed = threading.Condition()
        self._groups: dict[tuple[int, float], FrameRows] = {}
        self._order: list[FrameRows] = []
        self._waiting_rows = 0
        self._last_rows = time.monotonic()
        self._longest_pause = 0.0
        self._ended = False
        self._error: Exception | None = None
        threading.Thread(target=self._read, name="tracks", daemon=True).start()

    def peek(self, timeout: float) -> FrameRows | None:
        """The earliest frame's rows, once they are complete."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._order or self._ended, timeout):
                return None
            if self._error:
                raise self._error
            while len(self._order) == 1 and not self._ended and (rest := _SETTLE - self._quiet()) > 0:
                if (timeout := timeout - rest) < 0:
                    return None
                self._changed.wait(rest)
            return self._order[0] if self._order else None

    def take(self, group: FrameRows) -> bool:
        """Remove what `peek` gave. False if an earlier frame's rows have come in the meantime."""
        with self._changed:
            if self._order[0] is not group:
                return False
            del self._groups[group.run, heapq.heappop(self._order).when]
            self._waiting_rows -= len(group.rows)
            if group.run == self._run:
                self._restarts.note_decided(group.rows[0])
            self._changed.notify_all()
            return True

    def waiting(self) -> list[Row]:
        with self._changed:
            return [row for group in sorted(self._order) for row in group.rows]

    @property
    def ended(self) -> bool:
        with self._changed:
            return self._ended and not self._order and not self._error

    def end_if_quiet(self, seconds: float) -> None:
        """Stop following a file once it has not grown for `seconds`, and for three times its longest pause."""
        with self._changed:
            patience = max(seconds, 3 * self._longest_pause) if seconds else 0
            if self._tail.endless and not self._order and self._quiet() >= patience:
                self._tail.finish()

    def close(self) -> None:
        self._stop.set()
        self._tail.finish()
        with self._changed:
            self._changed.notify_all()

    def _quiet(self) -> float:
        return time.monotonic() - self._last_rows

    def _read(self) -> None:
        try:
            self._read_run()
            while self._tail.replaced:
                self._next_run()
                self.reader = RowReader(self._settings.read_options)
                self._read_run()
        except Exception as error:
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def _next_run(self) -> None:
        with self._changed:
            self._run, self._restarts = self._run + 1, Restarts(self._fps, self._live)

    def _read_run(self) -> None:
        started = False
        for record in self._tail.records():
            if self._stop.is_set():
                return
            try:
                rows = self.reader.read(record)
            except InputError as error:
                if not started:  # the wrong kind of input, rather than one bad line in it
                    raise
                self._on_fault(error)
                continue
            started = started or bool(rows)
            self._unpublished += map(self._geometry.cornered, rows)
            # What a file already holds goes out as one, since it may be sorted by id.
            if len(self._unpublished) >= _MOST_ROWS and not self._tail.endless:
                self._publish()
        self._publish()

    def _publish(self) -> None:
        if not self._unpublished:
            return
        with self._changed:
            self._changed.wait_for(lambda: self._waiting_rows < _MOST_ROWS or self._stop.is_set())
            now, first_frame = time.time(), self.reader.first_frame
            for row in self._unpublished:
                while self._restarts.ends_run(row):  # the new run then takes it
                    self._next_run()
                if row.time is not None:
                    row.time += self._settings.time_offset
                time_first = time_of(row, self._by_date)
                when = row.frame or 0 if time_first is None else time_first
                if (group := self._groups.get((self._run, when))) is None:
                    group = self._groups[self._run, when] = FrameRows(self._run, when, first_frame, now)
                    heapq.heappush(self._order, group)
                group.rows.append(row)
            self._waiting_rows += len(self._unpublished)
            self._unpublished = []
            self._longest_pause = max(self._longest_pause, self._quiet())
            self._last_rows = time.monotonic()
            self._changed.notify_all()
