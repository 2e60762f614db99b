"""Gives tracks to recordings that have none, and a row in every frame, looked at or not."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2

from streamreid.cameras.frame_reader import FrameReader
from streamreid.cameras.recording import Recording
from streamreid.cameras.tracking import LOOK, Tracking, between
from streamreid.tracks import Row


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
    tracking, times = Tracking(recording.fps, detector), recording.times
    rows: dict[int, list[Row]] = {}
    with closing(FrameReader(recording.video, recording.size, len(times))) as frames:
        for index, time in enumerate(times):
            if stop.is_set() or (image := frames.image(index)) is None:
                break
            if (seen := tracking.rows(image, time)) is not None:
                rows[index] = seen  # even if empty, which says that the tracker looked
            on_frame()
    return replace(recording, rows=filled(rows, times))


def filled(seen: dict[int, list[Row]], times: Sequence[float]) -> dict[int, list[Row]]:
    """With rows for the frames between those that were seen. A track begins and ends half way between two of them."""
    rows = dict(seen)
    for first, last in pairwise(seen):
        for index in range(first + 1, last):
            share = (times[index] - times[first]) / (times[last] - times[first])
            near, far = (seen[first], seen[last]) if share <= 0.5 else (seen[last], seen[first])
            rows[index] = between(near, far, min(share, 1 - share))
    if seen:
        last = max(seen)
        rows |= {index: seen[last] for index in range(last + 1, len(times)) if times[index] - times[last] < LOOK}
    return dict(sorted(rows.items()))
