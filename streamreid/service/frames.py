"""Takes each camera's frames through the engine, fairly, and sheds what has grown stale.

The rules:
- A camera has one frame in progress and at most one waiting. A newer frame replaces the waiting one.
- Cameras take turns, and a replaced frame keeps its place, so a flood delays the others by one turn at most.
- A frame in progress goes before new ones: under overload, work that was begun is not wasted.
- New frames wait while many crops are on their way, or more would be fetched than can be described in time.
- Once frames have to wait behind other cameras, their crops are rationed. Otherwise overload would feed itself, as a
  camera that is served seldom has more crops due at each turn. A slow machine alone rations nothing.
- Crops that are not being described by the client's deadline are dropped; their frame is decided without them.
- Every request gets exactly one reply.
"""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Protocol

import numpy as np
from msgspec.structs import replace

from streamreid import crops, limits
from streamreid.decisions import Decision
from streamreid.describing import Pool
from streamreid.errors import InputError
from streamreid.features.describer import from_embeddings
from streamreid.identity.engine import Engine
from streamreid.identity.tracking.sampling import Plan
from streamreid.service import protocol
from streamreid.service.budget import TimeBudget
from streamreid.service.claims import Claim
from streamreid.service.logs import QuietLog
from streamreid.service.metrics import Counters
from streamreid.service.sockets import Answer

_let_others_run = getattr(os, "sched_yield", lambda: None)
_DISPLACE = 60.0  # seconds of silence after which a camera gives up its place to a new one, at the limit
# Crops on their way that hold back new frames: about 30 ms of work. No one camera counts for more than a quarter, and
# none for longer than a slow network's round trip, so a client that never answers holds back nobody.
_IN_FLIGHT, _ROUND_TRIP = 100, 0.02
# A frame shows overload if it has waited this many seconds, in which other cameras had at least this many turns.
_BEHIND, _QUEUE = 0.015, 3
_SHARE = 0.4  # of the loop's time, which crops still get however far behind it is


class LoopHandle(Protocol):
    """What frames need from the loop around them."""

    def post(self, work: Callable[[], None]) -> None:
        """Run `work` on the loop's thread; any thread may call this."""

    def publish(self) -> None:
        """Send out the engine's events. No decision may leave before this."""

    def refusal(self, request: protocol.Message, error: Exception) -> protocol.Error: ...


@dataclass(slots=True)
class Job:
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
    """One camera's place in the queue."""

    stats: protocol.CameraStats
    claim: Claim
    size: tuple[int, int] | None = None
    """Of its latest frame."""
    heard: float = 0.0
    active: Job | None = None
    waiting: Job | None = None
    queued: bool = False
    due: float = 0.0
    turn: int = 0
    """The time, and the count of all turns, when it last joined the queue."""
    counted: int = 0
    """`stats.frames` when the frame rate was last taken."""

    def stats_at(self, now: float) -> protocol.CameraStats:
        if (silent := now - self.heard) < self.claim.patience:
            return replace(self.stats, silent=silent)
        return replace(self.stats, silent=silent, state="stalled", cause="its frames have stopped coming")


def unpack_crops(pixels: bytes, size: tuple[int, int]) -> np.ndarray:
    """uint8 (n, height, width, 3)."""
    width, height = size
    if len(pixels) % (width * height * 3):
        raise InputError(f"{len(pixels):,} bytes are not a whole number of BGR crops of {width}x{height}")
    return np.frombuffer(pixels, np.uint8).reshape(-1, height, width, 3)


class Frames:
    def __init__(self, engine: Engine, pool: Pool | None, loop: LoopHandle, counters: Counters, log: QuietLog) -> None:
        self._engine, self._pool, self._loop, self._counters, self._log = engine, pool, loop, counters, log
        self.on_crops: Callable[[protocol.Frame, list[int], np.ndarray], None] | None = None
        self.on_decisions: Callable[[Plan, tuple[int, int] | None, list[Decision]], None] | None = None
        self._budget = TimeBudget(_SHARE)
        self._lanes: dict[str, Lane] = {}
        self._open: dict[str, Lane] = {}  # those with a frame in progress
        self._asked: dict[str, tuple[float, int]] = {}  # by camera: when, and how many crops count
        self._begun: deque[Lane] = deque()
        self._fresh: deque[Lane] = deque()
        self._turns = 0

    @property
    def due(self) -> bool:
        """Whether a camera can take a turn now."""
        if self._begun or not self._fresh:
            return bool(self._begun)
        recently = monotonic() - _ROUND_TRIP
        return sum(count for when, count in self._asked.values() if when > recently) < _IN_FLIGHT

    @property
    def waiting(self) -> bool:
        """Whether a new frame awaits its turn, even if it is held back."""
        return bool(self._fresh)

    @property
    def expected(self) -> bool:
        """Whether some camera has sent frames and has not been ended."""
        return any(not lane.claim.ended for lane in self._lanes.values())

    def add_frame(self, frame: protocol.Frame, peer: bytes, answer: Answer) -> None:
        now = monotonic()
        lane = self._lanes.get(frame.camera) or self._new_lane(frame.camera, now)
        try:
            lane.claim.check(frame, peer, now)
        except InputError:
            lane.stats.refused += 1
            raise
        lane.heard = now
        job = Job(frame, peer, answer, now, now)
        if lane.active and lane.active.described and not lane.active.described.done():
            self._shed(lane, job)  # at once: waiting behind a slow model would hold up the tracker
            return
        if lane.waiting:
            self._shed(lane, lane.waiting)
        lane.waiting = job
        self._enqueue(lane)

    def add_crops(self, message: protocol.Crops, peer: bytes, answer: Answer) -> None:
        lane = self._open.get(message.camera)
        job = lane.active if lane else None
        if not lane or not job or job.answer or (job.peer, job.frame.id) != (peer, message.id):
            answer(protocol.Shed(id=message.id))
            return
        self._asked.pop(message.camera, None)
        self._enqueue(lane)  # if these crops are refused, its turn decides the frame without them
        pictures = unpack_crops(message.pixels, self._engine.describer.size)
        if len(pictures) != len(job.plan.wanted):
            raise InputError(f"{len(job.plan.wanted)} crops were wanted, but {len(pictures)} came")
        job.crops, job.answer, job.since = pictures, answer, monotonic()

    def end(self, camera: str, peer: bytes) -> None:
        if lane := self._lanes.get(camera):
            if lane.claim.has_replaced(peer, monotonic()):
                return  # a client that was replaced is taking its leave
            if lane.waiting:
                self._shed(lane, lane.waiting)
                lane.waiting = None
            if lane.active:
                self._finish(lane, lane.active, None)
            lane.claim.release()
        self._engine.end_camera(camera)

    def take_turn(self) -> None:
        """Advance by one stage the camera whose turn it is."""
        lane = (self._begun or self._fresh).popleft()
        lane.queued = False
        job = lane.active or lane.waiting
        if job is None:
            return
        if lane.active is None:
            lane.active, lane.waiting = job, None
        try:
            self._advance(lane, job, monotonic())
        except Exception as error:
            lane.stats.refused += 1
            self._close(lane)
            refusal = self._loop.refusal(job.frame, error)
            if job.answer:
                job.answer(refusal)
            if not lane.stats.frames and not lane.waiting:
                self._lanes.pop(job.frame.camera, None)
        self._turns += 1
        if lane.waiting and not lane.active:
            self._enqueue(lane)

    def expire(self, now: float) -> None:
        """Give up on crops that have not come, or have found no worker, by their deadline."""
        for lane in self._open.values():
            if (job := lane.active) and now > job.deadline:
                if job.described is None:
                    self._enqueue(lane)
                elif not job.described.cancel() and now > job.deadline + protocol.LONGEST_WAIT:
                    self._enqueue(lane)  # a worker that hangs must not silence its camera for good

    def measure_rates(self, seconds: float) -> None:
        for lane in self._lanes.values():
            lane.stats.fps, lane.counted = (lane.stats.frames - lane.counted) / seconds, lane.stats.frames

    def cameras(self, now: float) -> list[protocol.CameraStats]:
        return [lane.stats_at(now) for lane in self._lanes.values()]

    def cameras_by_size(self) -> dict[tuple[int, int], str]:
        return {lane.size: camera for camera, lane in self._lanes.items() if lane.size}

    def _advance(self, lane: Lane, job: Job, now: float) -> None:
        if job.described:
            self._collect(lane, job, job.described)
            return
        if job.answer:
            job.timing.queue += now - job.since
        job.since = now
        if job.plan is None:
            self._plan(lane, job)
        elif job.crops is None or now > job.deadline:
            self._finish(lane, job, None)
        elif self._pool:
            job.described = self._pool.submit(job.crops, job.plan.tone)
            job.described.add_done_callback(lambda _: self._loop.post(lambda: self._resume(lane, job)))
        else:
            self._finish(lane, job, self._engine.describer.describe(job.crops, job.plan.tone))

    def _plan(self, lane: Lane, job: Job) -> None:
        frame = job.frame
        lane.claim.check(frame, job.peer, job.arrived)  # again, as the frame before it may have taken the camera over
        if frame.embeddings is None and frame.size is None:
            raise InputError("a frame needs a picture or embeddings")
        overloaded = job.since - lane.due > _BEHIND and self._turns - lane.turn >= _QUEUE
        most = self._budget.allowance(job.since) if overloaded else None
        plan = job.plan = self._engine.plan(
            frame.camera, frame.size, frame.boxes, frame.track_ids, frame.timestamp, frame.run, frame.pictured, most
        )
        self._budget.spend(len(plan.wanted))
        now = monotonic()
        job.timing.fusion, job.since = now - job.since, now
        if frame.embeddings is not None and frame.boxes:  # even if none is wanted, so that a wrong length is refused
            embeddings = _unpack_embeddings(frame.embeddings, len(frame.boxes))
            self._finish(lane, job, from_embeddings(embeddings[plan.wanted]))
        elif plan.wanted and job.answer and now < job.deadline:
            job.answer(protocol.Want(plan.regions.tolist(), self._engine.describer.size, id=frame.id))
            job.answer = None
            self._open[frame.camera] = lane
            self._asked[frame.camera] = now, min(len(plan.wanted), _IN_FLIGHT // 4)
        else:
            self._finish(lane, job, None)

    def _resume(self, lane: Lane, job: Job) -> None:
        if lane.active is job:
            self._enqueue(lane)

    def _collect(self, lane: Lane, job: Job, described: Future[Any]) -> None:
        samples = None
        if described.done() and not described.cancelled():
            if error := described.exception():
                self._log.warn("crops could not be described", error)
            else:
                samples = described.result()
        self._finish(lane, job, samples)

    def _finish(self, lane: Lane, job: Job, samples: Any) -> None:
        engine, frame, timing, wanted = self._engine, job.frame, job.timing, job.plan.wanted
        described = monotonic()
        if samples is not None:
            timing.features = described - job.since
            engine.match(job.plan, samples)
            self._counters.crops += len(wanted)
            if self.on_crops and job.crops is not None:
                self.on_crops(frame, wanted, job.crops)
        if shed := job.plan.withheld + len(wanted) * (samples is None):
            lane.stats.shed_crops += shed
            self._counters.shed_crops += shed
        matched = monotonic()
        decisions = engine.decide(job.plan, keep_up=False)
        decided = monotonic()
        self._close(lane)
        if self.on_decisions:
            self.on_decisions(job.plan, frame.size, decisions)
        self._loop.publish()
        published = monotonic()
        timing.search, timing.publish = matched - described, published - decided
        timing.fusion += decided - matched
        if job.answer:
            job.answer(protocol.Decisions(frame.camera, frame.run, decisions, timing, id=frame.id))
            job.answer = None
        lane.stats.frames += 1
        lane.stats.boxes, lane.size = len(decisions), frame.size
        lane.claim.renew(frame, job.peer, job.arrived)
        self._counters.add(timing, published - job.arrived)
        if not (self._begun or self._fresh):  # else several answers leave together, which costs less
            _let_others_run()  # ZeroMQ's thread, which sends the answer, may share this core
        engine.keep_up(job.plan)
        self._loop.publish()
        if samples is not None and wanted:
            self._budget.note(len(wanted), monotonic() - (described if job.described else job.since))

    def _close(self, lane: Lane) -> None:
        lane.active = None
        self._open.pop(lane.stats.camera, None)
        self._asked.pop(lane.stats.camera, None)

    def _shed(self, lane: Lane, job: Job) -> None:
        lane.stats.shed_frames += 1
        self._counters.shed_frames += 1
        if job.answer:
            job.answer(protocol.Shed(id=job.frame.id))

    def _enqueue(self, lane: Lane) -> None:
        if not lane.queued:
            lane.queued, lane.due, lane.turn = True, monotonic(), self._turns
            (self._begun if lane.active else self._fresh).append(lane)

    def _new_lane(self, camera: str, now: float) -> Lane:
        if len(self._lanes) >= limits.CAMERAS:
            quietest = min(self._lanes.values(), key=lambda lane: lane.heard)
            if now - quietest.heard < _DISPLACE or quietest.active:
                raise InputError(f"the service already has {limits.CAMERAS} cameras, which is its limit")
            del self._lanes[quietest.stats.camera]
        lane = self._lanes[camera] = Lane(protocol.CameraStats(camera), Claim(self._log))
        return lane


def _unpack_embeddings(data: bytes, count: int) -> np.ndarray:
    if not data or len(data) % (4 * count):
        raise InputError(f"{len(data):,} bytes of embeddings are not {count} equal rows of float32")
    return crops.checked_embeddings(np.frombuffer(data, "<f4").reshape(count, -1), count)
