"""The log of visits: its transactions, its retention, and readers of it."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from streamreid.errors import StreamReidError
from streamreid.marks import Marks
from streamreid.visits import columns, schema
from streamreid.visits.entries import Entries
from streamreid.visits.reader import Reader
from streamreid.visits.steps import NOBODY, Forgotten, Step

_PRUNED = 2_000  # rows of a table in one transaction
_SETTLED = 1_800.0  # seconds after which hindsight seldom changes an hour


class Log:
    """In a folder, or with None in memory. One thread may write it, and any may read."""

    def __init__(self, folder: Path | None) -> None:
        self.path = folder and folder / schema.FILE_NAME
        self._marks = folder and Marks(folder, schema.MARK)
        self._lock = threading.Lock()
        with schema.explained(self.path):
            self._database = schema.open_to_write(self.path)

    @property
    def is_new(self) -> bool:
        """True until `begin` has been called on this file."""
        with self._transaction() as database:
            return database.execute("SELECT max_age FROM log").fetchone()[0] is None

    def begin(self, steps: list[Step], now: float, max_age: float, recording: bool = True) -> None:
        """Make the first steps of a run, with the erasures that are owed, and note what its reports must mention."""
        marked = self._marks.numbers() if self._marks else []
        with self._transaction() as database:
            Entries(database, now).make([*steps, *map(Forgotten, marked)])
            database.execute("UPDATE log SET max_age = ?, recording = ?", (max_age, recording))
        self.scrub(marked)

    def write(self, steps: Iterable[Step], now: float) -> None:
        """All the steps are on disk when this returns, and none when it raises."""
        with self._transaction() as database:
            Entries(database, now).make(steps)

    def mark(self, forgotten: Iterable[int]) -> None:
        """Leave a mark for each erasure that could not be written."""
        if self._marks:
            with schema.explained(self.path):
                self._marks.add(forgotten)

    def scrub(self, forgotten: Iterable[int] = ()) -> bool:
        """Overwrite what was deleted. False if a reader still has it in view."""
        if self._marks:
            self._marks.remove(forgotten)
        with self._lock, schema.explained(self.path):
            return not self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def prune(self, now: float, seconds: float) -> bool:
        """Delete some of what was logged more than so many seconds ago. False if there was nothing."""
        with self._transaction() as database:
            query, before = database.execute, {"before": now - seconds, "hour": now - schema.HOUR}
            unclaimed = f"SELECT id FROM entries WHERE identity = {NOBODY} AND logged < :hour LIMIT {_PRUNED}"
            query(
                f"INSERT OR IGNORE INTO removed SELECT revision, id, logged FROM entries WHERE id IN ({unclaimed})",
                before,
            )
            old = "SELECT rowid AS row FROM {} WHERE logged < :before ORDER BY logged LIMIT " + str(_PRUNED)
            counts = [query(f"DELETE FROM entries WHERE id IN ({unclaimed})", before).rowcount]
            if horizon := query(f"SELECT max(row) FROM ({old.format('removed')})", before).fetchone()[0]:
                query("UPDATE log SET horizon = max(horizon, ?)", (horizon,))
            for table in ("entries", "merges", "removed"):
                counts.append(query(f"DELETE FROM {table} WHERE rowid IN ({old.format(table)})", before).rowcount)
            return any(counts)

    def pack(self, now: float) -> bool:
        """Pack one settled hour for reports. False if there was none."""
        with self._transaction() as database:
            return columns.pack_one(database, now - _SETTLED)

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        if self.path:
            with read_folder(self.path.parent) as reader:
                yield reader
        else:
            with self._lock:
                yield Reader(self._database, [])

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, schema.explained(self.path), self._database as database:
            database.execute("BEGIN IMMEDIATE")
            yield database


@contextmanager
def read_folder(folder: Path) -> Iterator[Reader]:
    """A service's log, whether or not the service is running."""
    path = folder / schema.FILE_NAME
    with schema.explained(path):
        if not path.exists():
            raise StreamReidError(
                f"there is no log of visits in {folder}: a service makes one when it starts there, "
                "unless its [visits] table has log = false"
            )
        forgotten = Marks(folder, schema.MARK).numbers()
        with closing(schema.open_to_read(path)) as database:
            yield Reader(database, forgotten)
