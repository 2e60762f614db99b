"""Learns where the floors of overlapping cameras meet, so that two boxes on one spot count as one person.

People who are matched in two cameras at once propose pairs of points. Those teach nothing unless most of them, from
several tracks, agree on one mapping of a plane, which wrong matches do not.
"""

from collections import defaultdict, deque
from typing import Any

import cv2
import numpy as np

from streamreid import limits
from streamreid.features.jit import kernel
from streamreid.identity.tuning import Tuning

_TOGETHER = 0.2  # seconds between two sights that show the same moment
_POINTS = 300  # that are kept for a pair of cameras
_FIRST_POINTS = 20  # and the new ones that call for another fit, or a quarter of all if that is more
_LEAST_PAIRS = 4  # of stays; a mapping can be bent to follow fewer
_AGREEING = 0.5  # the share of the points that it must fit
_TRIALS = 200
_PAIRS_OF_CAMERAS = 1024


class Floors:
    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self.maps = np.zeros((limits.CAMERAS + 1, limits.CAMERAS + 1, 3, 3), np.float32)
        """From the floor of one camera to that of another with a higher index; zeros where none is known."""
        self._points: dict[tuple[int, int], deque[tuple[float, ...]]] = defaultdict(lambda: deque(maxlen=_POINTS))
        self._fresh: dict[tuple[int, int], int] = defaultdict(int)
        self._due: dict[tuple[int, int], None] = {}

    def note(self, cameras: tuple[int, int], sights: tuple[Any, Any], stays: int) -> None:
        """Two cameras, the lower index first, may have one person in these sights. `stays` names the pair of stays."""
        one, other = sights
        if abs(one["time"] - other["time"]) > _TOGETHER or not one["height"] or not other["height"]:
            return
        if cameras not in self._points and len(self._points) >= _PAIRS_OF_CAMERAS:
            return
        points = self._points[cameras]
        feet = (value for sight in sights for value in (sight["x"], sight["y"] + sight["height"] / 2))
        points.append((*feet, other["height"], stays))
        self._fresh[cameras] += 1
        if self._fresh[cameras] >= max(_FIRST_POINTS, len(points) / 4):
            self._fresh[cameras], self._due[cameras] = 0, None

    def refit(self) -> None:
        """Fit one of the mappings that are due, if any is."""
        if not self._due:
            return
        cameras = self._due.popitem()[0]
        points = np.array(self._points[cameras])
        tolerance = self._tuning.footing * np.median(points[:, 4])
        mapping, fits = cv2.findHomography(points[:, :2], points[:, 2:4], cv2.RANSAC, tolerance, maxIters=_TRIALS)
        agreeing = points[:0] if mapping is None else points[fits[:, 0] > 0]
        sound = len(agreeing) >= _AGREEING * len(points) and len(set(agreeing[:, 5])) >= _LEAST_PAIRS
        self.maps[cameras] = mapping if sound else 0

    def forget(self, camera: int) -> None:
        for cameras in [cameras for cameras in self._points if camera in cameras]:
            del self._points[cameras], self._fresh[cameras]
            self._due.pop(cameras, None)
            self.maps[cameras] = 0


@kernel
def same_spot(mapping: np.ndarray, one: Any, other: Any, tuning: Any) -> float:
    """The log likelihood ratio that two cameras' sights are of one person, by where their feet are."""
    if not mapping[2, 2] or abs(one.time - other.time) > _TOGETHER or not one.height or not other.height:
        return 0.0
    x, y = one.x, one.y + one.height / 2
    depth = mapping[2, 0] * x + mapping[2, 1] * y + mapping[2, 2] + 1e-12
    across = (mapping[0, 0] * x + mapping[0, 1] * y + mapping[0, 2]) / depth - other.x
    down = (mapping[1, 0] * x + mapping[1, 1] * y + mapping[1, 2]) / depth - other.y - other.height / 2
    distance = (across**2 + 4 * down**2) / (other.height * tuning.footing) ** 2
    return np.log(tuning.off_spot + tuning.on_spot * np.exp(-distance / 2))
