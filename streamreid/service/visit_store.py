"""Keeps a service's log of visits. The loop only notes steps; threads of its own write them and answer questions."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import batched
from pathlib import Path
from typing import Any

from streamreid.decisions import Person
from streamreid.errors import StreamReidError
from streamreid.identity.engine import Engine
from streamreid.service.logs import QuietLog
from streamreid.service.saver import Written
from streamreid.visits.log import Log
from streamreid.visits.places import Places
from streamreid.visits.reader import Reader
from streamreid.visits.recorder import VisitRecorder
from streamreid.visits.settings import VisitSettings
from streamreid.visits.steps import Forgotten, Merged, Named, Present, Seen, Step
from streamreid.visits.stretches import Stretch

_SWEEP = 2.0  # seconds between writes: a kill can lose those, and half as many again
_SHARE, _LONGEST_SWEEP = 0.1, 10.0  # writes that would take more than this share of a core come less often
# Steps that are written at a stretch, which is under a millisecond, and the most seconds between two stretches.
_BURST, _PAUSE = 8, 0.02
_CHORES = 60.0  # seconds between two rounds of deleting and packing
_BACKLOG = 1_000_000  # unwritten steps, past which only corrections are still noted
_SCRUBS = 3  # tries of a second each, for which an erasure waits for readers
_DAY = 86_400.0


class VisitStore:
    """With no folder the log is in memory, and holds a day at the most."""

    def __init__(self, folder: Path | None, settings: VisitSettings, places: Places, log: QuietLog) -> None:
        self.problem: str | None = None
        """Why the latest write failed, until one succeeds."""
        self.recording, self.recorder = settings.log, VisitRecorder(places, time.time)
        self.highest_number = 0
        """Of those that had been given when the service started."""
        self._pack: Callable[[], bytes] = bytes
        self._packed = b""
        self._keep = (settings.keep_days if folder else min(settings.keep_days, 1)) * _DAY
        self._log, self._warn = Log(folder), log.warn
        self._changed = threading.Condition()
        self._pending: list[Step] = []
        self._waiting: list[Written] = []
        self._closing = self._unscrubbed = False
        self._sweep_due = self._chores_due = 0.0
        self._cost = 0.0  # seconds of the processor's time that the latest write took
        self._readers = ThreadPoolExecutor(2, "streamreid-reports")
        self._thread = threading.Thread(target=self._run, name="streamreid-visits", daemon=True)

    def adopt(self, saved: Callable[[], list[Person]], max_age: float) -> None:
        """A new log starts with the stays of the saved gallery. Call this before those can expire."""
        steps = list(_stays(saved())) if self.recording and self._log.is_new else []
        self._log.begin(steps, time.time(), max_age, self.recording)

    def start(self, engine: Engine) -> None:
        """Bring the names into line with the restored gallery, which a kill may have left ahead of the log."""
        with self._log.reading() as reader:
            logged, highest, self._packed = reader.names(), reader.highest_number(), reader.arrivals()
        self.highest_number = max([highest, *engine.people.identities()])
        engine.saved.skip_to(highest + 1)  # even if the gallery's file was moved away
        names = {number: None for number in logged if number in engine.people} | engine.people.names()
        self._pending = [Named(*each) for each in names.items() if logged.get(each[0]) != each[1]]
        self._thread.start()

    def carry(self, pack: Callable[[], bytes]) -> bytes:
        """Keep what `pack` gives with each write, and return what it last gave in the run before."""
        self._pack = pack if self.recording else bytes
        return self._packed

    def sweep(self, now: float) -> None:
        if now >= self._sweep_due:
            self._sweep_due = now + min(max(self._cost / _SHARE, _SWEEP), _LONGEST_SWEEP)
            self.commit()

    def commit(self, written: Written | None = None) -> None:
        """Write all that has happened until now."""
        steps = self.recorder.take()
        if not self.recording:  # alerts need the recorder all the same
            steps = [step for step in steps if isinstance(step, Merged | Named | Forgotten)]
        if (packed := self._pack()) != self._packed and not self.problem:
            steps.append(Present(packed))
            self._packed = packed
        with self._changed:
            if len(self._pending) > _BACKLOG:
                self._warn("visits are being lost", self.problem or "the disk cannot keep up")
                steps = [step for step in steps if not isinstance(step, Seen)]
            self._pending += steps
            self._waiting += [written] if written else []
            if self._pending or self._waiting:
                self._changed.notify()

    def read(self, question: Callable[[Reader], Any]) -> Future[Any]:
        """The answer, from a log that holds all that has happened until now."""
        written = threading.Event()

        def ask() -> Any:
            written.wait()
            return self.peek(question)

        self.commit(lambda _: written.set())
        return self._readers.submit(ask)

    def peek[T](self, question: Callable[[Reader], T]) -> T:
        """For any thread but the loop. The answer may lack the last three seconds, and no write is hurried for it."""
        with self._log.reading() as reader:
            return question(reader)

    def close(self) -> None:
        self.commit()
        with self._changed:
            self._closing = True
            self._changed.notify()
        if self._thread.is_alive():
            self._thread.join()
        self._readers.shutdown(wait=False, cancel_futures=True)
        self._log.close()
        if self.problem:
            raise StreamReidError(f"the latest visits were not saved: {self.problem}")

    def _run(self) -> None:
        closing = busy = False
        while not closing:
            with self._changed:
                if not (busy or self._waiting or self._closing):
                    self._changed.wait(_SWEEP)
                steps, waiting, closing = self._pending, self._waiting, self._closing
                self._pending, self._waiting = [], []
            problem, started = None, time.thread_time()
            if steps or self._unscrubbed:
                problem = self._write(steps, bool(waiting))
                self._cost = time.thread_time() - started
            for written in waiting:
                written(problem)
            del steps  # or an erased name could stay in memory until the next write
            busy = not closing and not self.problem and self._do_chore()

    def _write(self, steps: list[Step], hurried: bool) -> str | None:
        """Returns what to tell those who wait for it, if anything went wrong."""
        forgotten = [step.identity for step in steps if isinstance(step, Forgotten)]
        erases = bool(forgotten) or any(isinstance(step, Named) or step == Present(b"") for step in steps)
        try:
            self._log.write(steps if hurried else self._paced(steps), time.time())
        except Exception as error:
            self.problem = str(error)
            self._warn("visits are not being saved", error, None if isinstance(error, StreamReidError) else error)
            with self._changed:
                self._pending[:0] = steps
            with suppress(StreamReidError):
                self._log.mark(forgotten)
            return self.problem
        self.problem = None
        if erases or self._unscrubbed:
            self._unscrubbed = True
            with suppress(StreamReidError):
                tries = range(_SCRUBS if forgotten else 1)
                self._unscrubbed = not any(self._log.scrub(forgotten) for _ in tries)
        if forgotten and self._unscrubbed:
            return f"their visits stay in the bytes of {self._log.path} until the program that is reading it has done"
        return None

    def _paced(self, steps: list[Step]) -> Iterator[Step]:
        """Spread over half a sweep unless someone waits, as a burst would hold up the frames that share its core."""
        pause = min(_PAUSE, _BURST * _SWEEP / 2 / max(len(steps), 1))
        for burst in batched(steps, _BURST, strict=False):
            yield from burst
            if not (self._waiting or self._closing or self._pending):
                time.sleep(pause)

    def _do_chore(self) -> bool:
        """One short piece of deleting or packing, if any is due. True if more may be."""
        if time.monotonic() < self._chores_due:
            return False
        try:
            pruned = self._log.prune(time.time(), self._keep)
            self._unscrubbed |= pruned
            if pruned or self._log.pack(time.time()):
                return True
        except StreamReidError as error:
            self._warn("old visits are not being deleted", error)
        self._chores_due = time.monotonic() + min(_CHORES, self._keep / 10)
        return False


def _stays(people: list[Person]) -> Iterator[Step]:
    """The gallery does not keep how sure each stay was."""
    for person in people:
        for stay in person.sightings:
            stretch = Stretch(None, stay.first, max(stay.first, stay.last), 0.0, 0.5, False)
            yield Seen(person.identity, stay.camera, "camera", None, stretch)
