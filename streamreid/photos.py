"""Finds the people in a whole photo, so that one of them can be enrolled or searched for."""

from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec

import numpy as np

from streamreid import models, registry
from streamreid.crops import is_scene
from streamreid.errors import InputError

Box = tuple[int, int, int, int]
"""x1, y1, x2, y2, in whole pixels inside the picture."""

_SURE = 0.6  # the least score of a person, as for a new track
_LEAST_SIDE = 8  # pixels
# An upright picture may be a phone's photo if it is this many pixels wide, and this wide for its height.
_PHOTO_WIDTH, _PHOTO_ASPECT = 240, 0.55
_FILLED = 0.5  # of a picture's area; one in which a person takes this much is cropped to them already


class PeopleFinder:
    """Loads its detector, and downloads it if need be, when a picture first needs it."""

    def __init__(self, detector: str | None = None) -> None:
        if detector == models.MOTION:
            raise InputError("motion cannot find the people in a still picture: give another detector")
        self._detector = detector

    def people(self, image: np.ndarray) -> list[Box]:
        """The people in a BGR photo, from left to right."""
        boxes, scores = self._detect(image)
        clipped = boxes[scores >= _SURE].round().clip(0, image.shape[1::-1] * 2).astype(int).tolist()
        found = [(x1, y1, x2, y2) for x1, y1, x2, y2 in clipped if min(x2 - x1, y2 - y1) >= _LEAST_SIDE]
        return sorted((box for box in found if not is_scene(cropped(image, box))), key=lambda box: box[0] + box[2])

    def candidates(self, image: np.ndarray) -> list[Box]:
        """Whom a BGR picture may be of: all of it if it is cropped to one person, and else each person in it.

        An upright picture may be either. It is looked into only if that takes no download that was not asked for.
        """
        height, width = image.shape[:2]
        if is_scene(image):
            return self.people(image)
        may_be_photo = width >= max(_PHOTO_WIDTH, _PHOTO_ASPECT * height) and _default_is_at_hand()
        found = self.people(image) if self._detector or may_be_photo else []
        filled = any((x2 - x1) * (y2 - y1) >= _FILLED * width * height for x1, y1, x2, y2 in found)
        return found if found and not filled else [(0, 0, width, height)]

    @cached_property
    def _detect(self) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
        create = registry.load("detectors", "yolo")
        return create(models.detector_file(self._detector or models.DEFAULT_DETECTOR))


def cropped(image: np.ndarray, box: Box) -> np.ndarray:
    left, top, right, bottom = box
    return image[top:bottom, left:right]


def _default_is_at_hand() -> bool:
    return not models.MODELS[models.DEFAULT_DETECTOR].missing() and find_spec("onnxruntime") is not None
