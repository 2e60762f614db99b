"""Scores the engine on the generated day of `streamreid.synthetic.day`, whole and with each main part switched off.

python -m benchmarks.hard_day
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from benchmarks.ablations import ABLATIONS
from streamreid import Engine
from streamreid.evaluation.idf1 import idf1
from streamreid.identity.history import History
from streamreid.identity.tuning import Tuning
from streamreid.synthetic.day import CAMERAS, FPS, PASS_FRAMES, Day, generate

SEEDS = (0, 1)


class Score(NamedTuple):
    final: float
    live: float
    identities: float
    """For each person."""
    mixed: int
    """Identities that hold two people, each for a whole pass or more."""


def play(frames: Day, engine: Engine) -> Score:
    history, truth, live = History(), defaultdict(list), defaultdict(list)
    for frame in range(max(frames)[0] + 1):
        for camera in range(CAMERAS):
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
    held = np.unique(pairs[boxes >= PASS_FRAMES, 0], return_counts=True)[1]
    identities = len(set(pairs[:, 0]) - {-1}) / len(set(pairs[:, 1]))
    return Score(scored(final), scored(live.values()), identities, int((held > 1).sum()))


def mean_score(days: list[Day], tuning: Tuning | None = None) -> Score:
    return Score(*np.mean([play(day, Engine(tuning=tuning)) for day in days], axis=0))


if __name__ == "__main__":
    days = [generate(seed) for seed in SEEDS]
    print("| | Final / live | Identities a person | Mixed |")
    for name, tuning in ({"Everything": None} | ABLATIONS).items():
        print("| {} | {:.1f} / {:.1f} | {:.2f} | {:.1f} |".format(name, *mean_score(days, tuning)), flush=True)
