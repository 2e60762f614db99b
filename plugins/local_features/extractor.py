"""Any detector with any descriptor, as an extractor."""

import cv2
import numpy as np

from streamreid.errors import InputError
from streamreid_plugins.local_features.descriptors import DESCRIPTORS
from streamreid_plugins.local_features.detectors import DETECTORS
from streamreid_plugins.local_features.log_polar import unit_rows
from streamreid_plugins.local_features.scale_space import ScaleSpace

MAX_FEATURES = 48  # the strongest of a crop; the cost of matching bags grows with the square of this

_MAX_LENGTH = 512
_MAX_STRIPES = 6


class LocalFeatures:
    size = (64, 128)

    def __init__(self, detector: str, descriptor: str) -> None:
        self.name = f"local:{detector}+{descriptor}"
        self._detect, self._describe = DETECTORS[detector], DESCRIPTORS[descriptor]
        self._stripes = min(_MAX_LENGTH // self._describe.length, _MAX_STRIPES)
        self.length = self._stripes * self._describe.length

    def bag(self, crop: np.ndarray) -> np.ndarray:
        """float32 (features, values)."""
        return self._features(crop)[1]

    def describe(self, crops: np.ndarray) -> np.ndarray:
        """The sum of the features in each horizontal stripe, at unit length; zeros for a crop with no feature."""
        pooled = np.empty((len(crops), self.length), np.float32)
        for row, crop in enumerate(crops):
            heights, features = self._features(crop)
            # A feature is shared between its two nearest stripes, so that it does not jump as the person moves.
            places = np.clip(heights / len(crop) * self._stripes - 0.5, 0, self._stripes - 1)
            shares = np.maximum(1 - np.abs(places - np.arange(self._stripes, dtype=np.float32)[:, None]), 0)
            pooled[row] = (shares @ features).ravel()
        return unit_rows(pooled)

    def _features(self, crop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's y, and its descriptor."""
        space = ScaleSpace(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY))
        regions = self._detect(space, MAX_FEATURES)
        return regions.centres[:, 1], self._describe(space, regions)


def create(argument: str = "") -> LocalFeatures:
    """The extractor that `DETECTOR+DESCRIPTOR` names."""
    detector, _, descriptor = argument.lower().partition("+")
    if detector not in DETECTORS or descriptor not in DESCRIPTORS:
        raise InputError(
            f"{'local:' + argument!r} is not local:DETECTOR+DESCRIPTOR. "
            f"The detectors are {', '.join(DETECTORS)}; the descriptors are {', '.join(DESCRIPTORS)}"
        )
    return LocalFeatures(detector, descriptor)
