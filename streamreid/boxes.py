"""Tells boxes that are not x1, y1, x2, y2 in pixels from the odd faulty box that any tracker sends."""

import numpy as np

from streamreid import limits
from streamreid.errors import InputError

_FRACTION = 1.5  # the most that a fraction reaches, as a box may stick out of the frame
_LEAST_SIDE = 2  # pixels, under which a box gives no crop
# A camera is refused once its boxes that only make sense as x, y, width, height outweigh its sound frames by _DOUBT.
# Sound frames earn it at most _CREDIT, which is how long a tracker may coast on an inverted box.
_DOUBT, _CREDIT = 8, 100


def check_form(boxes: np.ndarray, size: tuple[int, int]) -> None:
    """Refuse float64 (n, 4) boxes that show by themselves that they are in another form. `size` is the frame's."""
    if all(x2 - x1 >= _LEAST_SIDE and y2 - y1 >= _LEAST_SIDE for x1, y1, x2, y2 in boxes.tolist()):
        return
    finite = boxes[np.isfinite(boxes).all(axis=1)]
    if (np.abs(finite) <= _FRACTION).all() and ((finite % 1).any(axis=1) & (finite[:, 2:] > 0).all(axis=1)).any():
        raise InputError(
            "the boxes look like fractions of the frame: give x1, y1, x2, y2 in pixels, "
            f"by multiplying x by {size[0]} and y by {size[1]}"
        )
    if len(sized := _sized(boxes, size)) >= max(2, len(boxes) / 2):
        raise _not_corners(sized[0])


class BoxForms:
    """Checks each frame, and follows each camera over its frames for what a frame with one person cannot show."""

    def __init__(self) -> None:
        self._doubts: dict[str, int] = {}

    def check(self, camera: str, boxes: np.ndarray, size: tuple[int, int] | None, faulty: bool) -> None:
        """`faulty` is whether any of the boxes gives no crop."""
        if size is None or not len(boxes) or (not faulty and self._doubts.get(camera) == -_CREDIT):
            return
        if faulty:
            check_form(boxes, size)
        sized = _sized(boxes, size) if faulty else boxes[:0]
        doubt = self._doubts.pop(camera, 0) + (len(sized) or -1)
        self._doubts[camera] = min(max(doubt, -_CREDIT), _DOUBT)
        if len(self._doubts) > limits.CAMERAS:
            del self._doubts[next(iter(self._doubts))]
        if doubt >= _DOUBT:
            raise _not_corners(sized[0])


def _sized(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The boxes that are inverted as corners, and upright people in the frame as x, y, width, height.

    There are none if another box makes sense only as corners.
    """
    boxes = boxes[np.isfinite(boxes).all(axis=1)]
    origins, sides = boxes[:, :2], boxes[:, 2:]
    sound = (sides > origins).all(axis=1)
    fits = (origins <= size - sides / 2).all(axis=1)  # whether x, y is the box's corner or its centre
    upright = (sides[:, 1] > sides[:, 0]) & (sides[:, 0] >= _LEAST_SIDE)
    return boxes[:0] if (sound & ~fits).any() else boxes[~sound & fits & upright]


def _not_corners(box: np.ndarray) -> InputError:
    shown = ", ".join(f"{value:.0f}" for value in box)
    return InputError(f"the boxes look like x, y, width, height, such as [{shown}]: give the corners x1, y1, x2, y2")
