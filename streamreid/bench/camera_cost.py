"""What one camera costs before the service: the user's video goes through `feed`'s own steps, as fast as it will."""

import multiprocessing
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import psutil

from streamreid.bench.clients import connect
from streamreid.bench.clip import SECONDS
from streamreid.bench.load import CAMERA_PREFIX
from streamreid.bench.service import Target
from streamreid.cameras.frame_reader import FrameReader
from streamreid.cameras.recording import Recording
from streamreid.cameras.stride import Stride
from streamreid.cameras.tracking import Tracking
from streamreid.errors import StreamReidError
from streamreid.feed.frame import Frame
from streamreid.feed.results import Result
from streamreid.feed.sender import Sender
from streamreid.inputs.lazy_image import LazyImage
from streamreid.tracks import Row

STEPS = ("decoding", "detection", "sending")
_TIMEOUT = 30.0  # seconds; no decision is to go stale, as its crops would not be counted


class Detecting(NamedTuple):
    detector: Path | None
    """None finds people by their motion."""


class CameraCost(NamedTuple):
    seconds: np.ndarray
    """(frames, STEPS) of CPU time."""
    detections: int
    memory: int
    rows: dict[int, list[Row]]
    """What was sent, by frame."""


def measure_camera(target: Target, recording: Recording, detecting: Detecting | None) -> CameraCost:
    """In a process of its own and on one thread, as `run` has it on a full machine."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(theirs, target, recording, detecting), daemon=True)
    process.start()
    theirs.close()
    try:
        answer: CameraCost | StreamReidError = ours.recv()
    except (EOFError, OSError) as error:
        raise StreamReidError("the process that decodes the video died") from error
    finally:
        process.kill()
        process.join()
        ours.close()
    if isinstance(answer, StreamReidError):
        raise answer
    return answer


def _work(pipe: Connection, target: Target, recording: Recording, detecting: Detecting | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command ends this process
    cv2.setNumThreads(1)
    try:
        pipe.send(_play(target, recording, detecting))
    except StreamReidError as error:
        pipe.send(error)


def _play(target: Target, recording: Recording, detecting: Detecting | None) -> CameraCost:
    times = [seconds for seconds in recording.times if seconds < SECONDS]
    tracking = Tracking(recording.fps, detecting.detector) if detecting else None
    began, stride, clock, spent = time.time() - times[-1], Stride(recording.fps), _StepTimer(), []
    rows: dict[int, list[Row]] = {}

    def keep(result: Result) -> None:
        if result.frame:
            rows[result.frame.number] = list(result.rows)

    with (
        connect(target, _TIMEOUT) as client,
        closing(FrameReader(recording.video, recording.size, len(times))) as frames,
    ):
        sender = Sender(f"{CAMERA_PREFIX}0", client, [keep])
        for index, seconds in enumerate(times):
            with clock.step("decoding"):
                if (image := frames.image(index)) is None:
                    break
            timed = _TimedImage(image, clock) if isinstance(image, LazyImage) else image
            frame = Frame(index, began + seconds, timed, index + 1)
            with clock.step("detection"):
                seen = tracking.rows(frame.image, frame.timestamp) if tracking else recording.rows.get(index)
            with clock.step("sending"):
                if tracking:
                    sender.decide_tracked(frame, seen, tracking)
                elif seen:
                    stride.note_rows(seconds)
                    sender.decide(frame, seen, 0)
                elif not stride.skipped(seconds):
                    sender.empty(frame, [frame.timestamp], _TIMEOUT)
            spent.append(clock.take())
        sender.end()
        memory = psutil.Process().memory_info().rss
    return CameraCost(np.array(spent), tracking.detections if tracking else 0, memory, rows)


class _StepTimer:
    """Charges CPU time to the innermost step."""

    def __init__(self) -> None:
        self._spent = dict.fromkeys(STEPS, 0.0)
        self._open: list[str] = []
        self._since = 0.0

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        self._charge()
        self._open.append(name)
        try:
            yield
        finally:
            self._charge()
            self._open.pop()

    def take(self) -> list[float]:
        spent, self._spent = self._spent, dict.fromkeys(STEPS, 0.0)
        return list(spent.values())

    def _charge(self) -> None:
        since, self._since = self._since, time.process_time()
        if self._open:
            self._spent[self._open[-1]] += self._since - since


class _TimedImage(LazyImage):
    """Decoding happens inside whichever step first wants pixels."""

    def __init__(self, image: LazyImage, clock: _StepTimer) -> None:
        self.shape, self.nbytes, self._image, self._clock = image.shape, image.nbytes, image, clock

    def whole(self) -> np.ndarray:
        with self._clock.step("decoding"):
            return self._image.whole()

    def part(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        with self._clock.step("decoding"):
            return self._image.part(left, top, right, bottom)

    def brightness(self) -> np.ndarray:
        with self._clock.step("decoding"):
            return self._image.brightness()
