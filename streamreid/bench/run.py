"""One measured run, and its figures."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from streamreid.bench.clients import Clients, ProcessLog, connect, sleep_until
from streamreid.bench.load import CAMERA_PREFIX, Schedule
from streamreid.bench.scheduled import STAGES, FrameLog
from streamreid.bench.service import Target
from streamreid.errors import InputError, StreamReidError
from streamreid.service.protocol import Stats

_HEAD_START = 0.1  # seconds for the cameras' threads to start
_PERCENTILES = {"p50": 50, "p95": 95, "p99": 99, "max": 100}


@dataclass
class Run:
    schedule: Schedule
    sent: list[ProcessLog]
    before: Stats
    after: Stats

    def __post_init__(self) -> None:
        self.logs: list[FrameLog] = [log for sent in self.sent for log in sent.logs]
        rows = np.concatenate([np.frombuffer(log.rows) for log in self.logs]).reshape(-1, 2 + len(STAGES))
        if not len(rows):
            raise InputError(f"no frame falls within {self.schedule.seconds:g} seconds: measure for longer")
        self.due, self.latency, self.stages = rows[:, 0], rows[:, 1], rows[:, 2:]
        self.fresh = ~np.isnan(self.stages[:, 0])

    @property
    def p99(self) -> float:
        return float(np.percentile(self.latency, 99))

    @property
    def shed(self) -> dict[str, int]:
        """The service's counts are for the bench's cameras alone."""
        unsent = sum(log.unsent for log in self.logs)
        counts = {"frames_unsent": unsent, "frames_stale": int((~self.fresh).sum()) - unsent}
        for name, key in (("frames_shed", "shed_frames"), ("crops_shed", "shed_crops")):
            before, after = (
                sum(getattr(camera, key) for camera in stats.cameras if camera.camera.startswith(CAMERA_PREFIX))
                for stats in (self.before, self.after)
            )
            counts[name] = after - before
        return counts

    @property
    def service_cores(self) -> float:
        return (self.after.cpu_seconds - self.before.cpu_seconds) / (self.after.uptime - self.before.uptime)

    @property
    def client_cores(self) -> list[float]:
        return [sent.cpu_seconds / self.schedule.seconds for sent in self.sent if sent.logs]

    def holds(self, budget: float) -> bool:
        return self.p99 <= budget and not any(self.shed.values())

    def figures(self) -> dict[str, Any]:
        logs, stages = self.logs, self.stages[self.fresh]
        confirmations = np.array([seconds for log in logs for seconds in log.confirmations])
        return {
            "sent": {
                "frames": len(self.latency),
                "boxes": sum(log.boxes for log in logs),
                "crops": sum(log.crops for log in logs),
                "new_tracks": sum(log.tracks for log in logs),
            },
            "latency_ms": _spread(self.latency * 1e3),
            "stages_ms": {name: _spread(stages[:, column] * 1e3) for column, name in enumerate(STAGES)},
            "confirmation": {
                "confirmed": len(confirmations),
                "left_unconfirmed": sum(log.unconfirmed for log in logs),
                "ms": _spread(confirmations * 1e3),
            },
            "shed": self.shed,
            "service": {
                "cpu_percent": 100 * self.service_cores,
                "memory_mb": self.after.memory / 1e6,
                "identities": self.after.identities,
            },
            "clients": {
                "cpu_percent": 100 * sum(self.client_cores),
                "memory_mb": sum(sent.memory for sent in self.sent if sent.logs) / 1e6,
                "processes": len(self.client_cores),
            },
        }


def _spread(values: np.ndarray) -> dict[str, float | None]:
    if not len(values):
        return dict.fromkeys(("mean", *_PERCENTILES))
    spread = {name: float(np.percentile(values, percent)) for name, percent in _PERCENTILES.items()}
    return {"mean": float(values.mean()), **spread}


def measure(target: Target, clients: Clients, schedule: Schedule) -> Run:
    with connect(target) as observer:
        clients.prepare(schedule)
        start = time.monotonic() + _HEAD_START + schedule.warm_up
        clients.start(start)
        whole, shape = schedule.warm_up + schedule.seconds, "{l_bar}{bar}| {n:.0f}/{total:.0f} s"
        with tqdm(total=whole, desc=f"{schedule.cameras} cameras", bar_format=shape, leave=False, disable=None) as bar:
            _wait(start, bar)
            before = observer.stats()
            _wait(start + schedule.seconds, bar)
            after = observer.stats()
            sent = clients.finish()
        if after.epoch != before.epoch:
            raise StreamReidError("the service restarted during the run")
        for number in range(schedule.cameras):
            observer.end_camera(f"{CAMERA_PREFIX}{number + 1}")
    return Run(schedule, sent, before, after)


def _wait(until: float, bar: tqdm) -> None:
    while (left := until - time.monotonic()) > 0:
        sleep_until(until - max(0.0, left - 1))
        bar.update(min(left, 1, bar.total - bar.n))
