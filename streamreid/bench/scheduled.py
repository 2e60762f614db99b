"""One camera's frames, sent on a fixed schedule."""

import math
import random
import time
from array import array
from dataclasses import dataclass, field
from operator import attrgetter

from streamreid.bench.load import CAMERA_PREFIX, Footage, Schedule
from streamreid.decisions import Decision, TrackId
from streamreid.service.client import Client

STAGES = ("late", "crop", "transport", "queue", "features", "search", "fusion", "publish")
"""`late` is from a frame's scheduled time to the call of `Client.update`."""
_GRACE = 1.0  # seconds past the end after which frames that are still unsent are given up
_NO_STAGES = (math.nan,) * len(STAGES)
_stages_of = attrgetter(*STAGES[1:])


@dataclass
class FrameLog:
    """What happened to one camera's measured frames. Times are seconds."""

    rows: array = field(default_factory=lambda: array("d"))
    """For each frame: its scheduled time, its latency, and its STAGES, which are NaN if it got no fresh decision."""
    boxes: int = 0
    crops: int = 0
    unsent: int = 0
    tracks: int = 0
    confirmations: list[float] = field(default_factory=list)
    unconfirmed: int = 0
    """Tracks that left without a confirmed identity."""


class ScheduledCamera:
    """A late frame is still sent, and measured from when it was due: a stall counts against every frame it delays."""

    def __init__(self, client: Client, footage: Footage, number: int, view: int, schedule: Schedule) -> None:
        self._client, self._schedule, self._name = client, schedule, f"{CAMERA_PREFIX}{number + 1}"
        self._camera, self._period = footage.camera(view), 1 / footage.fps
        self._phase = random.Random(number).random() * self._period  # real cameras are not in step
        self._seen: set[TrackId] = set()
        self._waiting: dict[TrackId, float] = {}  # when each track began, until it is confirmed
        self._log = FrameLog()

    def run(self, start: float) -> FrameLog:
        """`start`, on the clock of `time.monotonic`, is where measuring begins, after the warm-up."""
        client, schedule, log = self._client, self._schedule, self._log
        to_timestamp = time.time() - time.monotonic()
        track_ids: list[TrackId] = []
        first = -math.floor((schedule.warm_up + self._phase) / self._period)
        for index in range(first, math.ceil((schedule.seconds - self._phase) / self._period)):
            due = start + self._phase + index * self._period
            if (now := time.monotonic()) > start + schedule.seconds + _GRACE:
                if index >= 0:
                    log.unsent += 1
                    log.rows.extend((due - start, now - due, *_NO_STAGES))
                continue
            frame, boxes, track_ids = self._camera.shoot()
            time.sleep(max(0.0, due - time.monotonic()))
            called = time.monotonic()
            decisions = client.update(self._name, frame, boxes, track_ids, due + to_timestamp)
            answered = time.monotonic()
            if index < 0:
                self._seen.update(track_ids)
                continue
            timing = client.timing
            stages = (called - due, *_stages_of(timing)) if timing else _NO_STAGES
            log.rows.extend((due - start, answered - due, *stages))
            log.boxes += len(boxes)
            log.crops += timing.crops if timing else 0
            self._follow(decisions, due, answered)
        log.unconfirmed = len(self._waiting.keys() - set(track_ids))
        return log

    def _follow(self, decisions: list[Decision], due: float, answered: float) -> None:
        for decision in decisions:
            if decision.track_id not in self._seen:
                self._seen.add(decision.track_id)
                self._waiting[decision.track_id] = due
                self._log.tracks += 1
            if decision.status == "confirmed" and decision.track_id in self._waiting:
                self._log.confirmations.append(answered - self._waiting.pop(decision.track_id))
