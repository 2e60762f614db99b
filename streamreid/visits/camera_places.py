"""Where people's feet are among one camera's zones and lines."""

from collections.abc import Sequence
from math import hypot

import cv2
import numpy as np

from streamreid import limits
from streamreid.visits.places import Places, Point, Size, in_pixels, turn

_CLEAR = 0.05  # box heights from a line, within which feet are on neither side: boxes tremble


class CameraPlaces:
    def __init__(self, places: Places, camera: str, size: Size | None) -> None:
        self.size = size
        self.zones = {name: in_pixels(shape, size) for name, shape in places.zones.get(camera, {}).items()}
        self.lines = {name: in_pixels(shape, size) for name, shape in places.lines.get(camera, {}).items()}
        self._outlines = {name: np.array(shape, np.float32) for name, shape in self.zones.items()}

    def beyond_picture(self) -> list[str]:
        """The shapes that reach well outside the picture, as those drawn on a larger one do."""
        width, height = self.size or (limits.FRAME_SIDE,) * 2
        shapes = (*self.zones.items(), *self.lines.items())
        return [name for name, shape in shapes if any(x > 1.05 * width or y > 1.05 * height for x, y in shape)]

    def feet(self, box: Sequence[float]) -> Point:
        """The middle of a box's lower edge, kept just inside the picture so that a zone along its edge holds it."""
        x, y = (box[0] + box[2]) / 2, box[3]
        return (min(max(x, 0.5), self.size[0] - 1.5), min(y, self.size[1] - 1.5)) if self.size else (x, y)

    def zones_at(self, feet: Point) -> list[str]:
        return [name for name, outline in self._outlines.items() if cv2.pointPolygonTest(outline, feet, False) >= 0]

    def crossings(self, before: dict[str, Point], feet: Point, height: float) -> list[tuple[str, bool]]:
        """The lines that a track has just crossed, and whether inwards.

        `before` is where it last stood clear of each line, and is brought up to date. Seen from a line's first point
        towards its second, inwards is from the left to the right.
        """
        crossed = []
        for name, (a, b) in self.lines.items():
            side = turn(a, b, feet)
            if abs(side) > _CLEAR * height * hypot(b[0] - a[0], b[1] - a[1]):
                was, before[name] = before.get(name), feet
                if was and side * turn(a, b, was) < 0 and turn(was, feet, a) * turn(was, feet, b) <= 0:
                    crossed.append((name, side > 0))
        return crossed
