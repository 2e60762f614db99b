"""Annotated scenes held in memory, altered copies of them, and an engine's run over one.

A scene is a folder with CAM.mp4, CAM.tracks.txt and CAM.truth.txt for each camera.
"""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.matches import Matches
from streamreid import Engine, Event
from streamreid.cameras.recording import Recording
from streamreid.crops import fit
from streamreid.describing import Regions
from streamreid.evaluation.idf1 import idf1, matching_boxes
from streamreid.features.describer import Describer
from streamreid.replay.run import run_replay
from streamreid.tracks import Row
from streamreid.visits.recorder import VisitRecorder


@dataclass(frozen=True)
class Camera:
    name: str
    fps: float
    size: tuple[int, int]
    frames: int
    tracks: np.ndarray
    """Rows of frame, id, left, top, width, height."""
    truth: np.ndarray
    pictures: list[np.ndarray]
    """The pixels of each row of `tracks`."""
    light: Callable[[np.ndarray, float], np.ndarray] = lambda picture, progress: picture

    def keep(self, rows: np.ndarray, **changes) -> Camera:
        pictures = [self.pictures[row] for row in np.flatnonzero(rows)]
        return replace(self, **{"tracks": self.tracks[rows], "pictures": pictures} | changes)


@dataclass(frozen=True)
class Result:
    final: float
    live: float
    tracker: float
    doubles: int
    identities: int
    people: int
    matches: Matches


def read_rows(path: Path) -> np.ndarray:
    return np.loadtxt(path, delimiter=",", usecols=range(6), ndmin=2)


def corners(rows: np.ndarray) -> np.ndarray:
    return np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]])


def rows_by_frame(rows: np.ndarray) -> dict[int, list[int]]:
    frames = defaultdict(list)
    for row, frame in enumerate(rows[:, 0].tolist()):
        frames[int(frame)].append(row)
    return frames


def load(folder: Path) -> list[Camera]:
    return [load_camera(video, read_rows(video.with_suffix(".tracks.txt"))) for video in sorted(folder.glob("*.mp4"))]


def load_camera(video: Path, tracks: np.ndarray) -> Camera:
    capture = cv2.VideoCapture(str(video))
    size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    regions, rows = (corners(tracks).clip(0, size * 2) + 0.5).astype(int), rows_by_frame(tracks)
    pictures, frames = {}, 0
    while (image := capture.read()[1]) is not None:
        frames += 1
        for row in rows[frames]:
            left, top, right, bottom = regions[row]
            pictures[row] = image[top:bottom, left:right].copy()
    truth, fps = read_rows(video.with_suffix(".truth.txt")), capture.get(cv2.CAP_PROP_FPS)
    return Camera(video.stem, fps, size, frames, tracks, truth, [pictures[row] for row in range(len(tracks))])


def people_of(camera: Camera) -> np.ndarray:
    """The true person of each tracker row; -1 where there is none, or more than one."""
    pairs = matching_boxes(camera.truth, camera.tracks)
    alone = pairs[np.bincount(pairs[:, 1])[pairs[:, 1]] == 1]
    people = np.full(len(camera.tracks), -1)
    people[alone[:, 1]] = camera.truth[alone[:, 0], 1]
    return people


class _Pictures:
    """A replay's pool, on pixels that are in memory already."""

    def __init__(self, scene: list[Camera], describer: Describer, witness: Witness) -> None:
        self._describer, self._witness = describer, witness
        self._cameras = {camera.name: (camera, rows_by_frame(camera.tracks)) for camera in scene}

    def submit(self, regions: Regions, tone: np.ndarray) -> Future:
        frame, plan, described = regions.frame, self._witness.planned, Future()
        camera, by_frame = self._cameras[plan.camera]
        rows = {camera.tracks[row, 1]: row for row in by_frame[frame + 1]}
        pictures = [camera.pictures[rows[plan.track_ids[box]]] for box in plan.wanted]
        crops = [fit(camera.light(picture, frame / camera.frames), self._describer.size) for picture in pictures]
        described.set_result(self._describer.describe(np.array(crops), tone))
        return described

    def close(self) -> None:
        pass


class Witness(Engine):
    """An engine that keeps its latest plan, and in order all that it has said."""

    def __init__(self, *arguments, **options) -> None:
        super().__init__(*arguments, **options)
        self.said = []

    def plan(self, *arguments):
        self.planned = super().plan(*arguments)
        return self.planned

    def decide(self, plan, keep_up=True):
        decisions = super().decide(plan, keep_up)
        self.said += [(plan.camera, plan.timestamp, decision) for decision in decisions]
        return decisions

    def take_events(self):
        events = super().take_events()
        self.said += [event for event in events if event.kind == "merged"]
        return events


def _recording(camera: Camera) -> Recording:
    boxes, ids = corners(camera.tracks).tolist(), camera.tracks[:, 1].astype(int).tolist()
    rows = {
        frame - 1: [Row(ids[row], tuple(boxes[row])) for row in here]
        for frame, here in rows_by_frame(camera.tracks).items()
    }
    times = [index / camera.fps for index in range(camera.frames)]
    return Recording(camera.name, "", camera.fps, camera.size, times, rows, [])


def run(scene: list[Camera], engine: Witness, recorder: VisitRecorder | None = None) -> Result:
    """Through the loop of `streamreid replay`."""
    outcomes = run_replay(
        engine,
        [_recording(camera) for camera in scene],
        _Pictures(scene, engine.describer, engine),
        recorder=recorder,
    )

    def labelled(frames_of) -> list[np.ndarray]:
        tables = [camera.tracks.copy() for camera in scene]
        for table, frames in zip(tables, map(frames_of, outcomes), strict=True):
            table[:, 1] = [frames[int(frame) - 1][track] or -1 for frame, track in table[:, :2].tolist()]
        return tables

    final, live = labelled(attrgetter("final")), labelled(attrgetter("live"))
    own = [camera.tracks * [1, len(scene), 1, 1, 1, 1] + [0, at, 0, 0, 0, 0] for at, camera in enumerate(scene)]
    decided = [table[table[:, 1] >= 0, :2] for table in final + live]
    truth = [camera.truth for camera in scene]
    return Result(
        *(idf1(truth, answer) for answer in (final, live, own)),
        sum(len(table) - len(np.unique(table, axis=0)) for table in decided),
        len(set(np.vstack(final)[:, 1]) - {-1}),
        len(set(np.vstack(truth)[:, 1])),
        _judged(scene, engine.said),
    )


def _judged(scene: list[Camera], said: list) -> Matches:
    people = {
        (camera.name, (frame - 1) / camera.fps, track): person
        for camera in scene
        for (frame, track), person in zip(camera.tracks[:, :2].tolist(), people_of(camera).tolist(), strict=True)
    }
    matches = Matches()
    for each in said:
        if isinstance(each, Event):
            matches.merge(each.previous, each.identity)
        elif (person := people[*each[:2], each[2].track_id]) >= 0:
            matches.add(each[0], person, each[2])
    return matches
