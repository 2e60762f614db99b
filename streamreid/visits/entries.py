"""Makes each step in the log's tables, within a transaction that the caller holds."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from streamreid.visits.steps import NOBODY, Forgotten, Kind, Merged, Named, Present, Revised, Seen, Step
from streamreid.visits.stretches import HIDDEN, Stretch, cut, verdict, visits_of

_ROUNDING = 0.001  # seconds
_stretches = msgspec.msgpack.Decoder(list[Stretch])


class _Key(NamedTuple):
    identity: int
    camera: str
    kind: Kind
    place: str | None

    @property
    def joins(self) -> bool:
        return self.identity != NOBODY and self.kind in ("camera", "zone")


class _Entry(NamedTuple):
    id: int
    first: float
    last: float
    logged: float
    stretches: list[Stretch]


_COLUMNS = "identity, camera, kind, place, id, first, last, logged, confidence, status, stretches"


def stretches_in(first: float, last: float, confidence: float, status: str, packed: bytes | None) -> list[Stretch]:
    """An entry that another program inserted has none of its own."""
    return _stretches.decode(packed) if packed else [Stretch(None, first, last, 0.0, confidence, status == "confirmed")]


class Entries:
    def __init__(self, database: sqlite3.Connection, now: float) -> None:
        self._query, self._now = database.execute, now
        self._revision: int = self._query("SELECT revision FROM log").fetchone()[0]
        self._spare: list[int] = []  # ids that a step has emptied; a visit that moves whole keeps its id

    def make(self, steps: Iterable[Step]) -> None:
        for step in steps:
            match step:
                case Seen():
                    self._add(_Key(*step[:4]), [step.stretch], self._now)
                case Revised():
                    self._revise(step)
                case Merged():
                    self._merge(*step)
                case Named():
                    self._name(*step)
                case Forgotten():
                    self._forget(step.identity)
                case Present():
                    self._query("UPDATE present SET arrivals = ?", step)
            while self._spare:
                self._remove(self._spare.pop())
        self._query("UPDATE log SET revision = ?1 WHERE revision != ?1", (self._revision,))

    def _revise(self, step: Revised) -> None:
        start, end = step.since + step.offset - _ROUNDING, step.until + step.offset + _ROUNDING
        found = self._find("last >= ? AND first <= ? AND camera = ?", step.previous, start, end, step.camera)
        for key, entries in found.items():
            changed = []
            for entry in entries:
                moved, kept = [], []
                for stretch in entry.stretches:
                    meant = step.track in (None, stretch.track) and stretch.offset == step.offset
                    inside, outside = cut(stretch, step.since, step.until) if meant else ([], [stretch])
                    moved += [replace(part, confidence=step.confidence, confirmed=step.confirmed) for part in inside]
                    kept += outside
                if moved:
                    self._write(key, [entry], kept, entry.logged)
                    self._add(key._replace(identity=step.identity), moved, entry.logged)
                    changed.append(entry)
            for entry in changed:
                self._rejoin(key, entry.first, entry.last)

    def _rejoin(self, key: _Key, first: float, last: float) -> None:
        """What was taken out of this span may have stood between two visits of one track that was only hidden."""
        near = self._near(key, first, last)
        stretches = [stretch for entry in near for stretch in entry.stretches]
        if len(near) > 1 and len(visits_of(stretches)) < len(near):
            self._write(key, near, stretches, max(entry.logged for entry in near))

    def _merge(self, source: int, target: int) -> None:
        for key, entries in self._find("1", source).items():
            for entry in entries:
                self._write(key, [entry], [], entry.logged)
                self._add(key._replace(identity=target), entry.stretches, entry.logged)
        self._query("DELETE FROM names WHERE identity = ?", (source,))
        self._query("UPDATE merges SET target = ? WHERE target = ?", (target, source))
        self._query("INSERT OR REPLACE INTO merges VALUES (?, ?, ?)", (source, target, self._now))

    def _name(self, identity: int, name: str | None) -> None:
        if (self._query("SELECT name FROM names WHERE identity = ?", (identity,)).fetchone() or (None,)) == (name,):
            return
        self._query("DELETE FROM names WHERE identity = ?", (identity,))
        if name is not None:
            self._query("INSERT INTO names VALUES (?, zeroblob(4096), ?)", (identity, name))
        for (entry,) in self._query("SELECT id FROM entries WHERE identity = ?", (identity,)).fetchall():
            self._query("UPDATE entries SET revision = ? WHERE id = ?", (self._next(), entry))

    def _forget(self, identity: int) -> None:
        self._spare += [entry for (entry,) in self._query("SELECT id FROM entries WHERE identity = ?", (identity,))]
        self._query("DELETE FROM names WHERE identity = ?", (identity,))
        self._query("DELETE FROM merges WHERE target = ?", (identity,))

    def _find(self, condition: str, identity: int, *values: object) -> dict[_Key, list[_Entry]]:
        found = defaultdict(list)
        sql = f"SELECT {_COLUMNS} FROM entries INDEXED BY entries_by_person WHERE identity = ? AND {condition}"
        for row in self._query(sql, (identity, *values)).fetchall():
            found[_Key(*row[:4])].append(_Entry(*row[4:8], stretches_in(row[5], row[6], *row[8:])))  # type: ignore[call-arg]
        return found

    def _near(self, key: _Key, first: float, last: float) -> list[_Entry]:
        """The entries that a stretch with these dates might be joined to."""
        if not key.joins:
            return []
        condition = "last >= ? AND first <= ? AND camera = ? AND place IS ?"
        found = self._find(condition, key.identity, first - HIDDEN, last + HIDDEN, key.camera, key.place)[key]
        return [entry for entry in found if entry.id not in self._spare]

    def _add(self, key: _Key, stretches: list[Stretch], logged: float) -> None:
        near = self._near(key, min(each.start for each in stretches), max(each.end for each in stretches))
        older = [stretch for entry in near for stretch in entry.stretches]
        self._write(key, near, older + stretches, max([logged, *(entry.logged for entry in near)]))

    def _write(self, key: _Key, entries: list[_Entry], stretches: list[Stretch], logged: float) -> None:
        """Put the visits that these stretches make in place of those entries."""
        entries = sorted(entries, key=lambda entry: entry.id)
        for visit in visits_of(stretches) if key.joins else [[stretch] for stretch in stretches]:
            first, last = visit[0].start, max(stretch.end for stretch in visit)
            heir = next((entry for entry in entries if entry.first <= last and first <= entry.last), None)
            confidence, confirmed = verdict(visit)
            in_order = sorted(visit, key=lambda stretch: (stretch.start, str(stretch.track)))  # even on a tie
            tracks = list(dict.fromkeys(stretch.track[1] for stretch in in_order if stretch.track))
            values = (
                *key, first, last, confidence, "confirmed" if confirmed else "tentative",
                msgspec.json.encode(tracks).decode(), self._next(), logged, msgspec.msgpack.encode(visit),
            )  # fmt: skip
            if heir:
                entries.remove(heir)
            if entry := heir.id if heir else self._spare.pop() if self._spare else None:
                self._query(_UPDATE, (*values, entry))
            else:
                self._query(_INSERT, values)
        self._spare += [entry.id for entry in entries]

    def _remove(self, entry: int) -> None:
        self._query("DELETE FROM entries WHERE id = ?", (entry,))
        self._query("INSERT INTO removed VALUES (?, ?, ?)", (self._next(), entry, self._now))

    def _next(self) -> int:
        self._revision += 1
        return self._revision


_WRITTEN = "identity, camera, kind, place, first, last, confidence, status, tracks, revision, logged, stretches"
_INSERT = f"INSERT INTO entries ({_WRITTEN}) VALUES ({', '.join('?' * 12)})"
_UPDATE = f"UPDATE entries SET ({_WRITTEN}) = ({', '.join('?' * 12)}) WHERE id = ?"
