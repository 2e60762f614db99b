"""Draws identities on a frame."""

import colorsys
import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from streamreid.decisions import Decision

Colour = tuple[int, int, int]

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_GOLDEN_ANGLE = 0.381966  # of a turn; it keeps the hues of nearby numbers far apart
_UNDECIDED = (170, 170, 170)


def colour_of(identity: int | None) -> Colour:
    """A bright BGR colour, the same for one identity everywhere."""
    if identity is None:
        return _UNDECIDED
    red, green, blue = colorsys.hsv_to_rgb(identity * _GOLDEN_ANGLE % 1, 0.65, 1)
    return round(255 * blue), round(255 * green), round(255 * red)


def draw_tag(image: np.ndarray, text: str, corner: tuple[int, int], colour: Colour, scale: float = 0.5) -> None:
    """Dark text on a coloured patch whose lower left is `corner`, moved inside the image if need be."""
    thickness = max(1, round(1.5 * scale))
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, thickness)
    pad = max(2, round(6 * scale))
    left = max(0, min(corner[0], image.shape[1] - width - 2 * pad))
    bottom = max(corner[1], height + 2 * pad)
    cv2.rectangle(image, (left, bottom - height - 2 * pad), (left + width + 2 * pad, bottom), colour, cv2.FILLED)
    cv2.putText(image, text, (left + pad, bottom - pad), _FONT, scale, (0, 0, 0), thickness, cv2.LINE_AA)


def draw_identities(image: np.ndarray, boxes: Iterable[Sequence[float]], decisions: Iterable[Decision]) -> None:
    """Outline and label each box (x1, y1, x2, y2) on a BGR image, in place. What is not confirmed gets a `?`."""
    height, width = image.shape[:2]
    scale = max(0.45, height / 1100)
    tags = []
    for box, decision in zip(boxes, decisions, strict=True):
        if not all(map(math.isfinite, box)):
            continue
        left, top, right, bottom = np.clip(box, 0, [width - 1, height - 1] * 2).round().astype(int).tolist()
        if right > left and bottom > top:
            colour = colour_of(decision.identity)
            cv2.rectangle(image, (left, top), (right, bottom), colour, max(1, round(3.5 * scale)))
            who = "" if decision.identity is None else decision.name or str(decision.identity)
            tags.append((who + "?" * (decision.status != "confirmed"), (left, top), colour))
    for text, corner, colour in tags:  # last, so that no outline crosses a label
        draw_tag(image, text, corner, colour, scale)
