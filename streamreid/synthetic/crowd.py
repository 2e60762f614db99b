"""Generated footage with the turnover of real scenes. A settled track is nearly free, so turnover sets the cost."""

import math
import random
from collections import deque
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta, Struct

from streamreid import limits
from streamreid.decisions import TrackId
from streamreid.synthetic import cards
from streamreid.synthetic.figures import ASPECT, draw_person
from streamreid.synthetic.places import PLACES

STAY = 3.0, 10.0  # seconds for which a track lasts
_RETURNING = 0.5  # of the arrivals
_REMEMBERED = 50  # people who left a camera and may come back to it
_HEIGHT, _COVER = 0.2, 0.3  # the most of the frame's height that a person takes, and of its area that all do
_SPEED = 0.3, 0.8  # heights a second
_JITTER = 0.015  # heights by which a tracker's box is off
_POSES, _POSE_SECONDS = 3, 0.2
_ARRIVING = 1.0  # seconds over which the first people come in
_STRANGERS = 10**7  # person numbers that each camera has for itself, above the gallery's

Side = Annotated[int, Meta(ge=64, le=8192)]


class Crowd(Struct, frozen=True):
    """`people` walk in each camera, and whoever leaves gives way to another."""

    people: Annotated[int, Meta(ge=1, le=limits.BOXES_PER_FRAME)] = 10
    fps: Annotated[float, Meta(ge=0.1, le=1000)] = 25.0
    size: tuple[Side, Side] = (1920, 1080)
    known: int = 0
    """The people numbered below this are in the gallery."""
    stay: tuple[float, float] = STAY
    lined_up: bool = False
    """Whether they are cards that stand side by side, in a frame that `changing_line_up` sizes."""

    def camera(self, number: int) -> CrowdCamera:
        return CrowdCamera(self, number)


def changing_line_up(seed: int, size: int = 10, stay: int = 50, regulars: int = 200) -> CrowdCamera:
    """A line-up of `size` cards, each of which gives way after `stay` frames. `regulars` come back now and then."""
    return Crowd(size, 1.0, cards.line_up_size(size), regulars, (stay, stay), lined_up=True).camera(seed)


@dataclass(slots=True)
class _Walker:
    person: int
    track_id: int
    left: float
    top: int
    speed: float
    """Pixels a frame."""
    leaves: float
    """A frame's number."""
    age: int = 0
    poses: list[np.ndarray] = field(default_factory=list)


@cache
def _backdrop(place: int, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(list(PLACES.values())[place].backdrop(), size)


class CrowdCamera:
    """Drawing a person costs as much as the service spends on a frame, so each has a few poses, which are pasted.

    Nothing is wiped between frames: only what lies in a box is ever sent.
    """

    def __init__(self, crowd: Crowd, number: int) -> None:
        self._crowd, self._random = crowd, random.Random(number)
        self._backdrop = _backdrop(number % len(PLACES), crowd.size)
        if crowd.lined_up:
            self._frame, _ = cards.place_cards(crowd.size, [])
            self._height, self._width, error = cards.HEIGHT, cards.WIDTH, 0.0
        else:
            self._frame, (width, height) = self._backdrop.copy(), crowd.size
            tall = min(_HEIGHT * height, width / 2, math.sqrt(_COVER * width * height / crowd.people / ASPECT))
            self._height, self._width, error = max(12, round(tall)), max(5, round(tall * ASPECT)), _JITTER * tall
        jitter = np.random.default_rng(number).normal(0, error, (97, crowd.people, 4))
        self._offsets = jitter + np.array([0, 0, self._width, self._height])
        self._walkers: list[_Walker] = []
        self._gone: deque[int] = deque(maxlen=_REMEMBERED)
        self._first_stranger = (number + 1) * _STRANGERS
        self._frames = 0
        self.tracks = 0
        self.strangers = 0
        """People so far who were neither known nor had been here before."""

    @property
    def people(self) -> list[int]:
        """Who is in each box of the last frame."""
        return [walker.person for walker in self._walkers]

    def shoot(self) -> tuple[np.ndarray, np.ndarray, list[TrackId]]:
        """A frame, which the next call draws over; its boxes; and their track ids."""
        self._turn_over()
        frame, width, height = self._frame, self._width, self._height
        room, pose_frames = frame.shape[1] - width, max(1, round(_POSE_SECONDS * self._crowd.fps))
        corners, poses = [], 1 if self._crowd.lined_up else _POSES
        for walker in self._walkers:
            if not 0 <= walker.left + walker.speed <= room:
                walker.speed = -walker.speed
            walker.left = min(max(walker.left + walker.speed, 0), room)
            left, top, pose = int(walker.left), walker.top, walker.age // pose_frames % poses
            if pose == len(walker.poses):
                picture = self._backdrop[top : top + height, left : left + width].copy()
                draw_person(picture, (0, 0, width, height), walker.person, self._random.random())
                walker.poses.append(picture)
            frame[top : top + height, left : left + width] = walker.poses[pose]
            corners.append((left, top, left, top))
            walker.age += 1
        self._frames += 1
        boxes = np.array(corners) + self._offsets[self._frames % len(self._offsets), : len(corners)]
        return frame, boxes, [walker.track_id for walker in self._walkers]

    def _turn_over(self) -> None:
        crowd, walkers = self._crowd, self._walkers
        leaving = [walker.person for walker in walkers if walker.leaves <= self._frames]
        present = min(crowd.people, math.ceil(crowd.people * (self._frames + 1) / (_ARRIVING * crowd.fps)))
        if leaving:
            walkers[:] = [walker for walker in walkers if walker.leaves > self._frames]
        if len(walkers) < present:
            for _ in range(present - len(walkers)):
                walkers.append(self._arrival())
            walkers.sort(key=lambda walker: walker.top)  # whoever is lower in the picture is in front
        self._gone.extend(leaving)

    def _arrival(self) -> _Walker:
        crowd, chance = self._crowd, self._random
        stay = chance.uniform(*crowd.stay)
        if self.tracks < crowd.people:
            stay *= chance.random()  # part-way through, or the first people would all leave at about one time
        self.tracks += 1
        leaves = self._frames + stay * crowd.fps
        if crowd.lined_up:
            person, taken = self._who(), {walker.left for walker in self._walkers}
            free = next(left for left in cards.line_up_lefts(crowd.people) if left not in taken)
            return _Walker(person, self.tracks, free, cards.MARGIN, 0, leaves, poses=[cards.portrait(person)])
        speed = chance.choice((-1, 1)) * chance.uniform(*_SPEED) * self._height / crowd.fps
        left, top = chance.uniform(0, crowd.size[0] - self._width), chance.randint(0, crowd.size[1] - self._height)
        return _Walker(self._who(), self.tracks, left, top, speed, leaves)

    def _who(self) -> int:
        """Someone new, someone who left this camera, or someone of the gallery."""
        chance, known = self._random, self._crowd.known
        if chance.random() < _RETURNING and (known or self._gone):
            from_gallery = known and (not self._gone or chance.random() < 0.5)
            person = chance.randrange(known) if from_gallery else chance.choice(self._gone)
            if all(walker.person != person for walker in self._walkers):
                return person
        self.strangers += 1
        return self._first_stranger + self.strangers
