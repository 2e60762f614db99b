"""The paper's four descriptors. Each sees only a region's normalised patch, so any of them serves any detector.

Patches stay upright, as people do. They are stacked into one tall image, so that OpenCV is called once for a crop.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy import float32

from streamreid.features import hessian, surf_descriptor
from streamreid.features.interest_points import integral
from streamreid.features.jit import kernel
from streamreid_plugins.local_features.log_polar import LogPolarGrid, unit_rows
from streamreid_plugins.local_features.scale_space import Ellipses, ScaleSpace

SIDE = 23  # of a patch: 21 samples, and a border for their gradients
GLOH_BASIS = Path(__file__).with_name("gloh_basis.npy")

_SOFTNESS = 0.6  # sigmas of blur in a patch
_CONTRAST = 45.0  # the standard deviation of a patch, in grey levels
_SIFT_CELL = 4.2  # samples; four cells and their fading rim just fill a patch
_SIFT_SPACING = 3 / _SIFT_CELL  # Lowe's cells are three sigmas wide
_CANNY = (60, 120)  # thresholds on Sobel's gradient of a normalised patch

_GLOH_GRID = LogPolarGrid(SIDE, sectors=8, directions=16, period=2 * np.pi)
_SHAPE_GRID = LogPolarGrid(SIDE, sectors=4, directions=4, period=np.pi)


class Descriptor(NamedTuple):
    of_patches: Callable[[np.ndarray], np.ndarray]
    """uint8 (n * SIDE, SIDE) to float32 (n, length), for n of at least 1."""
    length: int
    spacing: float = _SIFT_SPACING
    """Sigmas between a patch's samples."""

    def __call__(self, space: ScaleSpace, regions: Ellipses) -> np.ndarray:
        if not len(regions.centres):
            return np.empty((0, self.length), float32)
        patches = space.patches(regions, SIDE, self.spacing, _SOFTNESS)
        return self.of_patches(_normalised(patches.reshape(len(patches), -1)).reshape(-1, SIDE))


def sift(stack: np.ndarray) -> np.ndarray:
    """OpenCV's SIFT: 8 gradient directions in 4x4 cells."""
    points = [cv2.KeyPoint(SIDE // 2, y, _SIFT_CELL * 2 / 3, 0) for y in range(SIDE // 2, len(stack), SIDE)]
    # The patches are blurred already, so ask for the least pyramid that OpenCV will build.
    return unit_rows(cv2.SIFT.create(nOctaveLayers=1, sigma=0.3).compute(stack, points)[1])


def shape_context(stack: np.ndarray) -> np.ndarray:
    """Canny's edge points, weighted by their gradient: 4 directions in 9 log-polar cells."""
    dx, dy = _gradients(stack)
    edges = cv2.Canny(dx, dy, *_CANNY, L2gradient=True) > 0
    return _SHAPE_GRID.histograms(dx * edges, dy * edges)


def full_gloh(stack: np.ndarray) -> np.ndarray:
    """16 gradient directions in 17 log-polar cells, with peaks capped as in SIFT."""
    return unit_rows(np.minimum(_GLOH_GRID.histograms(*_gradients(stack)), float32(0.2)))


def gloh(stack: np.ndarray) -> np.ndarray:
    """The first 128 principal components of `full_gloh`."""
    basis = _gloh_basis()
    return (full_gloh(stack) - basis[0]) @ basis[1:].T


def surf(stack: np.ndarray) -> np.ndarray:
    """The product's own SURF kernel: sums of Haar wavelets in 4x4 cells."""
    points = np.zeros((len(stack) // SIDE, hessian.COLUMNS), float32)
    points[:, hessian.X] = SIDE // 2
    points[:, hessian.Y] = np.arange(SIDE // 2, len(stack), SIDE)
    points[:, hessian.SIZE] = 1 / surf_descriptor.SCALE_PER_SIZE
    return surf_descriptor.describe_upright(integral(stack), points)


DESCRIPTORS = {
    "sift": Descriptor(sift, 128),
    "shape-context": Descriptor(shape_context, 36),
    "gloh": Descriptor(gloh, 128),
    "surf": Descriptor(surf, surf_descriptor.LENGTH, spacing=1.0),
}


@cache
def _gloh_basis() -> np.ndarray:
    """The mean, then one row for each component. `gloh_basis.py` makes the file."""
    return np.load(GLOH_BASIS).astype(float32)


def _gradients(stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sobel's int16 gradients, and 0 in the rows where two patches meet."""
    dx, dy = cv2.spatialGradient(stack)
    for gradient in dx, dy:
        gradient[::SIDE] = gradient[SIDE - 1 :: SIDE] = 0
    return dx, dy


@kernel
def _normalised(patches: np.ndarray) -> np.ndarray:
    """Rows of float32 as uint8 of one mean and contrast."""
    out = np.empty(patches.shape, np.uint8)
    count = patches.shape[1]
    for k in range(len(patches)):
        total = squares = float32(0)
        for i in range(count):
            total += patches[k, i]
        mean = total / float32(count)
        for i in range(count):
            squares += (patches[k, i] - mean) * (patches[k, i] - mean)
        gain = float32(_CONTRAST / np.sqrt(squares / count + 0.01))
        for i in range(count):
            out[k, i] = np.int32(min(max((patches[k, i] - mean) * gain + float32(128), float32(0)), float32(255)))
    return out
