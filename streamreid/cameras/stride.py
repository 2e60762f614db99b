"""Tells a frame that a tracker skipped from one in which it saw nobody: neither has rows."""

from collections import deque
from statistics import median

_LONGEST = 2.0  # seconds; no tracker looks more rarely, so after this the view is empty


class Stride:
    """The engine takes an empty frame to mean that everyone has left, so a skipped frame must not be sent as one."""

    def __init__(self, fps: float) -> None:
        self._period = 1 / fps
        self._gaps: deque[float] = deque(maxlen=5)
        self._last: float | None = None

    def note_rows(self, time: float) -> None:
        if self._last is not None and 0 < time - self._last <= _LONGEST:
            self._gaps.append(time - self._last)
        self._last = time

    def skipped(self, time: float) -> bool:
        """Whether a frame without rows comes too soon for the tracker to have looked, going by its recent gaps."""
        if self._last is None or not self._gaps or median(self._gaps) < 1.25 * self._period:
            return False
        return time - self._last < 1.5 * max(self._gaps)
