"""The paper's six interest point detectors. Each gives at most `limit` regions, strongest first."""

from collections.abc import Callable

import numpy as np
from numpy import float32

from streamreid.features import hessian
from streamreid.features.interest_points import integral
from streamreid.features.jit import kernel
from streamreid.features.surf_descriptor import SCALE_PER_SIZE
from streamreid_plugins.local_features.affine import adapt
from streamreid_plugins.local_features.scale_space import LEVELS, SIGMAS, Ellipses, ScaleSpace, blur

Detector = Callable[[ScaleSpace, int], Ellipses]

# Least responses. Each is that of a spot or corner about 8 grey levels from its ground.
_HARRIS_THRESHOLD = 4.0
_HESSIAN_THRESHOLD = 7.0
_FAST_HESSIAN_THRESHOLD = 100.0

_HARRIS_ALPHA = 0.04  # how much an edge counts against a corner
_HARRIS_LEVEL = 3  # the one scale of plain Harris: sigma 2.2


def harris(space: ScaleSpace, limit: int) -> Ellipses:
    """Corners at one scale."""
    levels = space.octaves[0]
    response = _cornerness(levels, _HARRIS_LEVEL)
    return _strongest([_peaks(response, _HARRIS_THRESHOLD, levels, _HARRIS_LEVEL, 1, False)], limit)


def harris_laplace(space: ScaleSpace, limit: int) -> Ellipses:
    """Corners, at the scales at which their Laplacian peaks."""
    return _laplace(space, _cornerness, _HARRIS_THRESHOLD, limit)


def hessian_laplace(space: ScaleSpace, limit: int) -> Ellipses:
    """Blobs, at the scales at which their Laplacian peaks."""
    return _laplace(space, _blobness, _HESSIAN_THRESHOLD, limit)


def harris_affine(space: ScaleSpace, limit: int) -> Ellipses:
    return adapt(space, harris_laplace(space, limit))


def hessian_affine(space: ScaleSpace, limit: int) -> Ellipses:
    return adapt(space, hessian_laplace(space, limit))


def fast_hessian(space: ScaleSpace, limit: int) -> Ellipses:
    """Blobs by box filters: the product's own detector, with the defaults of `surf`."""
    points = hessian.detect(integral(space.gray), _FAST_HESSIAN_THRESHOLD, 3, 2, limit)
    return Ellipses.circles(points[:, [hessian.X, hessian.Y]], points[:, hessian.SIZE] * SCALE_PER_SIZE)


DETECTORS: dict[str, Detector] = {
    "harris": harris,
    "harris-laplace": harris_laplace,
    "hessian-laplace": hessian_laplace,
    "harris-affine": harris_affine,
    "hessian-affine": hessian_affine,
    "fast-hessian": fast_hessian,
}


def _laplace(
    space: ScaleSpace, respond: Callable[[np.ndarray, int], np.ndarray], threshold: float, limit: int
) -> Ellipses:
    found = [
        _peaks(respond(levels, level), threshold, levels, level, 2**octave, True)
        for octave, levels in enumerate(space.octaves)
        for level in range(1, LEVELS + 1)
    ]
    return _strongest(found, limit)


def _strongest(found: list[np.ndarray], limit: int) -> Ellipses:
    points = np.concatenate(found)
    points = points[np.argsort(-points[:, 3], kind="stable")[:limit]]
    return Ellipses.circles(points[:, :2], points[:, 2])


def _cornerness(levels: np.ndarray, level: int) -> np.ndarray:
    """det M - alpha trace^2 M, for the second moments M under this level's Gaussian of the level below's gradients."""
    xx, xy, yy = (blur(product, SIGMAS[level]) for product in _gradient_products(levels[level - 1], SIGMAS[level - 1]))
    return xx * yy - xy * xy - _HARRIS_ALPHA * (xx + yy) ** 2


@kernel
def _gradient_products(image: np.ndarray, sigma: float) -> np.ndarray:
    """sigma^2 (Lx^2, Lx Ly, Ly^2), and 0 along the border."""
    height, width = image.shape
    products = np.zeros((3, height, width), float32)
    factor = float32(sigma / 2)
    for y in range(height - 2):
        for x in range(width - 2):
            dx = (image[y + 1, x + 2] - image[y + 1, x]) * factor
            dy = (image[y + 2, x + 1] - image[y, x + 1]) * factor
            products[0, y + 1, x + 1] = dx * dx
            products[1, y + 1, x + 1] = dx * dy
            products[2, y + 1, x + 1] = dy * dy
    return products


@kernel
def _blobness(levels: np.ndarray, level: int) -> np.ndarray:
    """sigma^4 (Lxx Lyy - Lxy^2), and 0 along the border."""
    image = levels[level]
    out = np.zeros_like(image)
    factor = float32(SIGMAS[level] ** 4)
    for y in range(image.shape[0] - 2):
        for x in range(image.shape[1] - 2):
            twice = float32(2) * image[y + 1, x + 1]
            xx = image[y + 1, x] + image[y + 1, x + 2] - twice
            yy = image[y, x + 1] + image[y + 2, x + 1] - twice
            xy = (image[y, x] + image[y + 2, x + 2] - image[y, x + 2] - image[y + 2, x]) * float32(0.25)
            out[y + 1, x + 1] = (xx * yy - xy * xy) * factor
    return out


@kernel
def _peaks(
    response: np.ndarray, threshold: float, levels: np.ndarray, level: int, pixel: int, select_scale: bool
) -> np.ndarray:
    """The 3x3 maxima of one level's response, as rows of x, y, sigma and response; `pixel` is the octave's step.

    With `select_scale`, only those at which the Laplacian is stronger than on the levels below and above.
    """
    height, width = response.shape
    found = np.empty((response.size // 4 + 1, 4), float32)
    count = 0
    for y in range(2, height - 2):
        for x in range(2, width - 2):
            value = response[y, x]
            if not (value > threshold) & (value > response[y, x - 1]) & (value >= response[y, x + 1]):
                continue
            if value <= max(response[y - 1, x - 1], response[y - 1, x], response[y - 1, x + 1]):
                continue
            if value < max(response[y + 1, x - 1], response[y + 1, x], response[y + 1, x + 1]):
                continue
            sigma = SIGMAS[level]
            if select_scale:
                below, here = _laplacian(levels, level - 1, y, x), _laplacian(levels, level, y, x)
                above = _laplacian(levels, level + 1, y, x)
                if here <= below or here < above:
                    continue
                sigma *= 2 ** (_summit(below, here, above) / LEVELS)
            found[count, 0] = (x + _summit(response[y, x - 1], value, response[y, x + 1])) * pixel
            found[count, 1] = (y + _summit(response[y - 1, x], value, response[y + 1, x])) * pixel
            found[count, 2] = sigma * pixel
            found[count, 3] = value
            count += 1
    return found[:count]


@kernel
def _laplacian(levels: np.ndarray, level: int, y: int, x: int) -> float:
    """sigma^2 |Lxx + Lyy|."""
    around = levels[level, y - 1, x] + levels[level, y + 1, x] + levels[level, y, x - 1] + levels[level, y, x + 1]
    return SIGMAS[level] ** 2 * abs(around - 4.0 * levels[level, y, x])


@kernel
def _summit(before: float, peak: float, after: float) -> float:
    """How far the top of the parabola through three samples lies from the middle one, which is the highest."""
    return (after - before) / (2.0 * ((peak - before) + (peak - after)))
