"""Times starting, stopping, and how soon clients and subscribers come back by themselves.

python -m benchmarks.service_restart
"""

import logging
import queue
import signal
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.service_rig import report
from streamreid import Client
from streamreid.service.process import ServiceProcess
from streamreid.service.subscriber import Snapshot, Subscriber
from streamreid.synthetic.crowd import changing_line_up

ROUNDS, PEOPLE = 10, 1_000


def _watch(address: str, snapshots: queue.SimpleQueue[tuple[str, float]]) -> None:
    for item in Subscriber(address):
        if isinstance(item, Snapshot):
            snapshots.put((item.epoch, time.monotonic()))


def run(folder: Path) -> dict[str, float]:
    seconds: dict[str, list[float]] = defaultdict(list)
    crowd, frames = changing_line_up(0, stay=20), 0
    with ServiceProcess(folder) as service, Client(service.address) as client:
        snapshots: queue.SimpleQueue[tuple[str, float]] = queue.SimpleQueue()
        threading.Thread(target=_watch, args=(service.address, snapshots), daemon=True).start()

        def fresh() -> bool:
            nonlocal frames
            frames += 1
            return not client.update("door", *crowd.shoot(), frames / 10)[0].stale

        while client.stats().identities < PEOPLE:
            fresh()
        for round_ in range(ROUNDS):
            for _ in range(300):
                fresh()
            how = (signal.SIGTERM, signal.SIGKILL)[round_ % 2]
            began = time.monotonic()
            code = service.stop(how)
            if how == signal.SIGTERM:
                assert code == 0, service.log()
                seconds["SIGTERM to exit"].append(time.monotonic() - began)
            began = time.monotonic()
            service.start()
            ready = time.monotonic()
            seconds[f"start to ready, over {PEOPLE:,} people"].append(ready - began)
            while not fresh():
                time.sleep(0.01)
            seconds["ready to a fresh decision"].append(time.monotonic() - ready)
            epoch = client.stats().epoch
            while (snapshot := snapshots.get(timeout=30))[0] != epoch:
                pass
            seconds["ready to a subscriber's snapshot"].append(snapshot[1] - ready)
    return {f"{name}: longest, s": max(values) for name, values in seconds.items()}


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        report(run(Path(scratch)))
