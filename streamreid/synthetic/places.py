"""The empty views of the two cameras, and the light in each."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from streamreid.synthetic.outfits import Colour, shaded

WIDTH, HEIGHT = 960, 540
_FLOOR = 300  # the row where wall and ground meet


class Location(NamedTuple):
    paint: Callable[[np.ndarray], None]
    cast: tuple[float, float, float]
    """The camera's gain in blue, green and red."""

    def backdrop(self) -> np.ndarray:
        image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        self.paint(image)
        return cv2.GaussianBlur(image, (0, 0), 0.8)

    def light(self) -> np.ndarray:
        """Each pixel's gain, out of 255: the cast, darker towards the corners."""
        down, across = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]  # type: ignore[misc]
        return (255 * (1 - 0.12 * across**2 - 0.05 * down**2)[..., None] * self.cast).astype(np.uint8)


def _block(image: np.ndarray, left: int, top: int, right: int, bottom: int, colour: Colour) -> None:
    cv2.rectangle(image, (left, top), (right, bottom), colour, cv2.FILLED)


def _ground(image: np.ndarray, colour: Colour, tile: int) -> None:
    image[_FLOOR:] = np.linspace(shaded(colour, 0.88), colour, HEIGHT - _FLOOR)[:, None]
    joint = shaded(colour, 0.82)
    for x in range(0, WIDTH + 1, tile):
        cv2.line(image, (x, _FLOOR), (2 * x - WIDTH // 2, HEIGHT), joint, 1, cv2.LINE_AA)
    for depth in (22, 50, 85, 128, 182):
        cv2.line(image, (0, _FLOOR + depth), (WIDTH, _FLOOR + depth), joint)


def _window(image: np.ndarray, left: int, top: int, right: int, bottom: int, glass: Colour) -> None:
    frame, middle = (84, 80, 78), (left + right) // 2
    _block(image, left - 5, top - 5, right + 5, bottom + 5, frame)
    image[top:bottom, left:right] = np.linspace(glass, shaded(glass, 0.8), bottom - top)[:, None]
    _block(image, middle - 2, top, middle + 2, bottom, frame)


def _plant(image: np.ndarray, x: int, size: int) -> None:
    random = np.random.default_rng(x)
    _block(image, x - 3, _FLOOR - 2 * size, x + 3, _FLOOR, (58, 76, 98))
    for across, up, light in random.uniform((-0.7, 1.1, 0.7), (0.7, 2.9, 1.2), (40, 3)).tolist():
        centre = round(x + across * size), round(_FLOOR - up * size)
        cv2.circle(image, centre, size // 3, shaded((84, 140, 88), light), cv2.FILLED, cv2.LINE_AA)
    _block(image, x - 22, _FLOOR - 24, x + 22, _FLOOR + 12, (108, 108, 112))


def _lobby(image: np.ndarray) -> None:
    image[:] = 232, 234, 234
    _block(image, 0, 0, WIDTH, 36, (208, 210, 210))
    for x in range(610, 900, 12):
        _block(image, x, 37, x + 11, _FLOOR, shaded((128, 166, 196), 0.9 + x % 36 / 240))
    _block(image, 0, _FLOOR - 10, WIDTH, _FLOOR, (150, 152, 154))
    for left in (70, 230):
        _window(image, left, 84, left + 130, 226, (255, 236, 208))
    _window(image, 440, 130, 550, _FLOOR - 5, (206, 202, 196))
    _ground(image, (206, 210, 212), 80)
    _block(image, 660, 250, 850, _FLOOR + 14, (238, 240, 240))
    _block(image, 652, 242, 858, 250, (74, 84, 100))
    _plant(image, 398, 36)


def _street(image: np.ndarray) -> None:
    image[:] = 150, 166, 204
    for row, y in enumerate(range(0, _FLOOR, 14)):
        for x in range(-18 * (row % 2), WIDTH, 36):
            _block(image, x, y, x + 34, y + 12, shaded((120, 140, 192), 0.92 + (x * 7 + y * 13) % 17 / 110))
    _block(image, 0, _FLOOR - 26, WIDTH, _FLOOR, (172, 176, 180))
    for left in (60, 250, 720):
        _window(image, left, 110, left + 150, 246, (200, 186, 170))
        for stripe, x in enumerate(range(left - 15, left + 165, 20)):
            _block(image, x, 78, x + 20, 118, (232, 236, 238) if stripe % 2 else (110, 122, 70))
    _window(image, 470, 124, 580, _FLOOR - 5, (150, 140, 130))
    _ground(image, (188, 190, 192), 60)
    _plant(image, 650, 56)


PLACES = {"lobby": Location(_lobby, (0.82, 0.93, 1.0)), "street": Location(_street, (1.0, 0.92, 0.82))}
