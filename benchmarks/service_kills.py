"""Kills a service at random moments under load, and checks its store after each.

python -m benchmarks.service_kills [KILLS]
"""

import itertools
import logging
import random
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from tqdm import trange

from benchmarks.service_rig import report
from streamreid import Client, InputError, StreamReidError
from streamreid.service import protocol
from streamreid.service.connection import Connection
from streamreid.service.manager import Manager
from streamreid.service.process import ServiceProcess
from streamreid.service.store import FILE_NAME
from streamreid.synthetic.cards import portrait
from streamreid.synthetic.crowd import changing_line_up

_GONE = "(gone)"


class Operator(Manager):
    """Enrols, renames, merges and forgets, and remembers what was acknowledged."""

    def __init__(self, address: str, seed: int) -> None:
        self._connection, self._chance, self._names = Connection(address), random.Random(seed), itertools.count()
        self.names: dict[int, str] = {}
        self.unsure: dict[int, str] = {}
        """The change that was under way at the kill, which may or may not have been made."""
        self.enrolled: list[int] = []
        self.moved: set[int] = set()
        """The numbers that visits were moved to, and which must therefore have one."""
        self.erased: set[int] = set()
        """The numbers that were forgotten or merged away with visits."""
        self.corrections = 0
        self.acknowledged = 0
        self.patience = 30.0

    def _ask(self, request: protocol.Message) -> protocol.Message:
        return self._connection.ask(request, self.patience)

    def close(self) -> None:
        self._connection.close()

    def change(self) -> None:
        present = [identity for identity, name in self.names.items() if name != _GONE]
        name = f"name {next(self._names)}"
        action = self._chance.choice(["enroll", "enroll", "rename", "merge", "forget"])
        if len(present) < 2 or (action == "enroll" and len(present) < 30):
            self.enrolled.append(self.enroll(name, portrait(self._chance.getrandbits(40))))
            self.unsure = {self.enrolled[-1]: name}
        else:
            one, other = self._chance.sample(present, 2)
            self.unsure = {one: name if action == "rename" else _GONE}
            if action == "rename":
                self.rename(one, name)
            elif action == "merge":
                self.merge(one, other)
            else:
                self.forget(one)
        self.names |= self.unsure
        self.unsure = {}
        self.acknowledged += 1

    def correct(self) -> None:
        """Move a visit out, or merge or forget someone who has visits."""
        visits = [each for each in self.visits(newest=40) if not each.name]
        if len(visits) < 2:
            return
        one, other = self._chance.sample(visits, 2)
        self.moved -= {one.identity, other.identity}
        with suppress(InputError):  # they are side by side, or the engine has changed them since
            if (action := self._chance.choice(["detach", "detach", "merge", "forget"])) == "detach":
                self.moved.add(self.detach(one.id))
            elif action == "merge":
                self.merge(one.identity, other.identity)
                self.erased.add(one.identity)
            else:
                self.forget(one.identity)
                self.erased.add(one.identity)
            self.corrections += 1

    def check_log(self, auditor: Client) -> int:
        """How many acknowledged changes are missing from the log."""
        lost = sum(bool(auditor.visits(identity=number)) for number in self.erased)
        kept = {number for number in self.moved if auditor.current(number) == number}
        lost += sum(not auditor.visits(identity=number) for number in kept)
        self.moved, self.erased = set(), set()
        return lost

    def check(self, found: dict[int, str | None]) -> int:
        """How many acknowledged changes are missing."""
        self.names |= {n: name for n, name in self.unsure.items() if found.get(n, _GONE) == name}
        self.unsure = {}
        return sum(found.get(identity, _GONE) != name for identity, name in self.names.items())


def _operate(operator: Operator, killed: threading.Event) -> None:
    with suppress(StreamReidError):
        while not killed.is_set():
            operator.change()
            operator.correct()


def _film(address: str, seed: int, shown: set[int | None], killed: threading.Event) -> None:
    crowd = changing_line_up(seed, stay=20)
    with Client(address) as client:
        for index in itertools.takewhile(lambda _: not killed.is_set(), itertools.count()):
            shown |= {decision.identity for decision in client.update("door", *crowd.shoot(), index / 10)}


def run(folder: Path, kills: int) -> dict[str, float]:
    chance = random.Random(0)
    given: set[int] = set()
    reused = lost = mid_write = 0
    (folder / "site.toml").write_text("[identity]\nmax_identities = 500\n")
    # Starting raises if the store does not open, pass SQLite's check and match its checksums.
    with (
        ServiceProcess(folder / "state", "--config", folder / "site.toml") as service,
        Client(service.address) as auditor,
    ):
        operator = Operator(service.address, 0)
        restored: set[int] = set()
        for kill in trange(kills, disable=None):
            killed, shown = threading.Event(), set[int | None]()
            operator.patience = 30.0
            operator.change()
            operator.patience = 0.5  # seconds that each kill then costs
            load = [
                threading.Thread(target=_operate, args=(operator, killed)),
                threading.Thread(target=_film, args=(service.address, kill, shown, killed)),
            ]
            for thread in load:
                thread.start()
            time.sleep(chance.uniform(0.05, 2.0))
            service.stop(signal.SIGKILL)
            killed.set()
            mid_write += (folder / "state" / f"{FILE_NAME}-journal").stat().st_size > 0
            for thread in load:
                thread.join()
            # A number that the service did not restore, or gave to an enrolment, must be new.
            new = {identity for identity in shown - restored if identity is not None} | set(operator.enrolled)
            reused += len(new & given)
            given |= new
            operator.enrolled.clear()
            service.start()
            found = {person.identity: person.name for person in auditor.people()}
            lost += operator.check(found) + operator.check_log(auditor)
            restored = set(found)
            given |= restored
        operator.close()
    return {
        "kills, each followed by a sound store": kills,
        "kills in the middle of a write": mid_write,
        "changes acknowledged": operator.acknowledged,
        "corrections of visits acknowledged": operator.corrections,
        "acknowledged changes lost": lost,
        "numbers given": len(given),
        "numbers reused": reused,
    }


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # the client reports each kill
    with tempfile.TemporaryDirectory() as scratch:
        report(run(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 200))
