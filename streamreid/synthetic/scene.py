"""A seeded, endless scene: people cross one of two cameras, leave, and come back."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from streamreid.synthetic.figures import ASPECT, STRIDE, draw_person
from streamreid.synthetic.outfits import outfit_of
from streamreid.synthetic.places import HEIGHT, PLACES, WIDTH

CAMERAS = tuple(PLACES)
ROUND = 13.0  # seconds, on average, from one pass of a person to their next

_DELAY = 2.0  # seconds by which a pass may start late
_CROSSING = (6.5, 9.0)  # seconds; with the delay it is less than a round, so nobody is in two places
_JITTER = 0.012  # of a person's height: the tracker's error in each side of a box
_NOISE = 2.5  # grey levels


class Shot(NamedTuple):
    """One frame of one camera, with its tracker's output and the truth."""

    camera: str
    timestamp: float
    image: np.ndarray
    boxes: np.ndarray
    """(n, 4): x1, y1, x2, y2."""
    track_ids: list[int]
    """Fresh for each pass, and never shared by the cameras."""
    people: list[int]
    """Who is really in each box, counted from 0."""


class _Figure(NamedTuple):
    box: tuple[float, float, float, float]
    track_id: int
    person: int
    phase: float
    facing: int


class Scene:
    """The same arguments give the same pixels. About 0.3 of `people` are in each camera at a time."""

    def __init__(self, people: int = 8, *, seed: int = 0, fps: float = 15.0) -> None:
        self.people, self.seed, self.fps = people, seed, fps
        self._views = {camera: (place.backdrop(), place.light()) for camera, place in PLACES.items()}
        # Twice a frame's height: each frame takes its sensor noise from another row on.
        noise = np.random.default_rng(seed).standard_normal((2 * HEIGHT, WIDTH, 3), np.float32)
        # Adding and subtracting bytes is three times as fast as adding signed ones.
        self._brighter, self._darker = ((sign * _NOISE * noise).round().clip(0).astype(np.uint8) for sign in (1, -1))

    def shots(self, seconds: float = math.inf) -> Iterator[Shot]:
        """Both cameras' frames, in order of time."""
        index = 0
        while index < seconds * self.fps:
            for camera in CAMERAS:
                yield self.shot(camera, index)
            index += 1

    def shot(self, camera: str, index: int) -> Shot:
        """Frame `index` of one camera, counted from 0."""
        timestamp, chance = index / self.fps, random.Random(f"{self.seed} {camera} {index}")
        backdrop, light = self._views[camera]
        image = backdrop.copy()
        walkers = sorted(self._walkers(camera, timestamp), key=lambda walker: walker.box[3])
        for walker in walkers:
            _shadow(image, walker.box)
        for walker in walkers:
            draw_person(image, walker.box, walker.person, walker.phase, facing=walker.facing, seed=self.seed)
        row = chance.randrange(HEIGHT)
        cv2.multiply(image, light, image, 1 / 255)
        cv2.add(image, self._brighter[row : row + HEIGHT], image)
        cv2.subtract(image, self._darker[row : row + HEIGHT], image)
        tracked = sorted((w for w in walkers if 0 <= w.box[0] + w.box[2] <= 2 * WIDTH), key=lambda w: w.track_id)
        boxes = [[side + chance.gauss(0, _JITTER * (w.box[3] - w.box[1])) for side in w.box] for w in tracked]
        inside = np.clip(np.reshape(boxes, (-1, 4)), 0, (WIDTH, HEIGHT) * 2)
        return Shot(camera, timestamp, image, inside, [w.track_id for w in tracked], [w.person for w in tracked])

    def _walkers(self, camera: str, timestamp: float) -> Iterator[_Figure]:
        latest = int(timestamp / ROUND * self.people)
        for number in range(max(0, latest - self.people + 1), latest + 1):
            chance = random.Random(f"{self.seed} pass {number}")
            start = number * ROUND / self.people + chance.uniform(0, _DELAY)
            progress = (timestamp - start) / chance.uniform(*_CROSSING)
            lap, person = divmod(number, self.people)
            stays = chance.random() < 0.2  # most people come back in the other camera, and some in the same
            if not 0 <= progress <= 1 or CAMERAS[(person + lap + stays) % 2] != camera:
                continue
            facing, entry, leaving = chance.choice((-1, 1)), chance.uniform(350, 510), chance.uniform(350, 510)
            feet = entry + (leaving - entry) * progress
            height = (0.5 * feet - 10) * outfit_of(person, self.seed).stature
            x = WIDTH / 2 + facing * (progress - 0.5) * (WIDTH + 120)
            phase = progress * WIDTH / (STRIDE * (entry + leaving) / 4) + chance.random()
            box = x - ASPECT * height / 2, feet - height, x + ASPECT * height / 2, feet
            yield _Figure(box, number + 1, person, phase, facing)


def _shadow(image: np.ndarray, box: tuple[float, float, float, float]) -> None:
    left, _, right, feet = map(round, box)
    depth = (right - left) // 9
    ground = image[feet - depth - 2 : feet + depth, max(0, left) : max(0, right)]
    if ground.size:
        shade = np.zeros_like(ground)
        centre = (left + right) // 2 - max(0, left), depth
        cv2.ellipse(shade, centre, ((right - left) // 2 - 3, depth - 2), 0, 0, 360, (36, 36, 36), cv2.FILLED)
        ground[:] = cv2.subtract(ground, cv2.blur(shade, (5, 5)))
