"""Cells as trackers, spreadsheets and people write them."""

import csv
import math
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from streamreid.decisions import TrackId

SEPARATORS = (";", "\t", ",", "|", " ")

_MISSING = frozenset(("", "none", "null", "nan", "na", "n/a", "-"))
_UNTRACKED = (-1, 2**64 - 1)  # the second is DeepStream's
_GROUPED = re.compile(r"[-+]?\d{1,3}(,\d{3})+\.\d*|[-+]?\d{1,3}(\.\d{3})+,\d*")
_TYPESET = str.maketrans("\u2212", "-", "\u00a0\u202f")  # a spreadsheet's minus, and its spaces between thousands
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")
_DECIMALS = re.compile(r"-?[\d.,]*\d([.,])\d+")
_NUMERIC_ID = re.compile(r"0|\+?[1-9]\d{0,19}|-\d+|-?\d+[.,]\d*(e[-+]?\d+)?|-?\de\+\d\d?", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)")


def split(text: str, separator: str) -> list[str]:
    """A line's cells, stripped, less the empty ones at its end."""
    if '"' not in text:
        cells = text.split(None if separator == " " else separator)
    else:
        try:
            cells = next(csv.reader([text.replace("\n", " ")], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(str(error)) from error
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


class Cells:
    """Splits one file's lines. Whether 1,204 has three decimals is told by the mark in the file's other numbers."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        self._mark: str | None = None
        self._unsure: list[str] = []  # a cell such as 1,204 that was read before the mark was known

    def __call__(self, text: str) -> list[str]:
        cells = split(text, self.separator)
        if self.separator == "," and '"' not in text:
            return cells
        if self._mark is None:
            plain = (_DECIMALS.fullmatch(cell[:40]) for cell in cells if not _THOUSANDS_OR_DECIMALS.fullmatch(cell))
            self._mark = next((found[1] for found in plain if found), None)
            if self._mark and (wrong := [cell for cell in self._unsure if self._mark not in cell]):
                raise ValueError(f"{wrong[0]!r} above seems to mark thousands; save the file without such marks")
            if self.separator != ",":
                self._unsure = self._unsure or list(filter(_THOUSANDS_OR_DECIMALS.fullmatch, cells))
        grouping = {".": ",", ",": ".", None: "," if self.separator == "," else ""}[self._mark]
        return [cell.replace(grouping, "") if _THOUSANDS_OR_DECIMALS.fullmatch(cell) else cell for cell in cells]


def missing(value: Any) -> bool:
    return value is None or (isinstance(value, str | float) and str(value).strip().lower() in _MISSING)


def number(value: Any, what: str) -> float:
    try:
        return float(value)
    except TypeError, ValueError:
        text = value.translate(_TYPESET) if isinstance(value, str) else ""
    if _GROUPED.fullmatch(text):
        text = text.replace("," if text.rfind(",") < text.rfind(".") else ".", "")
    with suppress(ValueError):
        return float(text.replace(",", "."))
    raise ValueError(f"{what} is missing" if value in (None, "") else f"{what} is {value!r:.40}, not a number")


def is_number(value: Any) -> bool:
    with suppress(ValueError):
        number(value, "it")
        return True
    return False


def whole(value: Any, what: str) -> int:
    """An integer, even if written as 3.0. One written as digits keeps all 64 bits."""
    if type(value) is int or (isinstance(value, str) and value.isdecimal()):
        return int(value)
    if not (real := number(value, what)).is_integer():
        raise ValueError(f"{what} is {value!r:.40}, not a whole number")
    return int(real)


def track_id(value: Any) -> TrackId | None:
    """An integer if it is written as programs write numbers. Other text, such as 007 or 12e45, is itself the id."""
    if missing(value):
        return None
    if isinstance(value, str) and not _NUMERIC_ID.fullmatch(value.strip().translate(_TYPESET)):
        return value
    if not -(2**63) <= (found := whole(value, "the track id")) < 2**64:
        return str(value)
    return None if found in _UNTRACKED else found


def label(value: Any) -> str | int | None:
    """A class's name or number. MOTChallenge text writes -1 for none."""
    if missing(value):
        return None
    if not is_number(value):
        return str(value).strip()
    found = whole(value, "the class")
    return found if found >= 0 else None


def confidence(value: Any) -> float | None:
    if isinstance(value, str) and value.endswith("%"):
        return number(value[:-1], "the confidence") / 100
    return None if missing(value) else number(value, "the confidence")


def seconds(value: Any) -> float:
    """A time given as seconds, as H:MM:SS into the video, or as an ISO 8601 date (local, if it names no zone)."""
    if is_number(value):
        time = number(value, "the time")
        if not math.isfinite(time):
            raise ValueError(f"the time is {value!r:.40}")
        while time > 1e11:  # the year 5138: milli-, micro- or nanoseconds
            time /= 1000
        return time
    if clock := _CLOCK.fullmatch(str(value)):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + number(clock[3], "the time")
    try:
        return datetime.fromisoformat(str(value)).timestamp()
    except ValueError:
        raise ValueError(f"the time {value!r:.40} is neither seconds nor an ISO 8601 date") from None
