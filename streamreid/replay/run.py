"""The replay loop. The order of its calls to the engine depends on the frames' times alone."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from streamreid.cameras.recording import Recording
from streamreid.cameras.stride import Stride
from streamreid.decisions import TrackId
from streamreid.describing import Pool, Regions, StoredVideo, ThreadPool
from streamreid.identity.engine import Engine
from streamreid.identity.history import History
from streamreid.tracks import Row, tracks_of
from streamreid.visits.recorder import VisitRecorder

FrameIdentities = dict[TrackId | None, int | None]
"""The identity of each track in one frame."""


@dataclass
class Outcome:
    """One camera's identities, frame by frame."""

    recording: Recording
    live: list[FrameIdentities] = field(default_factory=list)
    final: list[FrameIdentities] = field(default_factory=list)
    described: int = 0

    def rows(self, identities: list[FrameIdentities]) -> Iterator[tuple[int, Row, int | None]]:
        """Each input row with its frame's index and its identity, from `live` or from `final`."""
        for index in sorted(self.recording.rows):
            for row in self.recording.rows[index]:
                yield index, row, identities[index].get(row.track_id)


def run_replay(
    engine: Engine,
    recordings: Sequence[Recording],
    pool: Pool | None = None,
    on_frame: Callable[[], object] = lambda: None,
    recorder: VisitRecorder | None = None,
) -> list[Outcome]:
    """Decide every frame. The cameras start at the same moment, and frames of equal time go in the order given.

    Crops are described by `pool`, which the caller closes, or else on a thread for each camera.
    """

    history = History()
    outcomes = [Outcome(recording) for recording in recordings]
    with ExitStack() as stack:
        shared = pool or stack.enter_context(closing(ThreadPool(engine.describer, len(recordings))))
        cameras = [
            _frames(engine, history, recorder, outcome, shared, outcome.recording.pictures(anywhere=pool is not None))
            for outcome in outcomes
        ]
        waiting = sorted((next(camera), place) for place, camera in enumerate(cameras))
        while waiting:
            _, place = heapq.heappop(waiting)
            if (time := next(cameras[place], None)) is not None:
                heapq.heappush(waiting, (time, place))
            on_frame()
    for outcome in outcomes:
        pairs = zip(outcome.live, history.final(outcome.recording.camera), strict=True)
        outcome.final = [dict(zip(live, final, strict=True)) for live, final in pairs]
    return outcomes


def _frames(
    engine: Engine, history: History, recorder: VisitRecorder | None, outcome: Outcome, pool: Pool, video: StoredVideo
) -> Iterator[float]:
    """Starts on a frame's crops, yields its time, and decides it when resumed: other cameras run in between."""

    def pass_on_events() -> None:
        history.apply(events := engine.take_events())
        if recorder:
            recorder.apply(events)

    recording = outcome.recording
    stride = Stride(recording.fps)
    for index, time in enumerate(recording.times):
        if index in recording.rows:
            stride.note_rows(time)
        elif stride.skipped(time):
            yield time
            history.record(recording.camera, time, [])
            outcome.live.append({})
            continue
        boxes, track_ids = tracks_of(recording.rows.get(index, ()))
        plan = engine.plan(recording.camera, recording.size, boxes, track_ids, time)
        pending = pool.submit(Regions(video, index, plan.regions), plan.tone) if plan.wanted else None
        yield time
        if pending is not None and (samples := pending.result()) is not None:
            engine.match(plan, samples)
            outcome.described += len(plan.wanted)
        decisions = engine.decide(plan)
        history.record(recording.camera, time, decisions)
        if recorder:
            recorder.record(plan, recording.size, decisions)
        pass_on_events()
        outcome.live.append({decision.track_id: decision.identity for decision in decisions})
    engine.end_camera(recording.camera)
    pass_on_events()
