"""People as cards of colour on a plain ground, for runs that test something other than telling people apart."""

from collections.abc import Sequence

import cv2
import numpy as np

WIDTH, HEIGHT = 48, 128  # of a card, in pixels
MARGIN = 16  # pixels around each card of a line-up
GROUND = 110  # grey level


def portrait(person: int) -> np.ndarray:
    """A person as a card of coloured patches. Figures resemble each other among hundreds, and cards far less."""
    patches = np.random.default_rng(person).integers(20, 236, (6, 2, 3), np.uint8)
    return cv2.resize(patches, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)


def place_cards(size: tuple[int, int], placed: Sequence[tuple[int, int, int]]) -> tuple[np.ndarray, np.ndarray]:
    """A BGR frame of `size` with a card for each (person, left, top), and their (n, 4) boxes."""
    frame = np.full((size[1], size[0], 3), GROUND, np.uint8)
    for person, left, top in placed:
        frame[top : top + HEIGHT, left : left + WIDTH] = portrait(person)
    return frame, np.array([(left, top, left + WIDTH, top + HEIGHT) for _, left, top in placed], float).reshape(-1, 4)


def line_up(people: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """A frame with these people's cards side by side, and their boxes."""
    lefts = line_up_lefts(len(people))
    return place_cards(line_up_size(len(people)), [(*pair, MARGIN) for pair in zip(people, lefts, strict=True)])


def line_up_size(count: int) -> tuple[int, int]:
    return (WIDTH + MARGIN) * count + MARGIN, HEIGHT + 2 * MARGIN


def line_up_lefts(count: int) -> range:
    return range(MARGIN, (WIDTH + MARGIN) * count, WIDTH + MARGIN)
