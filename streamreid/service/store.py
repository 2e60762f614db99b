"""The saved gallery: one SQLite file in a locked folder.

It uses a rollback journal, which is emptied at each commit. A write-ahead log would keep erased people until a
checkpoint, would not work on shared storage, and gains nothing for a single writer.

Even a deletion needs room for the journal. On a full disk, an empty file beside the gallery marks each person who is
still to be erased.
"""

import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import filelock

from streamreid.errors import StreamReidError
from streamreid.marks import Marks

FILE_NAME = "gallery.sqlite"
_APPLICATION = 0x53524944  # "SRID"
_PAGE = 4096  # bytes

# MIGRATIONS[n] takes a store from format n to n + 1. Add to the end; never change an entry.
MIGRATIONS = [
    # `secure_delete` zeroes freed pages, but not the copies that rebalancing leaves inside b-tree pages. A page of
    # padding before each record keeps all of its bytes in overflow pages, which never move.
    """
    CREATE TABLE people (id INTEGER PRIMARY KEY, checksum BLOB NOT NULL, padding BLOB, record BLOB NOT NULL);
    CREATE TABLE site (id INTEGER PRIMARY KEY, checksum BLOB NOT NULL, padding BLOB, record BLOB NOT NULL);
    CREATE TABLE progress (next_identity INTEGER NOT NULL, saved_at REAL NOT NULL);
    INSERT INTO progress VALUES (1, 0);
    """,
    # Records gained fields, and may hold more looks than format 1 has room for. Older records read as they are.
    "SELECT 1",
    "CREATE TABLE portraits (id INTEGER PRIMARY KEY, checksum BLOB NOT NULL, padding BLOB, record BLOB NOT NULL)",
]


@dataclass
class Batch:
    """What one transaction writes."""

    records: dict[int, bytes | None] = field(default_factory=dict)
    """None erases the identity."""
    site: bytes | None = None
    next_identity: int | None = None
    forgotten: set[int] = field(default_factory=set)
    """Those of the erased whom someone asked to forget."""
    merged: dict[int, int] = field(default_factory=dict)
    """Whom each of the erased became, if they were merged."""
    portraits: dict[int, bytes | None] = field(default_factory=dict)
    """None erases the portrait. Each comes with its person's record."""

    def add(self, newer: Batch) -> None:
        self.records |= newer.records
        self.site = newer.site or self.site
        self.next_identity = newer.next_identity or self.next_identity
        self.forgotten |= newer.forgotten
        self.merged |= newer.merged
        self.portraits |= newer.portraits

    def forgotten_records(self) -> set[int]:
        """The numbers under which the forgotten may be on disk, for as long as this batch is not."""
        numbers = set(self.forgotten)
        for source, target in reversed(self.merged.items()):
            if target in numbers:
                numbers.add(source)
        return numbers

    def __bool__(self) -> bool:
        return bool(self.records or self.site or self.next_identity)


class Contents(NamedTuple):
    site: bytes | None
    """What was learned about the cameras."""
    records: list[bytes]
    next_identity: int
    """No number from this one up has been given."""
    downtime: float
    """Seconds since the latest record was saved."""


class Store:
    """One thread at a time may use it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._marks = Marks(folder, "forgotten-")
        self._lock = filelock.FileLock(folder / "lock", timeout=0, mode=0o600, thread_local=False)
        self._database: sqlite3.Connection
        self._checker = ThreadPoolExecutor(1, "streamreid-check")
        with self._explained():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire()
            try:
                if not self.path.exists():
                    self._create()
                self._open()
            except BaseException:
                self.close()
                raise

    def read(self) -> Contents:
        with self._explained():
            query = self._database.execute
            next_identity, saved_at = query("SELECT next_identity, saved_at FROM progress").fetchone() or (None, None)
            (highest,) = query("SELECT coalesce(max(id), 0) FROM people").fetchone()
            if not isinstance(next_identity, int) or not isinstance(saved_at, float) or next_identity <= highest:
                raise sqlite3.DatabaseError("its identity counter is wrong")
            site, people = (
                [_verified(*row) for row in query(f"SELECT record, checksum FROM {table} ORDER BY id")]
                for table in ("site", "people")
            )
            self._checked.result()
            return Contents(site[0] if site else None, people, next_identity, time.time() - saved_at if site else 0.0)

    def portraits(self) -> dict[int, bytes]:
        with self._explained():
            rows = self._database.execute("SELECT id, record, checksum FROM portraits")
            return {identity: _verified(record, checksum) for identity, record, checksum in rows}

    def write(self, batch: Batch) -> None:
        """All of the batch is on disk when this returns, and none of it when this raises."""
        with self._explained(), self._database as database:
            self._checked.result()
            for table, records in (("people", batch.records), ("portraits", batch.portraits)):
                erased = [(identity,) for identity, record in records.items() if record is None]
                database.executemany(f"DELETE FROM {table} WHERE id = ?", erased)
            for table, records in (
                ("people", batch.records),
                ("portraits", batch.portraits),
                ("site", {1: batch.site}),
            ):
                # A row that is updated at the same size has only its changed pages written, which spares the disk.
                database.executemany(
                    f"INSERT INTO {table} VALUES (?, ?, zeroblob({_PAGE}), ?) "
                    "ON CONFLICT (id) DO UPDATE SET checksum = excluded.checksum, record = excluded.record",
                    ((key, _checksum(record), record) for key, record in records.items() if record),
                )
            if batch.site or any(batch.records.values()):
                database.execute("UPDATE progress SET saved_at = ?", (time.time(),))
            if batch.next_identity:
                database.execute("UPDATE progress SET next_identity = ?", (batch.next_identity,))
        self._marks.remove(batch.forgotten_records())

    def mark_forgotten(self, identities: Iterable[int]) -> None:
        """Leave a mark for each erasure that could not be written. The batch that makes it removes the mark."""
        with self._explained():
            self._marks.add(identities)

    def marked_forgotten(self) -> list[int]:
        return self._marks.numbers()

    def close(self) -> None:
        self._checker.shutdown()
        if hasattr(self, "_database"):
            self._database.close()
        self._lock.release()

    def _create(self) -> None:
        """Built under another name, so that a file under the real one is either whole or damaged."""
        draft = self.path.with_suffix(".new")
        for leftover in (draft, Path(f"{draft}-journal"), Path(f"{self.path}-journal")):
            leftover.unlink(missing_ok=True)
        draft.touch(mode=0o600)  # SQLite gives its journal the same mode
        with closing(sqlite3.connect(draft)) as database:
            database.executescript(f"PRAGMA page_size = {_PAGE}; PRAGMA application_id = {_APPLICATION}")
            _migrate(database, 0)
        os.replace(draft, self.path)

    def _open(self) -> None:
        self._database = database = sqlite3.connect(self.path, timeout=1, check_same_thread=False)
        if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise sqlite3.DatabaseError("it is not a streamreid gallery")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise StreamReidError(
                f"{self.path} has format {version}, and this streamreid reads up to {len(MIGRATIONS)}: upgrade it"
            )
        # It reads the whole file, so it runs beside the rest of the start. `read` and `write` wait for it.
        self._checked = self._checker.submit(_check, self.path)
        if version < len(MIGRATIONS):
            self._checked.result()
        database.executescript("PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        _migrate(database, version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except filelock.Timeout as error:
            raise StreamReidError(
                f"another service is using {self.path.parent}: stop it, or give this one its own --state"
            ) from error
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if isinstance(error, OSError) or code not in _DAMAGE:
                raise StreamReidError(f"cannot use {self.path}: {error}") from error
            raise StreamReidError(
                f"{self.path} is damaged ({error}) and was left as it is: restore a backup, or move it away"
            ) from error


_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def _check(path: Path) -> None:
    with closing(sqlite3.connect(path, timeout=1)) as database:
        if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))


def _migrate(database: sqlite3.Connection, version: int) -> None:
    """All the steps in one transaction: a failure or a kill leaves the old format whole."""
    if steps := MIGRATIONS[version:]:
        database.executescript(f"BEGIN; {';'.join(steps)}; PRAGMA user_version = {len(MIGRATIONS)}; COMMIT")


def _checksum(record: bytes) -> bytes:
    return zlib.crc32(record).to_bytes(4)


def _verified(record: object, checksum: object) -> bytes:
    if not isinstance(record, bytes) or _checksum(record) != checksum:
        raise sqlite3.DatabaseError("a record fails its checksum")
    return record
