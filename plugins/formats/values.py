"""Cells as trackers, spreadsheets and people write them."""

import csv
import math
import re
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

    def __call__(self, text: str) -> list[str]:
        cells = split(text, self.separator)
        if self.separator == "," and '"' not in text:
            return cells
        if self._mark is None:
            plain = (_DECIMALS.fullmatch(cell[:40]) for cell in cells if not _THOUSANDS_OR_DECIMALS.fullmatch(cell))
            self._mark = next((found[1] for found in plain if found), None)
        mark = self._mark or ("." if self.separator == "," else None)
        return [
            cell.replace(found[1], "")
            if mark and (found := _THOUSANDS_OR_DECIMALS.fullmatch(cell)) and found[1] != mark
            else cell
            for cell in cells
        ]


def missing(value: Any) -> bool:
    return value is None or (isinstance(value, str | float) and str(value).strip().lower() in _MISSING)


def number(value: Any, what: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        pass
    if isinstance(value, str):
        text = value.translate(_TYPESET)
        if _GROUPED.fullmatch(text):
            text = text.replace("," if text.rfind(",") < text.rfind(".") else ".", "")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            pass
    raise ValueError(f"{what} is missing" if value in (None, "") else f"{what} is {value!r:.40}, not a number")


def is_number(value: Any) -> bool:
    try:
        number(value, "it")
    except ValueError:
        return False
    return True


def whole(value: Any, what: str) -> int:
    """An integer, even if written as 3.0. One written as digits keeps all 64 bits."""
    if type(value) is int or (isinstance(value, str) and value.isdecimal()):
        return int(value)
    if not (real := number(value, what)).is_integer():
        raise ValueError(f"{what} is {value!r:.40}, not a whole number")
    return int(real)


def track_id(value: Any) -> TrackId | None:
    if missing(value):
        return None
    if isinstance(value, str) and not is_number(value):
        return value
    found = whole(value, "the track id")
    if not -(2**63) <= found < 2**64:
        raise ValueError(f"the track id {value!r:.40} does not fit in 64 bits")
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
