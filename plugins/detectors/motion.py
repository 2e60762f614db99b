"""Finds people in a fixed camera as upright shapes that differ from the background."""

import cv2
import numpy as np

_HEIGHT = 288  # pixels; larger frames are shrunk to this
_MEMORY = 60.0  # seconds; what stands still for a tenth of this joins the background
_LONGEST_STEP = 0.5  # seconds that one picture may count for
_SHORTEST = 0.07  # of the frame's height
_NARROWEST, _WIDEST = 0.2, 0.9  # width over height
_LEAST_FILLED = 0.25  # of a person's box
_LIGHT_CHANGED = 0.6  # of the frame differing at once
_GHOSTS = 0.15  # of the memory
_CHANGE, _LEAST_CHANGED = 15, 0.02  # grey levels from one frame to the next, and the share of a box
_SPECKS = np.ones((2, 2), np.uint8)
_GAPS = np.ones((7, 3), np.uint8)  # tall, to join a head or legs to a body that is the colour of the ground


class MotionDetector:
    def __init__(self, fps: float) -> None:
        # Against OpenCV's 16 and 0.5: less of a codec's noise is taken for motion, and less clothing for shadow.
        self._background = cv2.createBackgroundSubtractorMOG2(varThreshold=30)
        self._background.setShadowThreshold(0.7)
        self._period, self._time = 1 / fps, 0.0
        self._age = 0.0
        self._previous: np.ndarray | None = None

    def __call__(self, image: np.ndarray, timestamp: float) -> tuple[np.ndarray, np.ndarray]:
        seconds, self._time = self._period if self._previous is None else timestamp - self._time, timestamp
        # OpenCV's own rate starts so high that walkers fade into the ground. After a pause, whoever ended it is new.
        rate = min(0.5, min(seconds, max(self._period, _LONGEST_STEP)) / _MEMORY)
        scale = max(1.0, image.shape[0] / _HEIGHT)
        small = cv2.resize(image, (max(1, round(image.shape[1] / scale)), round(image.shape[0] / scale)))
        moving = (self._background.apply(small, learningRate=rate) == 255).astype(np.uint8)  # shadows are 127
        if cv2.countNonZero(moving) > _LIGHT_CHANGED * moving.size:
            self._background.apply(small, learningRate=1)
            moving[:], self._age = 0, 0.0
        moving = cv2.morphologyEx(cv2.morphologyEx(moving, cv2.MORPH_OPEN, _SPECKS), cv2.MORPH_CLOSE, _GAPS)
        left, top, width, height, area = cv2.connectedComponentsWithStats(moving)[2][1:].T
        upright = (_NARROWEST * height <= width) & (width <= _WIDEST * height)
        person = upright & (height >= _SHORTEST * small.shape[0]) & (area >= _LEAST_FILLED * width * height)
        boxes = np.stack([left, top, left + width, top + height], axis=1)[person]
        if self._age < _GHOSTS and self._previous is not None:
            # Whoever was in the first frame leaves a still ghost, until the ground behind them has been learned.
            change = cv2.absdiff(small, self._previous)
            boxes = boxes[np.array([_has_changed(change[y1:y2, x1:x2]) for x1, y1, x2, y2 in boxes], bool)]
        self._previous, self._age = small, self._age + rate
        return boxes * scale, np.ones(len(boxes))


def _has_changed(change: np.ndarray) -> bool:
    """From the differences of a box's BGR pixels. numpy is many times slower across channels."""
    still = cv2.inRange(change, np.zeros(3), np.full(3, _CHANGE, float))
    return still.size - cv2.countNonZero(still) > _LEAST_CHANGED * still.size
