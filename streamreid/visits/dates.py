"""Turns cameras' timestamps into dates.

A timestamp that is a date is taken as it is. A clock that counts from its own start is tied to the present at its first
frame, and again whenever it starts over.
"""

from collections import deque
from collections.abc import Callable, Iterator
from math import inf

_DATE = 1e9  # seconds, or September 2001; no machine has been up for that long
_SLACK = 5.0  # seconds by which a clock may go back, or two may differ, and still be taken for the same
_ERAS = 16  # of a camera, to which revisions can still reach back


class Calendar:
    """`present` gives the date, or is the date of timestamp 0, as for recordings that all start together."""

    def __init__(self, present: Callable[[], float] | float) -> None:
        self._present = present
        self._shared = -inf
        self.latest = inf
        """The last date given to a clock that counts from its own start."""

    def offset(self, timestamp: float, earliest: float) -> float:
        """For a clock that begins at this timestamp, whose camera has been logged up to `earliest`."""
        if timestamp >= _DATE:
            return 0.0
        if not callable(self._present):
            return self._present
        now, date = self._present(), timestamp + self._shared
        # Recordings that are sent side by side, faster than they ran, keep their places in time.
        if date < earliest or min(abs(date - now), abs(date - self.latest)) > _SLACK:
            self._shared = round(max(now, earliest) - timestamp, 3)
        return self._shared


class Dates:
    """One camera's. An era is a run of frames with one offset from timestamps to dates."""

    def __init__(self, calendar: Calendar) -> None:
        self._calendar = calendar
        self._eras: deque[tuple[int, float]] = deque(maxlen=_ERAS)  # the first lap, and the offset
        self._peaks: deque[tuple[int, float, float]] = deque(maxlen=_ERAS)  # a lap, its offset, and its last timestamp
        self._lap, self._boxed, self._timestamp = 0, -inf, -inf
        self.offset = self._boxed_offset = 0.0

    def starts_over(self, timestamp: float) -> bool:
        """Whether the next frame begins an era."""
        return (
            not self._eras or timestamp < self._timestamp - _SLACK or (timestamp >= _DATE) != (self._timestamp >= _DATE)
        )

    def advance(self, timestamp: float, has_boxes: bool) -> None:
        begins, before, self._timestamp = self.starts_over(timestamp), self._timestamp, timestamp
        if has_boxes and timestamp < self._boxed:
            self._peaks.append((self._lap, self._boxed_offset, self._boxed))
        if has_boxes:  # as `Event.laps` counts
            self._lap, self._boxed = self._lap + (timestamp <= self._boxed), timestamp
        if begins:
            self.offset = self._calendar.offset(
                timestamp, before + self.offset + 2 * _SLACK if before < _DATE else -inf
            )
            self._eras.append((self._lap + (timestamp <= self._boxed and not has_boxes), self.offset))
        if has_boxes:
            self._boxed_offset = self.offset
        if self.offset:
            self._calendar.latest = timestamp + self.offset

    def parts(self, since: float, until: float | None, laps: tuple[int, int]) -> Iterator[tuple[float, float, float]]:
        """An event's frames in each era that they touch: from and to which timestamp, and the offset."""
        last_lap, following = inf if until is None else laps[1], inf
        for lap, offset in reversed(self._eras):
            if lap <= last_lap:
                end = inf if until is None or following <= last_lap else until
                # A clock that went back a little stays in its era, so the frames may have reached past their last.
                peaks = (peak for at, its, peak in self._peaks if its == offset and laps[0] <= at < last_lap)
                yield since if lap <= laps[0] else -inf, max([end, *peaks]), offset
            if lap <= laps[0]:
                return
            following = lap
