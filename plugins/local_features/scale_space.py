"""A Gaussian scale space, and the regions that detectors find in it and descriptors sample from it."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy import float32, uint32

from streamreid.features.jit import kernel

LEVELS = 3  # in an octave
FIRST_SIGMA = 1.1  # pixels
SIGMAS = FIRST_SIGMA * 2 ** (np.arange(LEVELS + 2) / LEVELS)  # one more level at each end, to compare scales with

_CAMERA_SIGMA = 0.5  # the blur that a picture is taken to have already
_SMALLEST_SIDE = 12  # pixels, of an octave after the first


class Ellipses(NamedTuple):
    """Regions, strongest first. Region i is `centres[i] + shapes[i] @ u` for |u| <= 1, one sigma across each way."""

    centres: np.ndarray
    """float32 (n, 2): x, y."""
    shapes: np.ndarray
    """float32 (n, 2, 2)."""

    @classmethod
    def circles(cls, centres: np.ndarray, sigmas: np.ndarray) -> Ellipses:
        return cls(np.ascontiguousarray(centres, float32), (sigmas[:, None, None] * np.eye(2)).astype(float32))


def blur(image: np.ndarray, sigma: float, out: np.ndarray | None = None) -> np.ndarray:
    side = 2 * int(3 * sigma + 0.5) + 1
    return cv2.GaussianBlur(image, (side, side), sigma, dst=out, borderType=cv2.BORDER_REPLICATE)


class ScaleSpace:
    """A grey uint8 image at every blur."""

    def __init__(self, gray: np.ndarray) -> None:
        self.gray = gray

    @cached_property
    def octaves(self) -> list[np.ndarray]:
        """float32 (levels, height, width) each, blurred by SIGMAS. Pixel p of octave o is pixel p 2^o of the image."""
        octaves: list[np.ndarray] = []
        base = blur(self.gray.astype(float32), np.sqrt(FIRST_SIGMA**2 - _CAMERA_SIGMA**2))
        while not octaves or min(base.shape) >= _SMALLEST_SIDE:
            levels = np.empty((len(SIGMAS), *base.shape), float32)
            levels[0] = base
            for level, sigma in enumerate(np.sqrt(np.diff(SIGMAS**2)).tolist()):
                blur(levels[level], sigma, levels[level + 1])
            octaves.append(levels)
            base = levels[LEVELS, ::2, ::2]
        return octaves

    def patches(self, regions: Ellipses, side: int, spacing: float, softness: float) -> np.ndarray:
        """Each region warped to a circle: float32 (n, side, side). The image's edge pixels extend past it.

        Samples are `spacing` sigmas apart, from the level that is blurred by about `softness` sigmas.
        """
        shapes = regions.shapes
        sigmas = np.sqrt(np.abs(shapes[:, 0, 0] * shapes[:, 1, 1] - shapes[:, 0, 1] * shapes[:, 1, 0]))
        steps = np.rint(LEVELS * np.log2(np.maximum(sigmas * (softness / FIRST_SIGMA), 1))).astype(np.int64)
        homes = np.minimum(steps // LEVELS, len(self.octaves) - 1)
        levels = np.minimum(steps - LEVELS * homes, len(SIGMAS) - 1)
        patches = np.empty((len(shapes), side, side), float32)
        for octave, images in enumerate(self.octaves):
            _sample(images, octave, homes, levels, regions.centres, shapes, spacing, patches)
        return patches


@kernel
def _sample(
    images: np.ndarray,
    octave: int,
    homes: np.ndarray,
    levels: np.ndarray,
    centres: np.ndarray,
    shapes: np.ndarray,
    spacing: float,
    patches: np.ndarray,
) -> None:
    """Fill the patches whose home is this octave, by bilinear interpolation."""
    _, height, width = images.shape
    side = patches.shape[1]
    offsets = ((np.arange(side) - (side - 1) / 2) * spacing / 2**octave).astype(float32)
    us, vs = np.empty(side * side, float32), np.repeat(offsets, side)
    us.reshape(side, side)[:] = offsets
    # Places are worked out in a loop of their own, which vectorises; the look-ups do not.
    places, across, down = np.empty(side * side, uint32), np.empty_like(us), np.empty_like(us)
    right, below = uint32(min(width - 1, 1)), uint32(min(height - 1, 1) * width)
    last_x, last_y = float32(max(width - 1.01, 0)), float32(max(height - 1.01, 0))
    for k in np.flatnonzero(homes == octave):
        cx, cy = float32(centres[k, 0] / 2**octave), float32(centres[k, 1] / 2**octave)
        a, b, c, d = shapes[k, 0, 0], shapes[k, 0, 1], shapes[k, 1, 0], shapes[k, 1, 1]
        for i in range(len(us)):
            x = min(max(cx + a * us[i] + b * vs[i], float32(0)), last_x)
            y = min(max(cy + c * us[i] + d * vs[i], float32(0)), last_y)
            across[i], down[i] = x - np.floor(x), y - np.floor(y)
            places[i] = np.int32(y) * width + np.int32(x)
        image, patch = images[levels[k]].reshape(-1), patches[k].reshape(-1)
        for i in range(len(us)):
            at = places[i]
            upper = image[at] + across[i] * (image[at + right] - image[at])
            lower = image[at + below] + across[i] * (image[at + below + right] - image[at + below])
            patch[i] = upper + down[i] * (lower - upper)
