"""Dates a live stream's frames, so that those which a stall held up do not pass for new."""

import math

_JITTER = 0.2  # seconds by which a frame's delay may exceed the last one's on a sound network
_SETTLE = 0.5  # seconds after which a delay that no longer shrinks is the stream's new normal


class StreamClock:
    """A frame that is on time is dated by its arrival, since a camera's own clock drifts, pauses and restarts."""

    def __init__(self) -> None:
        self._stamp = -math.inf
        self._delay = math.inf  # from stamp to arrival, of the last frame that was on time
        self._late: tuple[float, float] | None = None  # arrival and delay, when the backlog last shrank

    def date(self, arrived: float, stamp: float) -> float:
        """`arrived` is on the wall clock, and `stamp` on the stream's."""
        delay, ran_on, self._stamp = arrived - stamp, stamp > self._stamp, stamp
        if ran_on and delay > self._delay + _JITTER:
            if self._late is None or delay < self._late[1] - _JITTER / 4:
                self._late = arrived, delay
            if arrived - self._late[0] <= _SETTLE:
                return stamp + self._delay
        self._delay, self._late = delay, None
        return arrived
