"""Turns cameras' timestamps into dates.

A timestamp that is a date is taken as it is. A clock that counts from its own start is tied to the present at its first
frame, and again whenever it starts over.
"""

from collections import deque
from collections.abc import Callable, Iterator
from math import inf
from typing import NamedTuple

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


class _Era(NamedTuple):
    """A run of frames with one offset from timestamps to dates."""

    first_lap: int
    offset: float
    steps_back: deque[tuple[int, float]]
    """The lap and the timestamp before each time that the clock went back too little to begin another era."""

    def reach(self, first_lap: int, last_lap: float, until: float) -> float:
        """The highest timestamp in these laps, up to the frame at `until` in the last."""
        laps = max(first_lap, self.first_lap)
        return max([until, *(timestamp for lap, timestamp in self.steps_back if laps <= lap < last_lap)])


class Dates:
    """One camera's eras. Laps are counted as for `Event.laps`."""

    def __init__(self, calendar: Calendar) -> None:
        self._calendar = calendar
        self._eras: deque[_Era] = deque(maxlen=_ERAS)
        self._lap, self._timestamp = 0, -inf
        self._boxed = -inf  # the timestamp of the latest frame that had boxes
        self.offset = 0.0

    def starts_over(self, timestamp: float) -> bool:
        """Whether the next frame begins an era."""
        return (
            not self._eras or timestamp < self._timestamp - _SLACK or (timestamp >= _DATE) != (self._timestamp >= _DATE)
        )

    def advance(self, timestamp: float, has_boxes: bool) -> None:
        lap, before = self._lap + (timestamp <= self._boxed), self._timestamp
        if self.starts_over(timestamp):
            earliest = before + self.offset + 2 * _SLACK if before < _DATE else -inf
            self.offset = self._calendar.offset(timestamp, earliest)
            self._eras.append(_Era(lap, self.offset, deque(maxlen=_ERAS)))
        elif has_boxes and timestamp < self._boxed:
            self._eras[-1].steps_back.append((self._lap, self._boxed))
        self._timestamp = timestamp
        if has_boxes:
            self._lap, self._boxed = lap, timestamp
        if self.offset:
            self._calendar.latest = timestamp + self.offset

    def parts(self, since: float, until: float | None, laps: tuple[int, int]) -> Iterator[tuple[float, float, float]]:
        """An event's frames in each era that they touch: from and to which timestamp, and the offset."""
        last_lap, following = inf if until is None else laps[1], inf
        for era in reversed(self._eras):
            if era.first_lap <= last_lap:
                end = inf if until is None or following <= last_lap else era.reach(laps[0], last_lap, until)
                yield since if era.first_lap <= laps[0] else -inf, end, era.offset
            if era.first_lap <= laps[0]:
                return
            following = era.first_lap
