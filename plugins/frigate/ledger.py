"""What must outlive a restart: which events we have labelled, and whom each face named. It holds no name."""

import hashlib
import sqlite3
import threading
from pathlib import Path
from typing import Any

from streamreid.errors import StreamReidError
from streamreid.names import plain

FILE_NAME = "frigate.sqlite"
NOT_OURS, DOUBTED = -1, 0
"""In place of a mark: the event's label is someone else's for good, or its name was too doubtful to write."""
_FORMAT = 1


class Ledger:
    """Any thread may use it. With no folder it is kept in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._path, self._lock = folder / FILE_NAME if folder else ":memory:", threading.Lock()
        try:
            self._database = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise StreamReidError(f"cannot open {self._path}: {error}") from error
        if self._query("PRAGMA user_version")[0][0] > _FORMAT:
            raise StreamReidError(f"{self._path} was written by a newer streamreid")
        self._query("PRAGMA secure_delete = ON")
        self._query("CREATE TABLE IF NOT EXISTS labels (event TEXT PRIMARY KEY, mark INTEGER, seen REAL)")
        self._query("CREATE TABLE IF NOT EXISTS faces (face BLOB PRIMARY KEY, identity INTEGER)")
        self._query(f"PRAGMA user_version = {_FORMAT}")

    def mark_of(self, event: str) -> int | None:
        """That of the label which we last wrote on it."""
        return next((mark for (mark,) in self._query("SELECT mark FROM labels WHERE event = ?", event)), None)

    def set_mark(self, event: str, mark: int | None, seen: float) -> None:
        if mark is None:
            self._query("DELETE FROM labels WHERE event = ?", event)
        else:
            self._query("INSERT OR REPLACE INTO labels VALUES (?, ?, ?)", event, mark, seen)

    def labelled(self) -> list[str]:
        return [event for (event,) in self._query("SELECT event FROM labels WHERE mark > ?", DOUBTED)]

    def drop_labels(self, before: float) -> None:
        self._query("DELETE FROM labels WHERE seen < ?", before)

    def identity_of(self, face: str) -> int | None:
        return next((each for (each,) in self._query("SELECT identity FROM faces WHERE face = ?", _hash(face))), None)

    def set_identity(self, face: str, identity: int) -> None:
        self._query("INSERT OR REPLACE INTO faces VALUES (?, ?)", _hash(face), identity)

    def identities(self) -> list[int]:
        return [identity for (identity,) in self._query("SELECT DISTINCT identity FROM faces")]

    def drop_identity(self, identity: int) -> None:
        self._query("DELETE FROM faces WHERE identity = ?", identity)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _query(self, sql: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise StreamReidError(f"cannot use {self._path}: {error}") from error


def _hash(face: str) -> bytes:
    return hashlib.sha256(" ".join(plain(face)).encode()).digest()
