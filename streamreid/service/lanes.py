"""Each camera's lane, which holds its frames, and the order in which the lanes take turns.

The rules:
- A lane has one frame in progress and at most one waiting.
- Lanes take turns, and a replaced frame keeps its place, so a flood delays the others by one turn at most.
- A frame in progress goes before new ones: under overload, work that was begun is not wasted.
"""

from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import numpy as np
from msgspec.structs import replace

from streamreid import limits
from streamreid.errors import InputError
from streamreid.service import protocol
from streamreid.service.claims import Claim
from streamreid.service.logs import QuietLog
from streamreid.service.sockets import Answer

_DISPLACE = 60.0  # seconds of silence after which a camera gives up its place to a new one, at the limit
# A frame shows overload if it has waited this many seconds, in which other cameras had at least this many turns.
_BEHIND, _QUEUE = 0.015, 3


@dataclass(slots=True)
class Job:
    """One frame on its way through the service."""

    frame: protocol.Frame
    peer: bytes
    answer: Answer | None
    """None while it is the client's turn to speak."""
    arrived: float
    since: float
    """When its current stage began."""
    timing: protocol.Timing = field(default_factory=protocol.Timing)
    plan: Any = None
    crops: np.ndarray | None = None
    described: Future[Any] | None = None

    @property
    def deadline(self) -> float:
        return self.arrived + self.frame.timeout


@dataclass(slots=True)
class Lane:
    stats: protocol.CameraStats
    claim: Claim
    size: tuple[int, int] | None = None
    """Of its latest frame."""
    heard: float = 0.0
    active: Job | None = None
    waiting: Job | None = None
    queued: bool = False
    queued_at: float = 0.0
    queued_turn: int = 0
    """The count of all turns when it last joined the queue."""
    counted: int = 0
    """`stats.frames` when the frame rate was last taken."""

    def stats_at(self, now: float) -> protocol.CameraStats:
        if (silent := now - self.heard) < self.claim.patience:
            return replace(self.stats, silent=silent)
        return replace(self.stats, silent=silent, state="stalled", cause="its frames have stopped coming")


class Lanes:
    def __init__(self, log: QuietLog) -> None:
        self.by_camera: dict[str, Lane] = {}
        self.begun: deque[Lane] = deque()
        """Those whose frame in progress can go on."""
        self.fresh: deque[Lane] = deque()
        """Those with a new frame."""
        self._log, self._turns = log, 0

    @property
    def expected(self) -> bool:
        """Whether some camera has sent frames and has not been ended."""
        return any(not lane.claim.ended for lane in self.by_camera.values())

    def add(self, camera: str, now: float) -> Lane:
        lanes = self.by_camera
        if len(lanes) >= limits.CAMERAS:
            quietest = min(lanes.values(), key=lambda lane: lane.heard)
            if now - quietest.heard < _DISPLACE or quietest.active:
                raise InputError(f"the service already has {limits.CAMERAS} cameras, which is its limit")
            del lanes[quietest.stats.camera]
        lane = lanes[camera] = Lane(protocol.CameraStats(camera), Claim(self._log))
        return lane

    def enqueue(self, lane: Lane) -> None:
        if not lane.queued:
            lane.queued, lane.queued_at, lane.queued_turn = True, monotonic(), self._turns
            (self.begun if lane.active else self.fresh).append(lane)

    def next_turn(self) -> Lane:
        lane = (self.begun or self.fresh).popleft()
        lane.queued = False
        self._turns += 1
        return lane

    def was_held_up(self, lane: Lane, now: float) -> bool:
        """Whether the lane whose turn it is has waited long behind others. A slow machine alone does not count."""
        return now - lane.queued_at > _BEHIND and self._turns - lane.queued_turn > _QUEUE

    def measure_rates(self, seconds: float) -> None:
        for lane in self.by_camera.values():
            lane.stats.fps, lane.counted = (lane.stats.frames - lane.counted) / seconds, lane.stats.frames

    def stats(self, now: float) -> list[protocol.CameraStats]:
        return [lane.stats_at(now) for lane in self.by_camera.values()]

    def cameras_by_size(self) -> dict[tuple[int, int], str]:
        return {lane.size: camera for camera, lane in self.by_camera.items() if lane.size}
