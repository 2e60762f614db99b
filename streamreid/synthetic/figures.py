"""Draws a walking person."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from streamreid.synthetic.outfits import Colour, Outfit, outfit_of, shaded

ASPECT = 0.42  # a figure's width over its height, at full stride
STRIDE = 0.62  # heights covered in one gait cycle

Point = tuple[float, float]  # in heights: forward of the spine, and down from the top of the head

_SHIFT = 4  # bits of sub-pixel position
_FAR = 0.76  # the light on the limbs that are behind the body
_TORSO_ROWS = (0.165, 0.18, 0.21, 0.3, 0.42, 0.52)
_TORSO_HALF_WIDTHS = (0.035, 0.072, 0.09, 0.09, 0.078, 0.086)
_BANDS = {
    "stripes": ((0.23, 0.255), (0.29, 0.315), (0.35, 0.375), (0.41, 0.435), (0.47, 0.495)),
    "yoke": ((0.165, 0.27),),
    "band": ((0.3, 0.38),),
}


def draw_person(
    image: np.ndarray, box: Sequence[float], person: int, phase: float = 0.0, *, facing: int = 1, seed: int = 0
) -> None:
    """Paint a person to fill `box` (x1, y1, x2, y2) of a BGR image, in place.

    `phase` counts gait cycles, and `facing` is 1 for right or -1 for left.
    """
    outfit, pen, angle = outfit_of(person, seed), _Pen(image, box, facing), 2 * math.pi * phase
    _arm(pen, outfit, 0.05, angle, _FAR)
    _leg(pen, outfit, 0.022, angle + math.pi, _FAR)
    _leg(pen, outfit, -0.026, angle, 1.0)
    if outfit.legwear == "skirt":
        sway = 0.012 * math.sin(angle)
        pen.shape([(-0.08, 0.49), (0.08, 0.49), (0.122 + sway, 0.7), (0, 0.712), (-0.122 + sway, 0.7)], outfit.bottom)
    if outfit.bag:
        pen.limb((-0.115, 0.26), (-0.12, 0.385), 0.05, 0.056, outfit.bag)
    pen.limb((0.002, 0.11), (0, 0.18), 0.022, 0.024, shaded(outfit.skin, 0.85))
    _torso(pen, outfit)
    _head(pen, outfit)
    _arm(pen, outfit, -0.052, angle + math.pi, 0.9)


def person_picture(person: int, size: tuple[int, int] = (64, 128), phase: float = 0.0, *, seed: int = 0) -> np.ndarray:
    """A BGR crop of `size` (width, height), on grey."""
    picture = np.full((size[1], size[0], 3), 150, np.uint8)
    draw_person(picture, (0, 0, *size), person, phase, seed=seed)
    return picture


class _Pen:
    def __init__(self, image: np.ndarray, box: Sequence[float], facing: int) -> None:
        left, top, right, bottom = (float(side) * 2**_SHIFT for side in box)
        self._image, self._x, self._y = image, (left + right) / 2, top
        self._across, self._down = facing * (right - left) / ASPECT, bottom - top

    def shape(self, points: Sequence[Point], colour: Colour) -> None:
        """A convex polygon."""
        pixels = np.array([(self._x + x * self._across, self._y + y * self._down) for x, y in points], np.int32)
        cv2.fillConvexPoly(self._image, pixels, colour, cv2.LINE_AA, _SHIFT)

    def limb(self, start: Point, end: Point, start_radius: float, end_radius: float, colour: Colour) -> None:
        """Two discs and all that lies between them."""
        along = math.atan2(end[1] - start[1], end[0] - start[0])
        self.shape(
            [
                (x + radius * math.cos(turn), y + radius * math.sin(turn))
                for (x, y), radius, middle in ((end, end_radius, along), (start, start_radius, along + math.pi))
                for turn in (middle + step * math.pi / 5 for step in (-2.5, -1.5, -0.5, 0.5, 1.5, 2.5))
            ],
            colour,
        )


def _reach(start: Point, length: float, angle: float) -> Point:
    """`angle` is forward of straight down."""
    return start[0] + length * math.sin(angle), start[1] + length * math.cos(angle)


def _leg(pen: _Pen, outfit: Outfit, x: float, angle: float, light: float) -> None:
    swing = 0.05 + 0.3 * math.sin(angle)
    bend = 0.08 + 0.62 * max(0.0, math.cos(angle + 0.35)) ** 2  # the knee folds while the leg swings forward
    hip = x, 0.52
    knee = _reach(hip, 0.225, swing)
    ankle = _reach(knee, 0.225, swing - bend)
    cloth, skin = shaded(outfit.bottom, light), shaded(outfit.skin, light)
    pen.limb(knee, ankle, 0.034, 0.022, cloth if outfit.legwear == "trousers" else skin)
    pen.limb(hip, knee, 0.052 * outfit.build, 0.037, skin if outfit.legwear == "skirt" else cloth)
    heel = ankle[0] - 0.004, ankle[1] + 0.01
    pen.limb(heel, _reach(heel, 0.056, math.pi / 2 + 0.6 * (swing - bend)), 0.021, 0.014, shaded(outfit.shoes, light))


def _arm(pen: _Pen, outfit: Outfit, x: float, angle: float, light: float) -> None:
    swing = 0.36 * math.sin(angle) - 0.06
    shoulder = x * outfit.build, 0.215
    elbow = _reach(shoulder, 0.15, swing)
    wrist = _reach(elbow, 0.125, swing + 0.36)
    cloth, skin = shaded(outfit.top, light), shaded(outfit.skin, light)
    pen.limb(wrist, _reach(wrist, 0.03, swing + 0.45), 0.016, 0.018, skin)
    pen.limb(elbow, wrist, 0.025, 0.019, cloth if outfit.long_sleeves else skin)
    pen.limb(shoulder, elbow, 0.034, 0.026, cloth)


def _torso(pen: _Pen, outfit: Outfit) -> None:
    def panel(top: float, bottom: float, back: float, front: float, colour: Colour) -> None:
        """`back` and `front` run from -1 to 1 across the body."""
        rows = [top, *(y for y in _TORSO_ROWS if top < y < bottom), bottom]
        halves = (np.interp(rows, _TORSO_ROWS, _TORSO_HALF_WIDTHS) * outfit.build).tolist()
        outline = list(zip(halves, rows, strict=True))
        pen.shape([(front * x, y) for x, y in outline] + [(back * x, y) for x, y in reversed(outline)], colour)

    panel(0.165, 0.52, -1, 1, outfit.top)
    panel(0.165, 0.52, -1, -0.45, shaded(outfit.top, 0.8))
    for top, bottom in _BANDS.get(outfit.pattern, ()):
        panel(top, bottom, -1, 1, outfit.trim)
    if outfit.pattern == "jacket":
        panel(0.168, 0.515, 0.2, 0.68, outfit.trim)
    if outfit.bag:
        pen.limb((-0.03, 0.178), (0.0, 0.34), 0.009, 0.008, shaded(outfit.bag, 0.7))


def _head(pen: _Pen, outfit: Outfit) -> None:
    if outfit.long_hair:
        pen.limb((-0.012, 0.06), (-0.036, 0.17), 0.048, 0.036, outfit.hair)
    pen.limb((0, 0.056), (-0.002, 0.076), 0.054, 0.05, outfit.hair)
    pen.limb((0.016, 0.074), (0.02, 0.104), 0.041, 0.035, outfit.skin)
    pen.limb((-0.016, 0.05), (0.036, 0.034), 0.03, 0.018, outfit.hair)
    for eye in (0.018, 0.046):
        pen.limb((eye, 0.078), (eye, 0.08), 0.002, 0.002, shaded(outfit.skin, 0.3))
    if outfit.hat:
        pen.limb((-0.022, 0.033), (0.022, 0.03), 0.032, 0.029, outfit.hat)
        pen.limb((0, 0.053), (0.088, 0.055), 0.008, 0.005, shaded(outfit.hat, 0.8))
