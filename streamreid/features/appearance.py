"""The built-in extractors: stripe statistics, with or without Fast-Hessian points pooled by body position."""

import cv2
import numpy as np

from streamreid.features import hessian, stripes
from streamreid.features.interest_points import surf
from streamreid.features.jit import kernel

_PARTS = 3  # head and shoulders, waist, legs
_PER_PART = 2 * 4 + 6
_POINTS = 12
_X, _Y, _RESPONSE, _LAPLACIAN = hessian.X, hessian.Y, hessian.RESPONSE, hessian.LAPLACIAN


class Appearance:
    size = (48, 128)

    def __init__(self, name: str, points: bool) -> None:
        self.name = name
        self.length = stripes.LENGTH + points * _PARTS * _PER_PART
        self._points = points

    def describe(self, crops: np.ndarray) -> np.ndarray:
        vectors = np.empty((len(crops), self.length), np.float32)
        for vector, crop in zip(vectors, crops, strict=True):
            half = cv2.resize(crop, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            weights = stripes.foreground(half)
            vector[: stripes.LENGTH] = stripes.stripe_statistics(half, weights)
            if self._points:
                found = surf(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), octaves=1, limit=_POINTS)
                vector[stripes.LENGTH :] = _pool(*found, half, weights)
        return vectors


def default() -> Appearance:
    return Appearance("default", points=True)


def colour() -> Appearance:
    """Uses neither Fast-Hessian nor SURF."""
    return Appearance("colour", points=False)


@kernel
def _pool(points: np.ndarray, descriptors: np.ndarray, half: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each body part: the share and colour of its bright and of its dark blobs, and their mean SURF texture.

    The texture leaves out the signed sideways sums and adds up the upper and the lower cells, so that it is the same
    for a person who walks left and one who walks right. `half` and `weights` are at half the points' scale.
    """
    pooled = np.zeros((_PARTS, _PER_PART), np.float32)
    totals = np.ones((_PARTS, 1), np.float32)  # not zero, so that a part with one faint point says little
    for index in range(len(points)):
        x, y = int(points[index, _X] / 2), int(points[index, _Y] / 2)
        blue, green, red = half[y, x, 0] / 255, half[y, x, 1] / 255, half[y, x, 2] / 255
        strength = np.log1p(points[index, _RESPONSE] / 100) * weights[y, x]
        place = min(max(y / len(half) * _PARTS - 0.5, 0.0), _PARTS - 1.0)
        start = 4 if points[index, _LAPLACIAN] > 0 else 0
        for part in range(_PARTS):
            weight = strength * max(0.0, 1 - abs(place - part))
            totals[part, 0] += weight
            pooled[part, start] += weight * 0.5
            pooled[part, start + 1] += weight * ((blue + green + red) / 3 - 0.5)
            pooled[part, start + 2] += weight * 2 * (red - green)
            pooled[part, start + 3] += weight * (red + green - 2 * blue)
            for cell in range(16):
                for value in range(3):
                    pooled[part, 8 + cell // 8 * 3 + value] += weight * 0.5 * descriptors[index, cell * 4 + 1 + value]
    return (pooled / totals).ravel()
