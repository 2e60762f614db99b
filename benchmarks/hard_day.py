"""A generated day that is hard in each of the ways in which real ones are, sent as a tracker's own embeddings.

python -m benchmarks.hard_day

Half of the people dress much alike. Pose moves an embedding further than being someone else does, and each camera moves
it again. Visitors pass several cameras within a minute or so. The tracker loses people, finds them again half hidden,
and swaps those who cross.
"""

from collections import defaultdict
from itertools import count

import numpy as np

from benchmarks.ablations import ABLATIONS
from streamreid import Engine
from streamreid.evaluation.idf1 import idf1
from streamreid.identity.history import History

_LENGTH, _POSES, _CAMERAS = 64, 6, 3
_UNIFORMS, _UNLIKE, _HIDDEN, _LIGHT = 6, 0.6, 0.5, 0.6
_FPS, _FRAMES = 2, 8  # of one pass
_PEOPLE, _SECONDS = 300, 2400
_LOST, _SWAPPED = 0.25, 0.15  # shares of the passes, and of the people


def generate(seed: int = 0) -> dict[tuple[int, int], list[tuple]]:
    """By frame and camera: each box's track, person, left, top and embedding."""
    rng, tracks, frames = np.random.default_rng(seed), count(), defaultdict(list)

    def noise(*shape: int) -> np.ndarray:
        return rng.standard_normal((*shape, _LENGTH)) / np.sqrt(_LENGTH)

    poses, casts, uniforms, everyone = 0.6 * noise(_POSES), 1.2 * noise(_CAMERAS), noise(_UNIFORMS), 6 * noise()
    looks = [
        rng.standard_normal(_UNIFORMS) @ uniforms / np.sqrt(_UNIFORMS) + _UNLIKE * noise() if n % 2 else noise()
        for n in range(_PEOPLE)
    ]

    def walk(person: int, camera: int, start: int, top: float, ids: list[int | None], heading: int) -> None:
        light = _LIGHT * noise()
        for step, track in enumerate(ids):
            hidden = None in ids[:step]
            look = (_HIDDEN if hidden else 1) * (looks[person] + light) + rng.standard_normal(_POSES) @ poses
            if track is not None:
                left = 400 + heading * 60 * (step - (_FRAMES - 1) / 2)
                frames[start + step, camera].append(
                    (track, person, left, top, everyone + casts[camera] + look + noise())
                )

    person = 0
    while person < _PEOPLE - 1:
        start, pair = int(rng.integers(_SECONDS * _FPS)), rng.random() < _SWAPPED
        for camera in rng.integers(_CAMERAS) + np.arange(rng.integers(2, 6)):
            camera, top, one, other, half = (
                camera % _CAMERAS,
                rng.uniform(0, 2000),
                next(tracks),
                next(tracks),
                _FRAMES // 2,
            )
            if pair:
                walk(person, camera, start, top, [one] * half + [other] * half, 1)
                walk(person + 1, camera, start, top, [other] * half + [one] * half, -1)
            else:
                ids = [one] * half + [None] + [other] * half if rng.random() < _LOST else [one] * _FRAMES
                walk(person, camera, start, top, ids, 1)
            start += _FRAMES + int(rng.lognormal(np.log(15 * _FPS), 0.4))
        person += 1 + pair
    return frames


def play(frames: dict, engine: Engine) -> tuple[float, float, float]:
    """The final and the live IDF1, and the identities for each person."""
    history, truth, live = History(), defaultdict(list), defaultdict(list)
    for frame in range(max(frames)[0] + 20):
        for camera in range(_CAMERAS):
            here = frames.get((frame, camera), [])
            boxes, ids = [(x, y, x + 60, y + 150) for _, _, x, y, _ in here], [each[0] for each in here]
            decisions = engine.update(str(camera), None, boxes, ids, frame / _FPS, embeddings=[e[4] for e in here])
            history.record(str(camera), frame / _FPS, decisions)
            history.apply(engine.take_events())
            truth[camera] += [(frame, person, x, y, 60, 150) for _, person, x, y, _ in here]
            live[camera] += [decision.identity for decision in decisions]
    final = {camera: [number for frame in history.final(str(camera)) for number in frame] for camera in truth}
    tables = [np.array(rows) for rows in truth.values()]

    def scored(numbers: dict) -> float:
        found = [table.copy() for table in tables]
        for table, each in zip(found, numbers.values(), strict=True):
            table[:, 1] = [number or -1 for number in each]
        return idf1(tables, found)

    people = len(set(np.vstack(tables)[:, 1]))
    return scored(final), scored(live), len({n for each in final.values() for n in each} - {None}) / people


if __name__ == "__main__":
    day = generate()
    for name, tuning in ({"Everything": None} | ABLATIONS).items():
        print("| {} | {:.1f} / {:.1f} | {:.2f} |".format(name, *play(day, Engine(tuning=tuning))), flush=True)
