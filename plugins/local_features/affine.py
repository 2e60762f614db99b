"""Affine shape adaptation: stretch each circle until the gradients inside it favour no direction."""

import numpy as np
from numpy import float32

from streamreid.features.jit import kernel
from streamreid_plugins.local_features.scale_space import Ellipses, ScaleSpace

_SIDE = 19  # samples
_SPACING = 0.7  # sigmas between samples
_WINDOW = 2.0  # sigmas: the Gaussian under which gradients are summed
_SOFTNESS = 0.4  # sigmas; kept low, since the scale space's round blur pulls shapes towards circles
_ROUNDS = 16
_ISOTROPIC = 0.95  # the ratio of the moments' eigenvalues at which a shape has converged
_LONGEST = 6.0  # the ratio of the axes past which a region is an edge

_MOVING, _CONVERGED, _DROPPED = range(3)


def adapt(space: ScaleSpace, circles: Ellipses) -> Ellipses:
    """The regions that converge, each with its circle's centre and area."""
    shapes = circles.shapes.copy()
    states = np.full(len(shapes), _MOVING)
    for _ in range(_ROUNDS):
        moving = np.flatnonzero(states == _MOVING)
        if not len(moving):
            break
        patches = space.patches(Ellipses(circles.centres[moving], shapes[moving]), _SIDE, _SPACING, _SOFTNESS)
        _reshape(patches, moving, shapes, states)
    return Ellipses(circles.centres[states == _CONVERGED], shapes[states == _CONVERGED])


@kernel
def _reshape(patches: np.ndarray, moving: np.ndarray, shapes: np.ndarray, states: np.ndarray) -> None:
    """One round: multiply each shape by the inverse root of its patch's second moment matrix M."""
    window = np.exp(-(((np.arange(_SIDE - 2) - (_SIDE - 3) / 2) * _SPACING / _WINDOW) ** 2) / 2).astype(float32)
    for index, k in enumerate(moving):
        p = patches[index]
        xx = xy = yy = 1e-12
        for y in range(_SIDE - 2):
            for x in range(_SIDE - 2):
                # Scharr's filter, which smooths in the warped frame and treats all directions alike.
                falling, rising = p[y + 2, x + 2] - p[y, x], p[y, x + 2] - p[y + 2, x]
                dx = 3 * (falling + rising) + 10 * (p[y + 1, x + 2] - p[y + 1, x])
                dy = 3 * (falling - rising) + 10 * (p[y + 2, x + 1] - p[y, x + 1])
                weight = window[y] * window[x]
                xx, xy, yy = xx + weight * dx * dx, xy + weight * dx * dy, yy + weight * dy * dy
        spread = np.hypot(xx - yy, 2 * xy)
        if xx + yy - spread > _ISOTROPIC * (xx + yy + spread):
            states[k] = _CONVERGED
            continue
        # Of the roots of M's inverse, take the lower triangular one: it leaves verticals vertical, as people are.
        root = np.sqrt(xx * yy - xy * xy)
        a, c = np.sqrt(yy / root), -xy / np.sqrt(yy * root)
        shape = shapes[k]
        shape[0, 0], shape[1, 0], shape[1, 1] = shape[0, 0] * a, shape[1, 0] * a + shape[1, 1] * c, shape[1, 1] / a
        # For an axis ratio r, the sum of squares over the determinant is r + 1 / r. NaN fails the test as well.
        if not (shape**2).sum() / (shape[0, 0] * shape[1, 1]) < _LONGEST + 1 / _LONGEST:
            states[k] = _DROPPED
