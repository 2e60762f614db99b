"""The built-in extractors: stripe statistics, with or without Fast-Hessian points pooled by body position."""

import numpy as np

from streamreid.features.hessian import LAPLACIAN, RESPONSE, X, Y, detect
from streamreid.features.jit import kernel, plain
from streamreid.features.stripes import LENGTH, foreground, stripe_statistics
from streamreid.features.surf_descriptor import describe_upright

_PARTS = 3  # head and shoulders, waist, legs
_PER_PART = 2 * 4 + 6
_THRESHOLD = 100.0
_OCTAVES, _LAYERS, _POINTS = np.array([1, 2, 12], np.int64)  # for plain integers, numba would compile `detect` again


class Appearance:
    size = (48, 128)

    def __init__(self, name: str, points: bool) -> None:
        self.name = name
        self.length = LENGTH + points * _PARTS * _PER_PART

    def describe(self, crops: np.ndarray) -> np.ndarray:
        return _describe(plain(crops), self.length)


def default() -> Appearance:
    return Appearance("default", points=True)


def colour() -> Appearance:
    """Uses neither Fast-Hessian nor SURF."""
    return Appearance("colour", points=False)


@kernel
def _describe(crops: np.ndarray, length: int) -> np.ndarray:
    """One kernel for all of it: a call into OpenCV or numpy costs more than the work on so small a picture."""
    vectors = np.empty((len(crops), length), np.float32)
    for index in range(len(crops)):
        crop = crops[index]
        half = _halved(crop)
        weights = foreground(half)
        vectors[index, :LENGTH] = stripe_statistics(half, weights)
        if length > LENGTH:
            table = _grey_integral(crop)
            points = detect(table, _THRESHOLD, _OCTAVES, _LAYERS, _POINTS)
            vectors[index, LENGTH:] = _pool(points, describe_upright(table, points), half, weights)
    return vectors


@kernel
def _halved(crop: np.ndarray) -> np.ndarray:
    """Each pixel is the rounded mean of four."""
    height, width = crop.shape[0] // 2, crop.shape[1] // 2
    half, line = np.empty((height, width, 3), np.uint8), crop.shape[1] * 3
    source, target, sums = crop.reshape(-1), half.reshape(-1), np.empty(line, np.uint16)
    for y in range(height):
        for i in range(line):
            sums[i] = source[np.uint64(2 * y * line + i)] + source[np.uint64((2 * y + 1) * line + i)]
        for x in range(width):
            for channel in range(3):
                at = np.uint64(6 * x + channel)
                target[np.uint64((y * width + x) * 3 + channel)] = (sums[at] + sums[at + np.uint64(3)] + 2) >> 2
    return half


@kernel
def _grey_integral(crop: np.ndarray) -> np.ndarray:
    """The integral image of a BGR crop's luma (BT.601, in 15 bits)."""
    height, width, _ = crop.shape
    source, grey = crop.reshape(-1), np.empty(height * width, np.int32)
    for i in range(height * width):
        grey[i] = np.int32(source[3 * i] * 3735 + source[3 * i + 1] * 19235 + source[3 * i + 2] * 9798 + 16384) >> 15
    table = np.zeros((height + 1, width + 1), np.int32)
    for y in range(height):
        total = 0
        for x in range(width):
            total += grey[np.uint64(y * width + x)]
            table[y + 1, x + 1] = table[y, x + 1] + total
    return table


@kernel
def _pool(points: np.ndarray, descriptors: np.ndarray, half: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each body part: the share and colour of its bright and of its dark blobs, and their mean SURF texture.

    The texture leaves out the signed sideways sums and adds up the upper and the lower cells, so that it is the same
    for a person who walks left and one who walks right. `half` and `weights` are at half the points' scale.
    """
    pooled = np.zeros((_PARTS, _PER_PART), np.float32)
    totals = np.ones((_PARTS, 1), np.float32)  # not zero, so that a part with one faint point says little
    for index in range(len(points)):
        x, y = int(points[index, X] / 2), int(points[index, Y] / 2)
        blue, green, red = half[y, x, 0] / 255, half[y, x, 1] / 255, half[y, x, 2] / 255
        strength = np.log1p(points[index, RESPONSE] / 100) * weights[y, x]
        place = min(max(y / len(half) * _PARTS - 0.5, 0.0), _PARTS - 1.0)
        start = 4 if points[index, LAPLACIAN] > 0 else 0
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
