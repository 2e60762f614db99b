"""Carries the engine's changes to the store. The loop only copies bytes; a thread of its own writes them."""

import threading
import time
from collections.abc import Callable, Iterable

from streamreid.errors import InputError, StreamReidError
from streamreid.identity.engine import Engine
from streamreid.service.interpreter import collector_paused
from streamreid.service.logs import QuietLog
from streamreid.service.store import Batch, Store
from streamreid.service.thumbnails import Thumbnails

_SWEEP = 2.0  # seconds between writes of automatic samples: about what a kill can lose
# What was learned about the cameras is megabytes, and changes ever more slowly: the seconds between its writes
# are a tenth of the time since the start, within these bounds.
_SITE = 10.0, 300.0
_CHUNK, _CHUNK_GAP = 8, 0.002  # identities copied at a time, and seconds between: no frame waits long behind them
_RESERVE = 1_000  # numbers reserved ahead on disk, and so the most that a kill skips
_RETRY = 1.0  # seconds after a failed write

Written = Callable[[str | None], None]
"""Called on the writer's thread with None once a change is on disk, or else with what to tell the user."""


class Saver:
    """Restores an engine from the store, then keeps the store up to date."""

    def __init__(self, store: Store, engine: Engine, log: QuietLog, thumbnails: Thumbnails | None = None) -> None:
        self.problem: str | None = None
        """Why the latest write failed, until one succeeds."""
        saved = engine.saved
        self._store, self._saved, self._log = store, saved, log
        self._people, self._thumbnails = engine.people, thumbnails or Thumbnails(collecting=False)
        self._portraits = store.portraits()  # as last handed to the writer
        self._thumbnails.restore(self._portraits)
        site, records, next_identity, downtime = store.read()
        try:
            if site or next_identity > saved.next_identity:  # else the engine stays exactly a fresh one
                with collector_paused():
                    saved.restore(site, records, next_identity, downtime)
        except StreamReidError as error:
            raise StreamReidError(f"{store.path} was left as it is: {error}") from error
        self._reserved = self._requested = saved.next_identity + _RESERVE
        store.write(Batch(next_identity=self._reserved))
        self._space = saved.space if site else None
        self._sweep_due = self._write_due = self._site_due = 0.0
        self._site_changed, self._started = False, time.monotonic()
        self._changed = threading.Condition()
        self._pending = Batch()
        self._waiting: list[tuple[int, Written]] = []
        self._urgent = self._closing = False
        self._thread = threading.Thread(target=self._write, name="streamreid-saver", daemon=True)
        self._thread.start()
        if marked := store.marked_forgotten():
            for identity in set(marked).intersection(engine.people.identities()):
                engine.people.forget(identity)
            batch = self._changes(0, with_site=bool(site), also=marked)
            batch.forgotten = set(marked)
            self._hand_over(batch, True)

    def sweep(self, now: float) -> float:
        """Copy a few changed identities if that is due, and return when to call again."""
        if now >= self._sweep_due:
            batch = self._changes(_CHUNK, with_site=self._site_changed and now >= self._site_due)
            more = len(batch.records) >= _CHUNK
            self._sweep_due = now + (_CHUNK_GAP if more else _SWEEP)
            write = not more or now >= self._write_due
            if write:
                self._write_due = self._sweep_due + _SWEEP
            self._hand_over(batch, write)
        return self._sweep_due

    def commit(self, identity: int, saved: Written, others: Iterable[int] = ()) -> None:
        """Write these identities and all removals now, in one transaction."""
        self._hand_over(self._changes(0, with_site=False, also=[identity, *others]), True, (identity, saved))

    def commit_merges(self, merged: dict[int, int]) -> None:
        """Each source and its target are saved together, or a kill could lose the name of the one that was removed."""
        batch = self._changes(0, with_site=False, also=merged.values())
        batch.merged = merged
        self._hand_over(batch, True)

    def erase(self, identity: int, saved: Written) -> None:
        """Take a forgotten person off the disk now, with what the cameras had learned of them."""
        batch = self._changes(0, with_site=True, also=[identity])
        batch.forgotten = {identity}
        self._hand_over(batch, True, (identity, saved))

    def reserve(self) -> None:
        """Call before a new number is shown to anyone. It waits only if the disk is far behind."""
        given = self._saved.next_identity
        if given + _RESERVE // 2 > self._requested:
            self._requested = given + _RESERVE
            self._hand_over(Batch(next_identity=self._requested), True)
        if given > self._reserved:
            with self._changed:
                self._changed.wait_for(lambda: given <= self._reserved or self.problem)
                self._changed.wait_for(lambda: given <= self._reserved, 2 * _RETRY)
            if given > self._reserved:
                raise Exhausted(f"stopping, as new identity numbers could be given twice: {self.problem}")

    def close(self) -> None:
        """Write everything, and hand back the unused numbers."""
        try:
            batch = self._changes(None, with_site=self._site_changed)
            batch.next_identity = self._saved.next_identity
            self._hand_over(batch, False)
        finally:
            with self._changed:
                self._closing = True
                self._changed.notify_all()
            self._thread.join()
        if self.problem:
            raise StreamReidError(f"the latest changes were not saved: {self.problem}")

    def _changes(self, limit: int | None, with_site: bool, also: Iterable[int] = ()) -> Batch:
        changed, removed = self._saved.take_changes(limit)
        batch = Batch(changed | dict.fromkeys(removed))
        for identity in also:
            try:
                batch.records[identity] = self._saved.record(identity)
            except InputError:  # they are gone
                batch.records[identity] = None
        self._add_portraits(batch)
        self._site_changed |= bool(batch)
        # A record is never on disk without the site record that names its extractor.
        if with_site or (batch and self._space != self._saved.space):
            batch.site = self._saved.site()
            self._space, self._site_changed, now = self._saved.space, False, time.monotonic()
            self._site_due = now + min(max((now - self._started) / 10, _SITE[0]), _SITE[1])
        self.reserve()
        return batch

    def _add_portraits(self, batch: Batch) -> None:
        """A portrait is written with the record that holds the name, so none is ever on disk without one."""
        for identity, record in batch.records.items():
            named = record and self._thumbnails.of(identity) and self._people.get(identity).name
            portrait = self._thumbnails.portrait(identity) if named else None
            if portrait != self._portraits.pop(identity, None):
                batch.portraits[identity] = portrait
            if portrait:
                self._portraits[identity] = portrait

    def _hand_over(self, batch: Batch, write: bool, waiter: tuple[int, Written] | None = None) -> None:
        with self._changed:
            self._pending.add(batch)
            if waiter:
                self._waiting.append(waiter)
            if write and self._pending:
                self._urgent = True
                self._changed.notify_all()

    def _write(self) -> None:
        closing = False
        while not closing:
            with self._changed:
                self._changed.wait_for(lambda: self._urgent or self._closing, _RETRY if self.problem else None)
                batch, waiting, closing = self._pending, self._waiting, self._closing
                self._pending, self._waiting, self._urgent = Batch(), [], False
            problem = self._attempt(batch)
            marked = self._mark(batch.forgotten_records()) if problem else set()
            # A disk with no room for the samples may still have room for the counter.
            counted = batch.next_identity and not (problem and self._attempt(Batch(next_identity=batch.next_identity)))
            with self._changed:
                self.problem = problem
                if counted and batch.next_identity:
                    self._reserved = batch.next_identity
                if problem:
                    batch.add(self._pending)
                    self._pending = batch
                self._changed.notify_all()
            for identity, saved in waiting:
                state = (
                    "will not come back, but is still in the file"
                    if identity in marked
                    else "was changed in memory only"
                )
                saved(problem and f"person {identity} {state}, until this is put right: {problem}")
            del batch  # or an erased person's bytes could stay in memory until the next write

    def _mark(self, forgotten: set[int]) -> set[int]:
        """Returns those who are sure to stay forgotten."""
        try:
            self._store.mark_forgotten(forgotten)
        except StreamReidError:  # the failed write has been logged
            return set()
        return forgotten

    def _attempt(self, batch: Batch) -> str | None:
        try:
            self._store.write(batch)
        except StreamReidError as error:
            self._log.warn("the gallery is not being saved", error)
            return str(error)
        return None


class Exhausted(StreamReidError):
    """No more identity numbers can be reserved, so the service must stop."""
