"""A day that is hard in the ways in which real ones are, as a tracker's own embeddings and with no pictures.

Some people dress plainly, and so resemble each other. Pose moves an embedding further than being someone else does, and
each camera moves it again. Parties pass several cameras within a minute or so. The tracker loses people, finds them
again half hidden, and swaps those who cross.
"""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

CAMERAS, PEOPLE = 3, 300
FPS, PASS_FRAMES = 4, 8  # frames a second, and frames in which a person passes a camera

_LENGTH, _POSES, _PARTY = 128, 6, 6
_SECONDS_EACH = 5  # of the day, for each person, unless its length is given
_SWAPPED = 0.15  # of the parties' passes
_LIGHT = 0.9  # the length by which a pass's light moves a look, which has the length 1


class Recipe(NamedTuple):
    """What makes a day hard."""

    plain: float = 0.25
    """The share who dress plainly, in a mix of `styles`."""
    styles: int = 2
    own: float = 0.6
    """How much of a plain dresser's look is their own, where others have 1."""
    lost: float = 0.4
    """The share of passes in which the tracker loses its person."""
    visible: float = 0.55
    """How much of their look is left when it finds them again."""


USUAL = Recipe()


class Sighting(NamedTuple):
    track: int
    person: int
    left: float
    top: float
    embedding: np.ndarray


Day = dict[tuple[int, int], list[Sighting]]
"""By frame and camera."""


def generate(seed: int = 0, people: int = PEOPLE, seconds: int | None = None, recipe: Recipe = USUAL) -> Day:
    """`people` come in parties of six."""
    rng, tracks, seconds = np.random.default_rng(seed), count(), seconds or _SECONDS_EACH * people
    frames: Day = defaultdict(list)

    def noise(*shape: int) -> np.ndarray:
        return rng.standard_normal((*shape, _LENGTH)) / np.sqrt(_LENGTH)

    poses, casts, styles = 0.6 * noise(_POSES), 6 * noise() + 1.2 * noise(CAMERAS), noise(recipe.styles)
    plain = rng.standard_normal((people, recipe.styles)) @ styles / np.sqrt(recipe.styles) + recipe.own * noise(people)
    looks = np.where(rng.random((people, 1)) < recipe.plain, plain, noise(people))

    def walk(person: int, camera: int, start: int, top: float, ids: tuple[int, int], heading: int, seen: float) -> None:
        """Half way across, the track id may change, and only a share of the person may be `seen` from there on."""
        look = looks[person] + _LIGHT * noise()
        for step in range(PASS_FRAMES):
            later = step >= PASS_FRAMES // 2
            embedding = casts[camera] + (seen if later else 1) * look + rng.standard_normal(_POSES) @ poses + noise()
            left = 400 + heading * 40 * (step - (PASS_FRAMES - 1) / 2)
            frames[start + step, camera].append(Sighting(ids[later], person, left, top, embedding))

    for first in range(0, people, _PARTY):
        start = int(rng.integers(seconds * FPS))
        for camera in (rng.integers(CAMERAS) + np.arange(rng.integers(2, 6))) % CAMERAS:
            crossing = rng.random() < _SWAPPED
            for person in range(first, first + _PARTY, 2):
                one, other, top = next(tracks), next(tracks), 500.0 * person
                if crossing:
                    walk(person, camera, start, top, (one, other), 1, 1)
                    walk(person + 1, camera, start, top, (other, one), -1, 1)
                    continue
                for each, track in enumerate((one, other)):
                    ids, seen = (
                        ((track, next(tracks)), recipe.visible) if rng.random() < recipe.lost else ((track, track), 1)
                    )
                    walk(person + each, camera, start + int(rng.integers(8)), top + 500 * each, ids, 1, seen)
            start += 2 * PASS_FRAMES + int(rng.lognormal(np.log(15 * FPS), 0.4))
    return frames
