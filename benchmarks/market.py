"""A day outside a supermarket, as a scene: Market-1501's crops, shown at the times when they were taken.

The file names give each crop's person, camera, recording and frame. They do not give its place in the picture, so each
pass is put on a track of its own in a free lane, two crops a second.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import cv2
import numpy as np

from benchmarks.scenes import Camera

# The frames, at 25 a second, of each camera's recordings but its last. Camera 6 was off for 80,000 after its first.
_LENGTHS = {
    1: (72681, 74546, 74881, 74761, 74891),
    2: (163691, 164727),
    3: (161708, 161769),
    4: (72707, 72473, 74810, 74541, 74935),
    5: (161095, 161724),
    6: (87551 + 80000, 131268, 95817),
}
_FPS, _LANES = 2, 12
_NEW_PASS, _NEW_PERSON = 20, 3600  # seconds of absence; the second is the default `max_age`


@dataclass(frozen=True)
class Pass:
    person: int
    camera: int
    start: float
    pictures: list[np.ndarray]


def load(folder: Path) -> list[Pass]:
    """The passes of two crops or more."""
    crops = []
    for file in folder.glob("*.jpg"):
        person, camera, recording, frame = map(int, re.findall(r"-?\d+", file.name)[:4])
        if person > 0:
            crops.append((person, ([0, *accumulate(_LENGTHS[camera])][recording - 1] + frame) / 25, camera, file))
    passes, open_passes, people, before = [], {}, 0, (0, 0.0)
    for person, seconds, camera, file in sorted(crops):
        people += person != before[0] or seconds - before[1] > _NEW_PERSON
        before = person, seconds
        last, current = open_passes.get((people, camera), (-np.inf, None))
        if seconds - last > _NEW_PASS:
            passes.append(current := Pass(people, camera, seconds, []))
        current.pictures.append(cv2.imread(str(file)))
        open_passes[people, camera] = seconds, current
    return [each for each in passes if len(each.pictures) > 1]


def scene(passes: list[Pass]) -> list[Camera]:
    rows, pictures, free = defaultdict(list), defaultdict(list), defaultdict(lambda: np.zeros(_LANES))
    rng, begin = np.random.default_rng(0), min(each.start for each in passes)
    for track, each in enumerate(sorted(passes, key=lambda each: each.start)):
        first = round((each.start - begin) * _FPS) + 1
        lane = np.argmin(free[each.camera].clip(first) + rng.random(_LANES))
        free[each.camera][lane] = first + len(each.pictures) + 10 * _FPS
        pictures[each.camera] += each.pictures
        rows[each.camera] += [
            (first + step, track, 128 * lane + 16 + step % 4 * 8, 32, 64, 128, each.person)
            for step in range(len(each.pictures))
        ]
    tables = {camera: np.array(rows[camera], float) for camera in sorted(rows)}
    frames = int(max(table[:, 0].max() for table in tables.values()))
    return [
        Camera(f"cam{n}", _FPS, (128 * _LANES, 192), frames, table[:, :6], table[:, [0, 6, 2, 3, 4, 5]], pictures[n])
        for n, table in tables.items()
    ]


def _overlaid(passes: list[Pass]) -> list[Pass]:
    """The afternoon's people come during the morning too. Anyone who came in both comes only once."""
    noon = max(each.start for each in passes) / 2
    morning = [each for each in passes if each.start < noon]
    early = {each.person for each in morning}
    return morning + [replace(each, start=each.start - noon) for each in passes if each.person not in early]


VARIATIONS = {
    "As it was": lambda passes: passes,
    "Half the crowd": lambda passes: [each for each in passes if each.person % 2],
    "Twice the crowd": _overlaid,
    "From the second hour": lambda passes: [each for each in passes if each.start > 3600],
    "From the fourth hour": lambda passes: [each for each in passes if each.start > 3 * 3600],
}
