"""Dates as users write and read them, and the hours and days of a time zone."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from streamreid.errors import InputError

EARLIEST, LATEST = -86_400.0, 1e11
"""Seconds since 1970 between which every visit lies."""
_AGO = re.compile(r"(\d{1,6}(?:\.\d+)?)\s*([smhd])")
_UNITS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}
_DAYS = {"today": 0, "yesterday": 1}


def zone_of(name: str | None) -> tzinfo | None:
    """None stands for this machine's zone, here and in `datetime`."""
    try:
        return None if name is None else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"{name!r:.80} is not a time zone such as Europe/Lisbon or UTC") from error


def local_name() -> str:
    return datetime.now().astimezone().tzname() or "local time"


def iso(seconds: float, zone: tzinfo | None, timespec: str = "seconds") -> str:
    return _moment(seconds, zone).isoformat(timespec=timespec)


def span(first: str | None, last: str | None, zone: str | None) -> tuple[float, float]:
    """The span of a report. A date as `last` includes that day."""
    return completed(*bounds(first, last, zone), zone)


def completed(start: float | None, end: float | None, zone: str | None) -> tuple[float, float]:
    """With neither side it is today, with a start it has no end, and with an end it starts on that day."""
    tz = zone_of(zone)
    if end is None:
        return day_around(datetime.now().timestamp(), tz) if start is None else (start, LATEST)
    if not EARLIEST <= end <= LATEST:
        raise InputError(f"a span cannot end at {end:g} seconds since 1970")
    return day_around(end - 1e-3, tz)[0] if start is None else start, end


def bounds(first: str | None, last: str | None, zone: str | None) -> tuple[float | None, float | None]:
    """Seconds since 1970, or None for a side that is left open."""
    tz = zone_of(zone)
    start, end = None if first is None else _parse(first, tz, 0), None if last is None else _parse(last, tz, 1)
    if start is not None and end is not None and end <= start:
        raise InputError(f"the span ends at {iso(end, tz)}, which is not after its start, {iso(start, tz)}")
    return start, end


def day_around(seconds: float, zone: tzinfo | None) -> tuple[float, float]:
    day = _moment(seconds, zone).date()
    return _midnight(day, zone), _midnight(day + timedelta(1), zone)


def _moment(seconds: float, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).astimezone(zone)


def _midnight(day: date, zone: tzinfo | None) -> float:
    return datetime.combine(day, time(), zone).timestamp()


def _parse(text: str, zone: tzinfo | None, days_on: int) -> float:
    word, now = text.strip().lower(), datetime.now(zone)
    try:
        if word == "now":
            seconds = now.timestamp()
        elif word in _DAYS:
            seconds = _midnight(now.date() + timedelta(days_on - _DAYS[word]), zone)
        elif ago := _AGO.fullmatch(word):
            seconds = now.timestamp() - float(ago[1]) * _UNITS[ago[2]]
        elif re.fullmatch(r"\d{4}-\d\d-\d\d", word):
            seconds = _midnight(date.fromisoformat(word) + timedelta(days_on), zone)
        elif re.fullmatch(r"0|\d{9,11}(\.\d*)?", word):
            seconds = float(word)
        elif re.fullmatch(r"\d\d?:\d\d(:\d\d)?", word):
            seconds = datetime.combine(now.date(), time(*map(int, word.split(":"))), zone).timestamp()  # type: ignore[arg-type]
        elif re.match(r"\d{4}-\d\d-\d\d.", word):
            moment = datetime.fromisoformat(word.upper())
            seconds = moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
        else:
            raise ValueError
    except ValueError, OverflowError:
        raise InputError(
            f"{text!r:.80} is not a time such as 2027-01-04, 2027-01-04T09:30, 09:30, yesterday or 7d"
        ) from None
    return min(max(seconds, EARLIEST), LATEST)
