"""Takes each frame through the engine: plan, fetch the crops, describe them, decide.

`lanes` says whose turn it is, and `rationing` how many crops there is time for. The rules here:
- A newer frame replaces its camera's waiting one, which is shed.
- Crops that are not being described by the client's deadline are dropped; their frame is decided without them.
- Every request gets exactly one reply.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future
from time import monotonic
from typing import Any

import numpy as np

from streamreid.decisions import Decision
from streamreid.describing import Pool
from streamreid.errors import InputError
from streamreid.features.describer import from_embeddings
from streamreid.identity.engine import Engine
from streamreid.identity.tracking.sampling import Plan
from streamreid.service import protocol
from streamreid.service.lanes import Job, Lane, Lanes
from streamreid.service.logs import QuietLog
from streamreid.service.loop_handle import LoopHandle
from streamreid.service.metrics import Counters
from streamreid.service.payloads import unpack_crops, unpack_embeddings
from streamreid.service.rationing import CropRation
from streamreid.service.sockets import Answer

_let_others_run = getattr(os, "sched_yield", lambda: None)


class Frames:
    def __init__(self, engine: Engine, pool: Pool | None, loop: LoopHandle, counters: Counters, log: QuietLog) -> None:
        self._engine, self._pool, self._loop, self._counters, self._log = engine, pool, loop, counters, log
        self.on_crops: Callable[[protocol.Frame, list[int], np.ndarray], None] | None = None
        self.on_decisions: Callable[[Plan, tuple[int, int] | None, list[Decision]], None] | None = None
        self.lanes, self._ration = Lanes(log), CropRation()
        self._open: dict[str, Lane] = {}  # those whose frame waits for its crops or their description

    @property
    def due(self) -> bool:
        """Whether a camera can take a turn now."""
        return bool(self.lanes.begun or (self.lanes.fresh and self._ration.has_room(monotonic())))

    def add_frame(self, frame: protocol.Frame, peer: bytes, answer: Answer) -> None:
        now = monotonic()
        lane = self.lanes.by_camera.get(frame.camera) or self.lanes.add(frame.camera, now)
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
        self.lanes.enqueue(lane)

    def add_crops(self, message: protocol.Crops, peer: bytes, answer: Answer) -> None:
        lane = self._open.get(message.camera)
        job = lane.active if lane else None
        if not lane or not job or job.answer or (job.peer, job.frame.id) != (peer, message.id):
            answer(protocol.Shed(id=message.id))
            return
        self._ration.release(message.camera)
        self.lanes.enqueue(lane)  # if these crops are refused, its turn decides the frame without them
        pictures = unpack_crops(message.pixels, self._engine.describer.size)
        if len(pictures) != len(job.plan.wanted):
            raise InputError(f"{len(job.plan.wanted)} crops were wanted, but {len(pictures)} came")
        job.crops, job.answer, job.since = pictures, answer, monotonic()

    def end(self, camera: str, peer: bytes) -> None:
        if lane := self.lanes.by_camera.get(camera):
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
        lane = self.lanes.next_turn()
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
                self.lanes.by_camera.pop(job.frame.camera, None)
        if lane.waiting and not lane.active:
            self.lanes.enqueue(lane)

    def expire(self, now: float) -> None:
        """Give up on crops that have not come, or have found no worker, by their deadline."""
        for lane in self._open.values():
            if (job := lane.active) and now > job.deadline:
                if job.described is None:
                    self.lanes.enqueue(lane)
                elif not job.described.cancel() and now > job.deadline + protocol.LONGEST_WAIT:
                    self.lanes.enqueue(lane)  # a worker that hangs must not silence its camera for good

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
            self._ration.note_pooled(job.frame.camera, job.described, len(job.crops), now)
            job.described.add_done_callback(lambda _: self._loop.post(lambda: self._resume(lane, job)))
        else:
            self._finish(lane, job, self._engine.describer.describe(job.crops, job.plan.tone))

    def _plan(self, lane: Lane, job: Job) -> None:
        frame = job.frame
        lane.claim.check(frame, job.peer, job.arrived)  # again, as the frame before it may have taken the camera over
        if frame.embeddings is None and frame.size is None:
            raise InputError("a frame needs a picture or embeddings")
        most = self._ration.allowance(job.since, self.lanes.was_held_up(lane, job.since))
        plan = job.plan = self._engine.plan(
            frame.camera, frame.size, frame.boxes, frame.track_ids, frame.timestamp, frame.run, frame.pictured, most
        )
        if plan.wanted:
            self._ration.budget.spend(len(plan.wanted))
        now = monotonic()
        job.timing.fusion, job.since = now - job.since, now
        if frame.embeddings is not None and frame.boxes:  # even if none is wanted, so that a wrong length is refused
            embeddings = unpack_embeddings(frame.embeddings, len(frame.boxes))
            self._finish(lane, job, from_embeddings(embeddings[plan.wanted]))
        elif plan.wanted and job.answer and now < job.deadline:
            job.answer(protocol.Want(plan.regions.tolist(), self._engine.describer.size, id=frame.id))
            job.answer = None
            self._open[frame.camera] = lane
            self._ration.note_asked(frame.camera, len(plan.wanted), now)
        else:
            self._finish(lane, job, None)

    def _resume(self, lane: Lane, job: Job) -> None:
        if lane.active is job:
            self.lanes.enqueue(lane)

    def _collect(self, lane: Lane, job: Job, described: Future[Any]) -> None:
        samples = None
        if described.done() and not described.cancelled():
            if error := described.exception():
                self._log.warn("crops could not be described", error)
            else:
                samples = described.result()
                self._ration.note_described(len(samples), monotonic())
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
        if not (self.lanes.begun or self.lanes.fresh):  # else several answers leave together, which costs less
            _let_others_run()  # ZeroMQ's thread, which sends the answer, may share this core
        engine.keep_up(job.plan)
        self._loop.publish()
        if samples is not None and wanted:
            self._ration.budget.cost.note(len(wanted), monotonic() - (described if job.described else job.since))

    def _close(self, lane: Lane) -> None:
        lane.active = None
        self._open.pop(lane.stats.camera, None)
        self._ration.release(lane.stats.camera)

    def _shed(self, lane: Lane, job: Job) -> None:
        lane.stats.shed_frames += 1
        self._counters.shed_frames += 1
        if job.answer:
            job.answer(protocol.Shed(id=job.frame.id))
