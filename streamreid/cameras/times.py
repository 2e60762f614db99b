"""Times in a video, and the dates that rows and users give."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime

from streamreid.errors import InputError
from streamreid.tracks import Row

EPOCH_TIMES = 1e8  # seconds, three years; a later time is a date rather than a place in the video


def nearest(times: Sequence[float], time: float, period: float) -> int | None:
    """The index of the frame nearest to `time`, or None if that is over a frame before the first or after the last."""
    if not times or not times[0] - period <= time <= times[-1] + period:
        return None
    after = min(bisect_left(times, time), len(times) - 1)
    return after - 1 if after and time - times[after - 1] <= times[after] - time else after


def time_of(row: Row, by_date: bool) -> float | None:
    """The row's time, if that is what places it: where it has no frame number, or has a date and dates can be used."""
    return row.time if row.frame is None or (by_date and (row.time or 0) > EPOCH_TIMES) else None


def start_seconds(date: str | None) -> float | None:
    """A video's `start`, as seconds since 1970."""
    try:
        return None if date is None else datetime.fromisoformat(date).timestamp()
    except ValueError as error:
        raise InputError(f"the start is {date!r}, not a date such as 2026-04-30T14:37:50Z") from error
