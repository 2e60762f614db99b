"""Questions to the log."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import Any

import msgspec

from streamreid.decisions import TrackId
from streamreid.errors import InputError
from streamreid.visits.answers import Changes, Crossing, Visit
from streamreid.visits.entries import stretches_in
from streamreid.visits.schema import HOUR
from streamreid.visits.steps import NOBODY
from streamreid.visits.stretches import Stretch

_COLUMNS = "id, identity, name, camera, place, first, last, confidence, status, tracks"
_NAMES = "LEFT JOIN names USING (identity)"
_tracks = msgspec.json.Decoder(tuple[TrackId, ...])


class Reader:
    """`forgotten` are people whom a full disk has left in the file. No answer holds them."""

    def __init__(self, database: sqlite3.Connection, forgotten: Sequence[int]) -> None:
        self.database, self.hidden = database, [NOBODY, *forgotten]
        self._query = database.execute
        self._shown = f"identity NOT IN ({', '.join(map(str, self.hidden))})"

    def visits(
        self,
        start: float | None = None,
        end: float | None = None,
        cameras: Sequence[str] = (),
        identity: int | None = None,
        after: tuple[float, int] | None = None,
        backwards: bool = False,
    ) -> Iterator[Visit]:
        """Those that touch a span, in the order of their starts and ids, from `after` such a pair."""
        start, end = -inf if start is None else start, inf if end is None else end
        beyond, order = ("<", "DESC") if backwards else (">", "ASC")
        after = after or (inf if backwards else -inf, 0)
        low, high = (-inf, after[0]) if backwards else (after[0], inf)
        condition = (
            f"last >= ? AND first < ? AND (first, id) {beyond} (?, ?) AND kind IN ('camera', 'zone') AND {self._shown}"
        )
        condition += f" AND camera IN ({', '.join('?' * len(cameras))})" if cameras else ""
        searches: Iterable[tuple[str, str, tuple[float, ...]]]
        if identity is not None:
            searches = [("entries_by_person", "identity = ?", (identity,))]
        else:
            sql = f"SELECT hour * {HOUR} FROM hours WHERE until >= ? AND hour * {HOUR} <= ? ORDER BY hour {order}"
            hours = self._query(sql, (max(start, low), min(end, high))).fetchall()
            searches = (("entries_by_time", "first >= ? AND first < ?", (at, at + HOUR)) for (at,) in hours)
        for index, narrow, values in searches:
            sql = (
                f"SELECT {_COLUMNS} FROM entries INDEXED BY {index} {_NAMES} WHERE {narrow} AND {condition} "
                f"ORDER BY first {order}, id {order}"
            )
            yield from map(_visit, self._query(sql, (*values, start, end, *after, *cameras)))

    def seen_among(self, people: list[int], start: float | None, end: float | None, cameras: Sequence[str]) -> set[int]:
        """Those of some people who have a visit in a span, to one of these cameras if any are given."""
        sql = (
            "SELECT value FROM json_each(?1) WHERE EXISTS (SELECT 1 FROM entries INDEXED BY entries_by_person "
            "WHERE identity = value AND last >= ?2 AND first < ?3 "
            "AND (?4 = '[]' OR camera IN (SELECT each.value FROM json_each(?4) AS each)))"
        )
        span = -inf if start is None else start, inf if end is None else end
        lists = [msgspec.json.encode(each).decode() for each in (people, cameras)]
        return {number for (number,) in self._query(sql, (lists[0], *span, lists[1]))}

    def changes(self, cursor: str | None, count: int) -> Changes:
        name, latest, horizon = self._query("SELECT name, revision, horizon FROM log").fetchone()
        since, began = _parse(cursor, name) if cursor else (None, 0)
        # A copy that began after the horizon has missed no removal, however old the entries that it is still fetching.
        reset = since is None or not horizon <= max(since, began) <= latest
        since, began = (-1, latest) if reset or since is None else (since, began)
        rows = self._query(
            f"SELECT revision, kind, {_COLUMNS} FROM entries {_NAMES} WHERE revision > ? ORDER BY revision LIMIT ?",
            (since, count),
        ).fetchall()
        removed = self._query(
            "SELECT revision, id FROM removed WHERE revision > ? ORDER BY revision LIMIT ?", (max(since, began), count)
        ).fetchall()
        reached = min((each[-1][0] for each in (rows, removed) if len(each) == count), default=latest)
        changes = Changes([], [], [], f"{name}-{reached}-{began}", reset, reached < latest)
        changes.removed.extend(entry for revision, entry in removed if revision <= reached)
        for revision, kind, *row in rows:
            if revision > reached:
                break
            if row[1] in self.hidden:
                changes.removed.append(row[0])
            elif kind in ("camera", "zone"):
                changes.visits.append(_visit(row))
            else:
                changes.crossings.append(Crossing(*row[:5], kind, row[5], *row[7:9]))  # type: ignore[call-arg]
        return changes

    def whole_visit(self, visit: int) -> tuple[int, str, list[Stretch]]:
        """The identity, camera and stretches of a visit, or of the camera's visit that holds this one to a zone."""
        row = self._query(
            "SELECT whole.identity, whole.camera, whole.first, whole.last, whole.confidence, whole.status, "
            "whole.stretches FROM entries AS part JOIN entries AS whole USING (identity, camera) "
            f"WHERE part.id = ? AND whole.kind = 'camera' AND {self._shown} "
            "AND part.first BETWEEN whole.first AND whole.last",
            (visit,),
        ).fetchone()
        if row is None:
            raise InputError(f"there is no visit {visit}: it may have been joined to another since it was listed")
        return row[0], row[1], stretches_in(*row[2:])

    def count_visits(self, identity: int) -> int:
        """To cameras."""
        sql = f"SELECT count(*) FROM entries WHERE identity = ? AND kind = 'camera' AND {self._shown}"
        return int(self._query(sql, (identity,)).fetchone()[0])

    def current(self, identity: int) -> int:
        """The number into which an identity was merged, or else its own."""
        return int((self._query("SELECT target FROM merges WHERE source = ?", (identity,)).fetchone() or [identity])[0])

    def names(self) -> dict[int, str]:
        return dict(self._query(f"SELECT identity, name FROM names WHERE {self._shown}"))

    def arrivals(self) -> bytes:
        """As the latest `Present` left them."""
        return bytes(self._query("SELECT arrivals FROM present").fetchone()[0])

    def count_visitors(self, start: float, end: float) -> int:
        """The `visitors` of a report, without its other work."""
        sql = (
            "SELECT count(DISTINCT identity) FROM entries INDEXED BY entries_by_time WHERE first < ?2 AND last >= ?1 "
            f"AND first >= (SELECT min(hour) * {HOUR} FROM hours WHERE until >= ?1) "
            f"AND kind = 'camera' AND {self._shown}"
        )
        return int(self._query(sql, (start, end)).fetchone()[0])

    def last_sightings(self) -> dict[int, tuple[float, str]]:
        """For each named person who has a confirmed visit, the end and the camera of their latest."""
        sql = (
            "SELECT names.identity, last, camera FROM names JOIN entries ON id = (SELECT id FROM entries "
            "INDEXED BY entries_by_person WHERE identity = names.identity AND kind = 'camera' "
            "AND status = 'confirmed' ORDER BY last DESC LIMIT 1)"
        )
        return {identity: (last, camera) for identity, last, camera in self._query(sql)}

    def highest_number(self) -> int:
        tables = ("identity", "entries"), ("identity", "names"), ("source", "merges"), ("target", "merges")
        return max(self._query("SELECT coalesce(max({}), 0) FROM {}".format(*each)).fetchone()[0] for each in tables)


def _visit(row: Sequence[Any]) -> Visit:
    return Visit(*row[:9], _tracks.decode(row[9]))  # type: ignore[call-arg]


def _parse(cursor: str, name: str) -> tuple[int | None, int]:
    """The revision that a copy has reached, or None if it is of another log, and that at which the copy began."""
    try:
        log, since, began = cursor.split("-")
        return int(since) if log == name else None, int(began)
    except ValueError:
        raise InputError(f"{cursor!r:.80} is not a cursor that the service gave") from None
