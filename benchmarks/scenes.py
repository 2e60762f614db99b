"""Annotated scenes held in memory, altered copies of them, and an engine's run over one.

A scene is a folder with CAM.mp4, CAM.tracks.txt and CAM.truth.txt for each camera.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from streamreid import Engine
from streamreid.crops import fit
from streamreid.evaluation.idf1 import idf1, matching_boxes
from streamreid.identity.history import History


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

    def keep(self, rows: np.ndarray, **changes) -> "Camera":
        pictures = [self.pictures[row] for row in np.flatnonzero(rows)]
        return replace(self, **{"tracks": self.tracks[rows], "pictures": pictures} | changes)


@dataclass(frozen=True)
class Result:
    final: float
    live: float
    tracker: float
    doubles: int
    crops: int
    confidences: np.ndarray
    """Rows of a live decision's confidence, whether it was right, and whether it was a confirmed match."""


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
    return [_load_camera(video) for video in sorted(folder.glob("*.mp4"))]


def _load_camera(video: Path) -> Camera:
    tracks, capture = read_rows(video.with_suffix(".tracks.txt")), cv2.VideoCapture(str(video))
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


def run(scene: list[Camera], engine: Engine) -> Result:
    history, crops = History(), 0
    rows = [rows_by_frame(camera.tracks) for camera in scene]
    live = [np.zeros((len(camera.tracks), 4)) for camera in scene]
    moments = sorted((f / camera.fps, at, f) for at, camera in enumerate(scene) for f in range(1, camera.frames + 1))
    for time, at, frame in moments:
        camera, here = scene[at], rows[at][frame]
        plan = engine.plan(camera.name, camera.size, corners(camera.tracks[here]), camera.tracks[here, 1], time)
        if plan.wanted:
            pictures = [camera.light(camera.pictures[here[box]], frame / camera.frames) for box in plan.wanted]
            fitted = np.array([fit(picture, engine.describer.size) for picture in pictures])
            engine.match(plan, engine.describer.describe(fitted, plan.tone))
            crops += len(fitted)
        decisions = engine.decide(plan)
        history.record(camera.name, time, decisions)
        history.apply(engine.take_events())
        for row, each in zip(here, decisions, strict=True):
            live[at][row] = each.identity or -1, each.confidence, each.known, each.status == "confirmed"
    final = [np.zeros(len(camera.tracks)) for camera in scene]
    for at, camera in enumerate(scene):
        for frame, identities in enumerate(history.final(camera.name), 1):
            final[at][rows[at][frame]] = [identity or -1 for identity in identities]

    def labelled(ids: list[np.ndarray]) -> list[np.ndarray]:
        return [np.column_stack([c.tracks[:, 0], i, c.tracks[:, 2:]]) for c, i in zip(scene, ids, strict=True)]

    own = [camera.tracks[:, 1] * len(scene) + at for at, camera in enumerate(scene)]
    answers = [labelled(ids) for ids in (final, [each[:, 0] for each in live], own)]
    decided = [table[table[:, 1] >= 0, :2] for answer in answers[:2] for table in answer]
    doubles = sum(len(table) - len(np.unique(table, axis=0)) for table in decided)
    scores = [idf1([camera.truth for camera in scene], answer) for answer in answers]
    return Result(*scores, doubles, crops, _judged(scene, live, final, rows, moments))


def _judged(scene, live, final, rows, moments) -> np.ndarray:
    """A match is right if most of that identity's earlier boxes, on other tracks, were this person.

    "Someone new" is right if no earlier track showed the person. Each track counts once a second.
    """
    people = [people_of(camera) for camera in scene]
    shown, first_track, last_judged, judged = defaultdict(lambda: defaultdict(int)), {}, {}, []
    for time, at, frame in moments:
        for row in rows[at][frame]:
            person, track = people[at][row], (at, scene[at].tracks[row, 1])
            identity, confidence, known, confirmed = live[at][row]
            if person < 0 or identity < 0:
                continue
            first_track.setdefault(person, track)
            if time - last_judged.get(track, -1) >= 1:
                last_judged[track] = time
                seen = shown[identity]
                if not known:
                    judged.append((confidence, first_track[person] == track, False))
                elif seen:
                    judged.append((confidence, max(seen, key=seen.get) == person, confirmed))
            if final[at][row] == identity:
                shown[identity][person] += 1
    return np.array(judged, float).reshape(-1, 3)
