"""Gives tracks to recordings that have none, from every frame of their videos."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2

from streamreid.cameras.tracking import Tracking
from streamreid.replay.frames import Frames
from streamreid.replay.recording import Recording


def tracked(recordings: Sequence[Recording], detector: Path | None, on_frame: Callable[[], object]) -> list[Recording]:
    """The same recordings, with rows. They run side by side, as a small detector gains little from a second core."""
    cores, stop = cv2.getNumThreads(), threading.Event()
    at_once = max(1, min(cores, len(recordings)))
    cv2.setNumThreads(cores // at_once)  # the detector goes by this too
    with ThreadPoolExecutor(at_once, "tracking") as pool:
        try:
            results = [pool.submit(_track, recording, detector, on_frame, stop) for recording in recordings]
            for result in as_completed(results):
                result.result()  # the first failure ends them all
        finally:
            stop.set()
            cv2.setNumThreads(cores)
    return [result.result() for result in results]


def _track(
    recording: Recording, detector: Path | None, on_frame: Callable[[], object], stop: threading.Event
) -> Recording:
    tracking, rows = Tracking(recording.fps, detector), {}
    with closing(Frames(recording.video, recording.size, len(recording.times))) as frames:
        for index, time in enumerate(recording.times):
            if stop.is_set() or (image := frames.image(index)) is None:
                break
            rows[index] = tracking.rows(image, time)  # even if empty, which says that the tracker looked
            on_frame()
    return replace(recording, rows=rows)
