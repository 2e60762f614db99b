"""A picture of drawn people, which shows whether a detector is fed and read as it should be."""

import cv2
import numpy as np

from streamreid.synthetic.figures import ASPECT, draw_person

_SURE = 0.3  # the least score that counts
_NEAR = 0.15  # of a person's height, at each side of the box


def drawn_people(width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """A BGR picture, and the corners of its three people."""
    picture = np.full((height, width, 3), (170, 165, 160), np.uint8)
    picture[height // 2 :] = (120, 128, 130)
    tall = 0.5 * min(width, height) * np.array([1.0, 0.8, 1.1])
    centres = np.array([[0.18, 0.55], [0.48, 0.45], [0.8, 0.6]]) * (width, height)
    halves = np.stack([ASPECT * tall, tall], axis=1) / 2
    boxes = np.hstack([centres - halves, centres + halves])
    for person, box in enumerate(boxes):
        draw_person(picture, box, person, 0.2)
    return cv2.GaussianBlur(picture, (0, 0), 0.8), boxes


def finds(boxes: np.ndarray, scores: np.ndarray, people: np.ndarray) -> bool:
    """Whether most of the people are found, and most of what is found is they."""
    boxes = boxes[(scores > _SURE) & (scores <= 1)]
    near = np.abs(boxes[:, None] - people).max(axis=2) < _NEAR * (people[:, 3] - people[:, 1])
    return bool(near.any(axis=0).sum() > max(len(people), len(boxes)) / 2)
