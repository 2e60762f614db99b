"""`surf`: checks its arguments, then runs the Fast-Hessian detector and the SURF descriptor."""

from numbers import Integral, Real

import cv2
import numpy as np

from streamreid import limits
from streamreid.errors import InputError
from streamreid.features import hessian, surf_descriptor

_ALL = 2**31 - 1


def surf(
    gray: np.ndarray,
    threshold: float = 100,
    octaves: int = 3,
    layers: int = 2,
    upright: bool = True,
    *,
    limit: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The blobs of a uint8 (height, width) image, strongest first, and their descriptors.

    Keypoints are float32 (n, 6): x, y, the filter's size in pixels, response, the sign of the Laplacian (+1 for a
    dark blob), and the angle in degrees from the x axis towards the y axis (0 if `upright`).
    Descriptors are float32 (n, 64), of unit length.

    `threshold` is the least response, on the scale of OpenCV's `hessianThreshold`. Each of the `octaves` doubles the
    size of the blobs, and is searched at `layers` sizes. `limit` keeps only so many of the strongest.
    """
    if not isinstance(threshold, (int, float, Real)) or not threshold >= 0:
        raise InputError(f"threshold must be a number of at least 0, not {threshold!r}")
    table = integral(gray)
    keypoints = hessian.detect(
        table,
        float(threshold),
        _count("octaves", octaves, 1),
        _count("layers", layers, 1),
        _ALL if limit is None else _count("limit", limit, 0),
    )
    if upright:
        return keypoints, surf_descriptor.describe_upright(table, keypoints)
    return keypoints, surf_descriptor.describe_oriented(table, keypoints)


def integral(gray: np.ndarray) -> np.ndarray:
    """int32 (height + 1, width + 1): the sum of the pixels above and left of each corner, modulo 2^32.

    The kernels take differences modulo 2^32 as well, so the wrap-around in a large image cancels.
    """
    if not isinstance(gray, np.ndarray):
        raise InputError(f"the image must be a numpy array, not {type(gray).__name__}")
    if gray.dtype != np.uint8 or gray.ndim < 2 or gray.shape[2:] not in ((), (1,)):
        raise InputError(f"the image must be grey uint8 (height, width), not {gray.dtype} {gray.shape}")
    if max(gray.shape) > limits.FRAME_SIDE:
        raise InputError(f"the image is {gray.shape}; the limit is {limits.FRAME_SIDE} pixels a side")
    if gray.size == 0:
        return np.zeros((1, 1), np.int32)
    return cv2.integral(gray, sdepth=cv2.CV_32S)


def _count(name: str, value: int, least: int) -> int:
    # `int` comes first because the abstract class takes a microsecond to answer.
    if not isinstance(value, (int, Integral)) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value) if value < _ALL else _ALL
