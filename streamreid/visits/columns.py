"""The log as arrays, an hour at a time. Settled hours are stored packed, as reading their rows is the slow part."""

import sqlite3
from typing import NamedTuple

import msgspec
import numpy as np

from streamreid.visits.schema import HOUR

Site = tuple[str, str, str | None]
"""An entry's camera, kind and place."""
ROW = np.dtype([("identity", "<i8"), ("site", "<i4"), ("first", "<f8"), ("last", "<f8"), ("doubtful", "?")])
_packed = msgspec.msgpack.Decoder(tuple[list[Site], memoryview])


class Hour(NamedTuple):
    """The entries that begin in one hour, in that order."""

    sites: list[Site]
    rows: np.ndarray


def hours_within(database: sqlite3.Connection, start: float, end: float) -> list[tuple[int, float]]:
    """The hours with entries that may touch a span, each with the latest time that they may reach."""
    sql = f"SELECT hour, until FROM hours WHERE until >= ? AND hour * {HOUR} < ? ORDER BY hour"
    return database.execute(sql, (start, end)).fetchall()


def read_hour(database: sqlite3.Connection, hour: int) -> Hour:
    if packed := database.execute("SELECT packed FROM hours WHERE hour = ?", (hour,)).fetchone()[0]:
        sites, rows = _packed.decode(packed)
        return Hour(sites, np.frombuffer(rows, ROW))
    numbers: dict[Site, int] = {}
    found = database.execute(
        "SELECT camera, kind, place, identity, first, last, status != 'confirmed' FROM entries "
        "INDEXED BY entries_by_time WHERE first >= ? AND first < ? AND identity > 0 ORDER BY first",
        (hour * HOUR, (hour + 1) * HOUR),
    )
    table = [(row[3], numbers.setdefault(row[:3], len(numbers)), row[4], row[5], row[6]) for row in found]
    return Hour(list(numbers), np.array(table, ROW))


def pack_one(database: sqlite3.Connection, before: float) -> bool:
    """Pack an hour whose entries all ended before that time, if there is one."""
    query = database.execute
    if not (due := query("SELECT hour FROM hours WHERE packed IS NULL AND until < ? LIMIT 1", (before,)).fetchone()):
        return False
    sites, rows = read_hour(database, hour := due[0])
    if len(rows):
        packed = msgspec.msgpack.encode((sites, rows.tobytes()))
        query("UPDATE hours SET until = ?, packed = ? WHERE hour = ?", (float(rows["last"].max()), packed, hour))
    else:
        query("DELETE FROM hours WHERE hour = ?", due)
    return True
