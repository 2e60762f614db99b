"""A generated day that is hard in the ways in which real ones are, sent as a tracker's own embeddings.

python -m benchmarks.hard_day

Some people dress plainly, and so resemble each other. Pose moves an embedding further than being someone else does, and
each camera moves it again. Parties pass several cameras within a minute or so. The tracker loses people, finds them
again half hidden, and swaps those who cross.
"""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

from benchmarks.ablations import ABLATIONS
from streamreid import Engine
from streamreid.evaluation.idf1 import idf1
from streamreid.identity.history import History
from streamreid.identity.tuning import Tuning

SEEDS = (0, 1)
_LENGTH, _POSES, _PLAIN_STYLES, _CAMERAS = 128, 6, 2, 3
_PEOPLE, _PARTY, _SECONDS = 300, 6, 1500
FPS, _FRAMES = 4, 8  # of one pass
_PLAIN, _LOST, _SWAPPED = 0.25, 0.4, 0.15  # shares of the people, of their passes, and of the parties' passes
# Lengths, where a person's own look has 1: what is a plain dresser's own, a pass's light, and a half-hidden look.
_OWN, _LIGHT, _HIDDEN = 0.6, 0.9, 0.55


class Box(NamedTuple):
    track: int
    person: int
    left: float
    top: float
    embedding: np.ndarray


class Score(NamedTuple):
    final: float
    live: float
    identities: float
    """For each person."""
    mixed: int
    """Identities that hold two people, each for a whole pass or more."""


def generate(seed: int = 0, people: int = _PEOPLE, seconds: int = _SECONDS) -> dict[tuple[int, int], list[Box]]:
    """By frame and camera."""
    rng, tracks, frames = np.random.default_rng(seed), count(), defaultdict(list)

    def noise(*shape: int) -> np.ndarray:
        return rng.standard_normal((*shape, _LENGTH)) / np.sqrt(_LENGTH)

    poses, casts, styles = 0.6 * noise(_POSES), 6 * noise() + 1.2 * noise(_CAMERAS), noise(_PLAIN_STYLES)
    plain = rng.standard_normal((people, _PLAIN_STYLES)) @ styles / np.sqrt(_PLAIN_STYLES) + _OWN * noise(people)
    looks = np.where(rng.random((people, 1)) < _PLAIN, plain, noise(people))

    def walk(person: int, camera: int, start: int, top: float, ids: tuple[int, int], heading: int, seen: float) -> None:
        """Half way across, the track id may change, and only a share of the person may be `seen` from there on."""
        look = looks[person] + _LIGHT * noise()
        for step in range(_FRAMES):
            later = step >= _FRAMES // 2
            embedding = casts[camera] + (seen if later else 1) * look + rng.standard_normal(_POSES) @ poses + noise()
            left = 400 + heading * 40 * (step - (_FRAMES - 1) / 2)
            frames[start + step, camera].append(Box(ids[later], person, left, top, embedding))

    for first in range(0, people, _PARTY):
        start = int(rng.integers(seconds * FPS))
        for camera in (rng.integers(_CAMERAS) + np.arange(rng.integers(2, 6))) % _CAMERAS:
            crossing = rng.random() < _SWAPPED
            for person in range(first, first + _PARTY, 2):
                one, other, top = next(tracks), next(tracks), 500.0 * person
                if crossing:
                    walk(person, camera, start, top, (one, other), 1, 1)
                    walk(person + 1, camera, start, top, (other, one), -1, 1)
                    continue
                for each, track in enumerate((one, other)):
                    ids, seen = ((track, next(tracks)), _HIDDEN) if rng.random() < _LOST else ((track, track), 1)
                    walk(person + each, camera, start + int(rng.integers(8)), top + 500 * each, ids, 1, seen)
            start += 2 * _FRAMES + int(rng.lognormal(np.log(15 * FPS), 0.4))
    return frames


def play(frames: dict[tuple[int, int], list[Box]], engine: Engine) -> Score:
    history, truth, live = History(), defaultdict(list), defaultdict(list)
    for frame in range(max(frames)[0] + 1):
        for camera in range(_CAMERAS):
            here, seconds = frames.get((frame, camera), []), frame / FPS
            boxes = [(box.left, box.top, box.left + 60, box.top + 150) for box in here]
            ids, embeddings = [box.track for box in here], [box.embedding for box in here]
            decisions = engine.update(str(camera), None, boxes, ids, seconds, embeddings=embeddings)
            history.record(str(camera), seconds, decisions)
            history.apply(engine.take_events())
            truth[camera] += [(frame, box.person, box.left, box.top, 60, 150) for box in here]
            live[camera] += [decision.identity or -1 for decision in decisions]
    for camera in truth:
        engine.end_camera(str(camera))
    history.apply(engine.take_events())
    final = [[number or -1 for frame in history.final(str(camera)) for number in frame] for camera in truth]
    tables = [np.array(rows) for rows in truth.values()]

    def scored(numbers) -> float:
        return idf1(tables, [np.c_[t[:, 0], each, t[:, 2:]] for t, each in zip(tables, numbers, strict=True)])

    pairs, boxes = np.unique(np.c_[np.concatenate(final), np.vstack(tables)[:, 1]], axis=0, return_counts=True)
    held = np.unique(pairs[boxes >= _FRAMES, 0], return_counts=True)[1]
    return Score(scored(final), scored(live.values()), len(set(pairs[:, 0]) - {-1}) / _PEOPLE, int((held > 1).sum()))


def mean_score(days: list, tuning: Tuning | None = None) -> Score:
    return Score(*np.mean([play(day, Engine(tuning=tuning)) for day in days], axis=0))


if __name__ == "__main__":
    days = [generate(seed) for seed in SEEDS]
    print("| | Final / live | Identities a person | Mixed |")
    for name, tuning in ({"Everything": None} | ABLATIONS).items():
        print("| {} | {:.1f} / {:.1f} | {:.2f} | {:.1f} |".format(name, *mean_score(days, tuning)), flush=True)
