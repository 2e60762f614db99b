"""The log's SQLite file. docs/visits.md describes its views for those who query it themselves.

It has a write-ahead log, so that no query holds up the service.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streamreid.errors import StreamReidError

FILE_NAME = "visits.sqlite"
MARK = "forgotten-visits-"
HOUR = 3600
_APPLICATION = 0x53525649  # "SRVI"
_READABLE = 1  # the oldest format that has all that visits and reports are read from
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _indexed(row: str) -> str:
    """What a trigger does for its `old` or `new` row."""
    own = f"FROM entries WHERE identity = {row}.identity"
    return f"""
        INSERT INTO hours VALUES (CAST({row}.first / {HOUR} AS INTEGER), {row}.last, NULL)
            ON CONFLICT DO UPDATE SET until = max(until, excluded.until), packed = NULL;
        DELETE FROM people WHERE identity = {row}.identity;
        INSERT INTO people SELECT {row}.identity, (SELECT min(last) {own}), (SELECT max(last) {own})
            WHERE EXISTS (SELECT 1 {own});"""


# MIGRATIONS[n] takes a log from format n to n + 1. Add to the end; never change an entry.
MIGRATIONS = [
    f"""
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, identity INTEGER NOT NULL, camera TEXT NOT NULL,
        kind TEXT NOT NULL DEFAULT 'camera', place TEXT, first REAL NOT NULL, last REAL NOT NULL,
        confidence REAL NOT NULL DEFAULT 1, status TEXT NOT NULL DEFAULT 'confirmed', tracks TEXT NOT NULL DEFAULT '[]',
        revision INTEGER NOT NULL DEFAULT 0, logged REAL NOT NULL, stretches BLOB
    );
    CREATE INDEX entries_by_person ON entries (identity, last);
    CREATE INDEX entries_by_time ON entries (first);
    CREATE INDEX entries_by_revision ON entries (revision);
    CREATE INDEX entries_by_age ON entries (logged);
    -- The padding keeps a name in overflow pages, which are zeroed when it is deleted and are never copied.
    CREATE TABLE names (identity INTEGER PRIMARY KEY, padding BLOB, name TEXT NOT NULL);
    CREATE TABLE merges (source INTEGER PRIMARY KEY, target INTEGER NOT NULL, logged REAL NOT NULL);
    CREATE INDEX merges_by_target ON merges (target);
    CREATE INDEX merges_by_age ON merges (logged);
    CREATE TABLE removed (revision INTEGER PRIMARY KEY, id INTEGER NOT NULL, logged REAL NOT NULL);
    CREATE INDEX removed_by_age ON removed (logged);
    CREATE TABLE log (name TEXT NOT NULL, revision INTEGER NOT NULL, horizon INTEGER NOT NULL, max_age REAL, recording);
    INSERT INTO log VALUES (lower(hex(randomblob(8))), 0, 0, NULL, NULL);

    -- These two follow from the entries, and make reports quick.
    CREATE TABLE hours (hour INTEGER PRIMARY KEY, until REAL NOT NULL, packed BLOB);
    CREATE TABLE people (identity INTEGER PRIMARY KEY, earliest REAL NOT NULL, latest REAL NOT NULL);
    CREATE INDEX regulars ON people (latest, earliest) WHERE latest - earliest >= {HOUR};
    CREATE TRIGGER entered AFTER INSERT ON entries BEGIN {_indexed("new")} END;
    CREATE TRIGGER deleted AFTER DELETE ON entries BEGIN {_indexed("old")} END;
    CREATE TRIGGER changed AFTER UPDATE OF identity, camera, kind, place, first, last, status ON entries
        BEGIN {_indexed("new")} END;
    CREATE TRIGGER moved AFTER UPDATE OF identity, first ON entries
        WHEN old.identity != new.identity OR old.first != new.first BEGIN {_indexed("old")} END;

    CREATE VIEW visits AS SELECT id, identity, name, camera, place AS zone, first, last, confidence, status, tracks
        FROM entries LEFT JOIN names USING (identity) WHERE identity > 0 AND kind IN ('camera', 'zone');
    CREATE VIEW crossings AS SELECT id, identity, name, camera, place AS line, kind AS direction, first AS time,
        confidence, status FROM entries LEFT JOIN names USING (identity) WHERE identity > 0 AND kind IN ('in', 'out')
    """,
    "CREATE TABLE present (arrivals BLOB NOT NULL); INSERT INTO present VALUES (x'')",
]


def open_to_write(path: Path | None) -> sqlite3.Connection:
    """Create or upgrade the log; with no path, in memory. Transactions are the caller's to begin."""
    if path:
        path.touch(mode=0o600)  # SQLite gives its other files the same mode
    database = sqlite3.connect(path or ":memory:", timeout=1, isolation_level=None, check_same_thread=False)
    try:
        version = _version(database, path)
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; "
            "PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY"
        )
        if steps := MIGRATIONS[version:]:
            database.executescript(
                f"BEGIN; {';'.join(steps)}; PRAGMA application_id = {_APPLICATION}; "
                f"PRAGMA user_version = {len(MIGRATIONS)}; COMMIT"
            )
    except BaseException:
        database.close()
        raise
    return database


def open_to_read(path: Path) -> sqlite3.Connection:
    """All its queries see the log at one moment."""
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=5, isolation_level=None)
    try:
        database.execute("BEGIN")
        if _version(database, path) < _READABLE:
            raise StreamReidError(f"{path} is not ready to be read: start the service on its folder once")
    except BaseException:
        database.close()
        raise
    return database


def _version(database: sqlite3.Connection, path: Path | None) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    fresh = not database.execute("SELECT 1 FROM sqlite_schema").fetchone()
    if not fresh and database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise StreamReidError(f"{path} is not a streamreid log of visits, and was left as it is: move it away")
    if version > len(MIGRATIONS):
        raise StreamReidError(
            f"{path} has format {version}, and this streamreid reads up to {len(MIGRATIONS)}: upgrade it"
        )
    return version


@contextmanager
def explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # of whoever is being given the rows, and no fault of the file
        raise
    except (sqlite3.Error, OSError) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            raise StreamReidError(
                f"{path} is damaged ({error}) and was left as it is: restore a backup, or move it away"
            ) from error
        raise StreamReidError(f"cannot use {path or 'the log of visits'}: {error}") from error
