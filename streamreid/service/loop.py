"""The one thread that touches the engine and the sockets: it reads requests, takes turns and runs the timers."""

import math
import os
import socket
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from time import monotonic, process_time

import msgspec
import psutil
import zmq

from streamreid.alerts.settings import AlertSettings
from streamreid.describing import Pool
from streamreid.errors import InputError, StreamReidError
from streamreid.identity.engine import Engine
from streamreid.identity.tracking.following import TIMEOUT
from streamreid.service import protocol
from streamreid.service.alert_dispatcher import AlertDispatcher
from streamreid.service.camera_health import CameraHealth
from streamreid.service.frames import Frames
from streamreid.service.gallery_requests import GalleryRequests
from streamreid.service.link_status import LinkStatus
from streamreid.service.logs import QuietLog
from streamreid.service.metrics import Counters
from streamreid.service.saver import Exhausted, Saver
from streamreid.service.sockets import Answer, Sockets
from streamreid.service.thumbnails import Thumbnails
from streamreid.service.visit_requests import VisitRequests
from streamreid.service.visit_store import VisitStore
from streamreid.visits.drawn import DrawnPlaces

_SLICE = 0.001  # seconds of turns between looks at the socket
_TICK = 0.05  # seconds between checks of deadlines
# Seconds without any frame, after which the engine is told that time passes. While a camera is expected, it takes a
# track's whole timeout: a sender that pauses for less must get the same decisions as one that does not.
_IDLE = 2.0
_ALLOWED = {"camera": protocol.Tracking, "viewer": protocol.Reading, "admin": protocol.Request}


def _uptime() -> float:
    """Seconds on a clock that cannot be set and, where there is one, runs on while the machine sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) if hasattr(time, "CLOCK_BOOTTIME") else monotonic()


class Loop:
    def __init__(
        self,
        engine: Engine,
        sockets: Sockets,
        saver: Saver | None,
        visit_store: VisitStore,
        places: DrawnPlaces,
        thumbnails: Thumbnails,
        frame_pool: Pool | None,
        picture_pool: Pool,
        log: QuietLog,
        cameras: Iterable[str],
        alerts: AlertSettings,
    ) -> None:
        self._engine, self._sockets, self._saver, self._thumbnails, self._log = engine, sockets, saver, thumbnails, log
        self.counters = Counters()
        self.statuses: list[LinkStatus] = []
        self._frames = Frames(engine, frame_pool, self, self.counters, log)
        self._frames.on_crops = thumbnails.hold
        self._frames.on_decisions = visit_store.recorder.record
        self.alerts = AlertDispatcher(alerts, engine.people, visit_store, places, sockets)
        self._visit_store, self._visit_requests = visit_store, VisitRequests(visit_store, places, self)
        self._gallery_requests = GalleryRequests(
            engine, self._frames.lanes, picture_pool, self, saver, self._visit_requests, thumbnails
        )
        self._posted: deque[Callable[[], None]] = deque()
        self._woken, self._waker = socket.socketpair()
        self._waker.setblocking(False)
        self._stopping = False
        self._counted = 0
        self._started = self._beat = self._rated = self._accounted = self._last_frame = monotonic()
        self._health = CameraHealth(cameras, self._started)
        # People expire by the service's own clock, so that no camera's can erase them.
        engine.clock.ages_by_frames = False
        self._born = _uptime() - engine.clock.age

    def run(self) -> None:
        frames, sockets = self._frames, self._sockets
        watched = [(target, int(zmq.POLLIN)) for target in (sockets.requests, self._woken.fileno())]
        due, served = 0.0, 0.0
        while not self._stopping:
            wait = 0 if frames.due else 1 if frames.lanes.fresh else max(0, math.ceil((due - monotonic()) * 1000))  # ms
            ready = zmq.zmq_poll(watched, wait)
            self._engine.clock.age = _uptime() - self._born
            for source, _ in ready:
                if source is sockets.requests:
                    self._read(max(_SLICE, served))
                else:
                    self._woken.recv(4096)
                    self.run_posted()
            started = now = monotonic()
            while frames.due and now - started < _SLICE:
                frames.take_turn()
                now = monotonic()
            served = now - started
            self.alerts.publish()
            if now >= due:
                due = self._run_timers(now)

    def stop(self) -> None:
        self._stopping = True
        self.post(lambda: None)

    def close(self) -> None:
        self._woken.close()
        self._waker.close()

    def post(self, work: Callable[[], None]) -> None:
        self._posted.append(work)
        with suppress(OSError):  # a full socket wakes it anyway, and a closed one has nobody to wake
            self._waker.send(b"!")

    def run_posted(self) -> None:
        while self._posted:
            self._posted.popleft()()

    def publish(self) -> None:
        if self._saver:
            self._saver.reserve()
        if events := self._engine.take_events():
            self._sockets.publish(events)
            self._visit_store.recorder.apply(events)
            for event in events:
                self._thumbnails.apply(event)
            if self._saver and (merged := {e.previous: e.identity for e in events if e.kind == "merged"}):
                self._saver.commit_merges(merged)  # type: ignore[arg-type]

    def refusal(self, request: protocol.Message, error: Exception) -> protocol.Error:
        if isinstance(error, Exhausted):
            raise error
        if isinstance(error, StreamReidError):
            code = "invalid" if isinstance(error, InputError) else "failed"
            return self._refused(protocol.Error(code, str(error), id=request.id))  # type: ignore[arg-type]
        self.counters.refused += 1
        self._log.warn("internal error", f"while answering a {type(request).__name__} request", error)
        return protocol.Error(
            "failed", f"internal error ({type(error).__name__}): see the service's log", id=request.id
        )

    def handle(self, request: protocol.Message, peer: bytes, answer: Answer, role: protocol.Role = "admin") -> None:
        try:
            if isinstance(request, protocol.Error):
                answer(self._refused(request))
            elif isinstance(request, protocol.Hello):
                sockets, size = self._sockets, self._engine.describer.size
                answer(protocol.Welcome(sockets.epoch, sockets.events_address, size, role, id=request.id))
            elif not isinstance(request, _ALLOWED[role]):
                kind = request.__struct_config__.tag
                answer(self._refused(protocol.Error("denied", f"a {role} key may not send {kind}", id=request.id)))
            elif isinstance(request, protocol.Frame):
                self._frames.add_frame(request, peer, answer)
            elif isinstance(request, protocol.Crops):
                self._frames.add_crops(request, peer, answer)
            elif isinstance(request, protocol.End):
                self._frames.end(request.camera, peer)
                self._health.note(request.camera, "ended", None, monotonic())
                self.publish()
                answer(protocol.Done(id=request.id))
            elif isinstance(request, protocol.SetState):
                self._health.note(request.camera, request.state, request.cause, monotonic())
                answer(protocol.Done(id=request.id))
            elif isinstance(request, protocol.GetSnapshot):
                self.publish()
                sockets = self._sockets
                answer(protocol.Snapshot(sockets.epoch, sockets.seq, self._engine.live_tracks(), id=request.id))
            elif isinstance(request, protocol.GetStats):
                answer(self._stats(request.id))
            elif isinstance(request, protocol.Consulting | protocol.SetPlaces):
                self._visit_requests.handle(request, answer)
            else:
                self._gallery_requests.handle(request, answer)
        except Exception as error:
            answer(self.refusal(request, error))

    def _read(self, served: float) -> None:
        """Read for up to three times as long as the turns have just had: shedding must outrun any backlog.

        ZeroMQ hands over one message from each peer in turn. If a peer comes round again at once, then only a few are
        flooding and everyone else has been heard, so the flood gets little time.
        """
        started = monotonic()
        recent: deque[bytes] = deque(maxlen=3)
        while True:
            request, peer, answer, role = self._sockets.receive()
            self.handle(request, peer, answer, role)
            allowed = served / 4 if peer in recent else served * 3
            if monotonic() - started > allowed or not self._sockets.pending():
                return
            recent.append(peer)

    def _refused(self, error: protocol.Error) -> protocol.Error:
        self.counters.refused += 1
        self._log.warn("refused a request", error.message)
        return error

    def _run_timers(self, now: float) -> float:
        """Returns when it is next due."""
        self._frames.expire(now)
        self.alerts.keep_time()
        self._visit_store.sweep(now)
        self._sockets.greet()
        self._sockets.memory_guard.watch()
        if self.counters.frames != self._counted:
            self._counted, self._last_frame, self._accounted = self.counters.frames, now, now
        if now - self._beat >= protocol.HEARTBEAT:
            self._beat = now
            if now - self._last_frame >= max(_IDLE, TIMEOUT if self._frames.lanes.expected else 0.0):
                self._engine.idle(now - self._accounted)
                self._accounted = now
                self.publish()
            self._sockets.publish([])
        if now - self._rated >= _IDLE:
            self._frames.lanes.measure_rates(now - self._rated)
            self._rated = now
        return min(now + _TICK, self._saver.sweep(now) if self._saver else math.inf)

    def _stats(self, request_id: int) -> protocol.Stats:
        now, counters = monotonic(), self.counters
        p50, p99, longest = counters.latency()
        return protocol.Stats(
            id=request_id,
            epoch=self._sockets.epoch,
            pid=os.getpid(),
            uptime=now - self._started,
            cpu_seconds=process_time(),
            memory=psutil.Process().memory_info().rss,
            identities=len(self._engine.people),
            frames=counters.frames,
            crops=counters.crops,
            shed_frames=counters.shed_frames,
            shed_crops=counters.shed_crops,
            refused=counters.refused,
            skipped=dict(self._engine.skipped),
            stages=msgspec.structs.asdict(counters.stages),
            latency_p50=p50,
            latency_p99=p99,
            latency_max=longest,
            problem=self._gallery_requests.problem,
            cameras=self._health.cameras(self._frames.lanes.stats(now), now),
            links=[status.stats() for status in self.statuses],
        )
