"""The site's cameras, and the places that they take in the engine's tables."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np

from streamreid import limits
from streamreid.errors import InputError
from streamreid.features.tone import Tone
from streamreid.identity.tracking.clock import CameraClock, SiteClock
from streamreid.identity.tracking.following import Follower
from streamreid.identity.tuning import Tuning
from streamreid.settings import Apart

PICTURES = 0
"""The index of the source of enrolled pictures, which is treated as one more camera."""
_ABANDONED = 60.0  # seconds of silence after which a camera's place may go to a new one


def view_of(camera: int, grey: bool) -> int:
    """A view is a camera in colour or in grey. Odd views are grey, and the first two stand for the whole site."""
    return 2 * camera + 2 + grey


def source_of(view: Any) -> Any:
    """The index of the camera behind a view, or behind each of an array of them."""
    return view // 2 - 1


@dataclass(slots=True, eq=False)
class Camera:
    name: str
    index: int
    clock: CameraClock
    follower: Follower
    tone: Tone = field(default_factory=Tone)


class Cameras(dict[str, Camera]):
    def __init__(self, clock: SiteClock, apart: tuple[Apart, ...], tuning: Tuning) -> None:
        self._clock, self._tuning = clock, tuning
        self._apart: dict[str, dict[str, float]] = defaultdict(dict)
        for group in apart:
            for one, other in permutations(set(group.cameras), 2):
                self._apart[one][other] = max(group.seconds, self._apart[one].get(other, 0.0))
        self.walks = np.full((limits.CAMERAS + 1,) * 2 if apart else (0, 0), -1.0)
        """By index: the least seconds between two cameras that are apart, and -1 for two that may overlap."""
        self.names: dict[int, str] = {}
        """By index."""

    def exclusive(self, one: str, other: str) -> bool:
        """Whether one person cannot be on a box of each at once."""
        return one == other or other in self._apart.get(one, ())

    def displaced(self) -> Camera | None:
        """The camera whose place a new one would take, if all are taken."""
        if len(self) < limits.CAMERAS:
            return None
        oldest = min(self.values(), key=lambda camera: camera.clock.now)
        if self._clock.now - oldest.clock.now < _ABANDONED:
            raise InputError(f"there are {limits.CAMERAS} cameras already, which is the limit")
        return oldest

    def add(self, name: str) -> Camera:
        displaced = self.displaced()
        index = self.pop(displaced.name).index if displaced else len(self) + 1
        self.names[index] = name
        if self._apart:
            self.walks[index] = self.walks[:, index] = -1.0
            for other, seconds in self._apart.get(name, {}).items():
                if other in self:
                    self.walks[index, self[other].index] = self.walks[self[other].index, index] = seconds
        self[name] = Camera(name, index, CameraClock(self._clock), Follower(name, self._tuning))
        return self[name]
