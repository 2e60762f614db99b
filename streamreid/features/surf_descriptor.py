"""The 64-value SURF descriptor (Bay, Ess, Tuytelaars and Van Gool, 2008).

A keypoint of scale s has 20x20 Haar wavelets, each 2s wide and s from the next, under a Gaussian of 3.3s. Each of 4x4
regions, row by row, gives the sums of dx, dy, |dx| and |dy|. Wavelets outside the image count as zero.
"""

import math

import numpy as np
from numpy import float32, int32, uint32, uint64

from streamreid.features.hessian import ANGLE, SIZE, X, Y
from streamreid.features.jit import kernel

LENGTH = 64
SCALE_PER_SIZE = 1.2 / 9  # the 9x9 filter stands for a Gaussian of 1.2 pixels

_SAMPLES = 20
_ROW = 24  # values in a row of the work arrays: 22 corners, padded to whole vectors
_GAUSSIAN = np.exp(-((np.arange(_ROW) - 9.5) ** 2) / (2 * 3.3**2)).astype(float32)
_SECTORS = 72  # of 5 degrees, for the orientation; its window spans a sixth of them


@kernel
def describe_upright(integral: np.ndarray, keypoints: np.ndarray) -> np.ndarray:
    """float32 (n, 64) for keypoints of scale 1 or more.

    Upright wavelets share their corners, so 22x22 look-ups give the means of 21x21 cells, and four cells a wavelet.
    """
    out = np.empty((len(keypoints), LENGTH), float32)
    corners = np.zeros(23 * _ROW, int32)
    cells, dx, dy = np.zeros(22 * _ROW, float32), np.zeros(22 * _ROW, float32), np.zeros(22 * _ROW, float32)
    sums = np.empty(4 * _ROW, float32)
    xs, per_width, across = _lay_out(keypoints, X, integral.shape[1] - 1)
    ys, per_height, down = _lay_out(keypoints, Y, integral.shape[0] - 1)
    for k in range(len(keypoints)):
        for i in range(22):
            y = ys[k, i]
            for j in range(22):
                corners[i * _ROW + j] = integral[y, xs[k, j]]
        for i in range(21):
            factor = per_height[k, i]
            if factor == 0:  # outside the image; the branch also makes LLVM vectorise along rows, not across them
                continue
            for j in range(_ROW):
                at = uint64(i * _ROW + j)
                total = (
                    corners[at + uint64(_ROW + 1)] - corners[at + uint64(_ROW)] - corners[at + uint64(1)] + corners[at]
                )
                cells[at] = float32(int32(total)) * factor * per_width[k, j]
        for i in range(_SAMPLES * _ROW):
            falling, rising = cells[i + _ROW + 1] - cells[i], cells[i + 1] - cells[i + _ROW]
            dx[i] = falling + rising
            dy[i] = falling - rising
        _pool(dx, dy, across[k], down[k], sums, out[k])
    return out


@kernel
def describe_oriented(integral: np.ndarray, keypoints: np.ndarray) -> np.ndarray:
    """float32 (n, 64), each turned to its keypoint's dominant gradient, which is written to the ANGLE column."""
    out = np.empty((len(keypoints), LENGTH), float32)
    dx, dy = np.zeros(_SAMPLES * _ROW, float32), np.zeros(_SAMPLES * _ROW, float32)
    gaussian, sums = _GAUSSIAN.copy(), np.empty(4 * _ROW, float32)
    for k in range(len(keypoints)):
        x, y, scale = keypoints[k, X], keypoints[k, Y], keypoints[k, SIZE] * SCALE_PER_SIZE
        angle = _orientation(integral, x, y, scale)
        keypoints[k, ANGLE] = math.degrees(angle) % 360
        cos, sin = math.cos(angle), math.sin(angle)
        half = max(int(scale + 0.5), 1)
        for i in range(_SAMPLES):
            for j in range(_SAMPLES):
                u, v = (j - 9.5) * scale, (i - 9.5) * scale
                gx, gy = _haar(integral, x + cos * u - sin * v, y + sin * u + cos * v, half)
                dx[i * _ROW + j] = cos * gx + sin * gy
                dy[i * _ROW + j] = cos * gy - sin * gx
        _pool(dx, dy, gaussian, gaussian, sums, out[k])
    return out


@kernel
def _lay_out(keypoints: np.ndarray, axis: int, extent: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Along one axis, for each keypoint: the cells' edges, one over their widths, and the weights of the wavelets."""
    size = len(keypoints) * _ROW
    edges, per_pixel, weights = np.zeros(size + 2, uint32), np.zeros(size + 1, float32), np.empty(size, float32)
    for k in range(len(keypoints)):
        scale = keypoints[k, SIZE] * SCALE_PER_SIZE
        first = keypoints[k, axis] + 1 - 10.5 * scale  # a pixel's centre is half past its corner; another half rounds
        for i in range(_ROW):
            edges[uint64(k * _ROW + i)] = min(max(int(first + i * scale), 0), extent)
            weights[uint64(k * _ROW + i)] = _GAUSSIAN[i]
    for i in range(size):
        width = float32(int32(edges[i + 1] - edges[i]))
        per_pixel[i] = float32(1) / width if width > 0 else float32(0)
    for i in range(size):
        weights[i] *= float32(per_pixel[i] * per_pixel[i + 1] > 0)
    return edges[:size].reshape(-1, _ROW), per_pixel[:size].reshape(-1, _ROW), weights.reshape(-1, _ROW)


@kernel
def _pool(
    dx: np.ndarray, dy: np.ndarray, across: np.ndarray, down: np.ndarray, sums: np.ndarray, out: np.ndarray
) -> None:
    """Sum the weighted wavelets of each region into `out`, and scale it to unit length."""
    for band in range(4):
        for j in range(_ROW):
            a = b = c = d = float32(0)
            for i in range(5):
                row = 5 * band + i
                gx, gy = dx[uint64(row * _ROW + j)] * down[row], dy[uint64(row * _ROW + j)] * down[row]
                a, b, c, d = a + gx, b + gy, c + abs(gx), d + abs(gy)
            weight = across[j]
            sums[j], sums[_ROW + j] = a * weight, b * weight
            sums[2 * _ROW + j], sums[3 * _ROW + j] = c * weight, d * weight
        for region in range(4):
            for kind in range(4):
                at = kind * _ROW + 5 * region
                out[16 * band + 4 * region + kind] = (
                    sums[at] + sums[at + 1] + sums[at + 2] + sums[at + 3] + sums[at + 4]
                )
    energy = float32(1e-20)
    for i in range(LENGTH):
        energy += out[i] * out[i]
    factor = float32(1) / np.sqrt(energy)
    for i in range(LENGTH):
        out[i] *= factor


@kernel
def _haar(integral: np.ndarray, x: float, y: float, half: int) -> tuple[float, float]:
    """The x and y wavelets that reach `half` pixels each way from the corner nearest to (x, y)."""
    column, row = math.floor(x + 1), math.floor(y + 1)
    if not (half <= column < integral.shape[1] - half and half <= row < integral.shape[0] - half):
        return 0.0, 0.0
    left, centre, right = uint64(column - half), uint64(column), uint64(column + half)
    top, middle, bottom = uint64(row - half), uint64(row), uint64(row + half)
    falling = integral[bottom, right] - integral[top, left]
    rising = integral[top, right] - integral[bottom, left]
    gx = falling - rising - 2 * (integral[bottom, centre] - integral[top, centre])
    gy = falling + rising - 2 * (integral[middle, right] - integral[middle, left])
    return float(int32(gx)), float(int32(gy))


@kernel
def _orientation(integral: np.ndarray, x: float, y: float, scale: float) -> float:
    """In radians, the direction of the longest sum of the wavelets within 6s whose own directions span 60 degrees."""
    sectors = np.zeros((_SECTORS, 2))
    half = max(int(2 * scale + 0.5), 1)
    for i in range(-6, 7):
        for j in range(-6, 7):
            if i * i + j * j <= 36:
                gx, gy = _haar(integral, x + j * scale, y + i * scale, half)
                weight = math.exp(-(i * i + j * j) / (2 * 2.5**2))
                sector = int((math.atan2(gy, gx) / math.tau + 1) * _SECTORS + 0.5) % _SECTORS
                sectors[sector, 0] += weight * gx
                sectors[sector, 1] += weight * gy
    best_x = best_y = 0.0
    for first in range(_SECTORS):
        sum_x = sum_y = 0.0
        for sector in range(first, first + _SECTORS // 6):
            sum_x += sectors[sector % _SECTORS, 0]
            sum_y += sectors[sector % _SECTORS, 1]
        if sum_x * sum_x + sum_y * sum_y > best_x * best_x + best_y * best_y:
            best_x, best_y = sum_x, sum_y
    return math.atan2(best_y, best_x)
