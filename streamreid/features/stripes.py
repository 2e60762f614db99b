"""Colour and gradient statistics of a person's horizontal stripes.

Each stripe is a Gaussian over its pixels' brightness, two colour differences, height and two gradient strengths. The
matrix logarithm of its second moments makes it a vector on which linear corrections and metrics work well.
"""

import numpy as np

from streamreid.features.jit import kernel

STRIPES = 12
_ORDER = 7  # six values a pixel and a constant, which carries the means
_TRIANGLE = _ORDER * (_ORDER + 1) // 2
LENGTH = STRIPES * _TRIANGLE
_LANES = 16  # the stripes are diagonalised side by side, in a whole number of SIMD registers
_CONSTANT = 2.0
_RIDGE = 1e-3  # keeps the logarithm of a flat stripe finite, and its noise small
_BINS = 6
_BANDS = 4


@kernel
def _bell(width: int, spread: float) -> np.ndarray:
    """Weights across a crop's columns that peak in the middle; `spread` is a share of the width."""
    return np.exp(-0.5 * ((np.arange(width) - (width - 1) / 2) / (width * spread)) ** 2).astype(np.float32)


@kernel
def foreground(crop: np.ndarray) -> np.ndarray:
    """float32 (height, width): high for central pixels, of colours that are commoner in the middle than at the sides."""
    height, width, _ = crop.shape
    middle = _bell(width, 0.17)
    sides = (1 - middle) ** 4
    middle /= middle.sum()
    sides /= sides.sum()
    colours = np.empty((height, width), np.uint8)
    counts = np.zeros((_BANDS + 1, _BINS**3, 2), np.float32)  # the last band is the mean of the others
    for y in range(height):
        band = counts[y * _BANDS // height]
        for x in range(width):
            blue, green, red = crop[y, x, 0] * _BINS >> 8, crop[y, x, 1] * _BINS >> 8, crop[y, x, 2] * _BINS >> 8
            colour = np.uint8((blue * _BINS + green) * _BINS + red)
            colours[y, x] = colour
            band[colour, 0] += middle[x]
            band[colour, 1] += sides[x]
    flat = counts.reshape(_BANDS + 1, -1)
    for index in range(_BANDS):
        for entry in range(flat.shape[1]):
            flat[_BANDS, entry] += flat[index, entry] * np.float32(1 / _BANDS)
    prior = _bell(width, 0.25)
    weights = np.empty((height, width), np.float32)
    for y in range(height):
        band, whole = counts[y * _BANDS // height], counts[_BANDS]
        for x in range(width):
            colour = colours[y, x]
            person = band[colour, 0] + whole[colour, 0]
            share = person / (person + band[colour, 1] + whole[colour, 1])
            weights[y, x] = prior[x] * share * share
    return weights


@kernel
def _pixel_values(crop: np.ndarray) -> np.ndarray:
    """float32 (_ORDER, width, height). Rows come last, so that sums along a row run on all rows at once."""
    height, width, _ = crop.shape
    values = np.empty((_ORDER, width, height), np.float32)
    for x in range(width):
        for y in range(height):
            blue, green, red = np.float32(crop[y, x, 0]), np.float32(crop[y, x, 1]), np.float32(crop[y, x, 2])
            values[0, x, y] = (blue + green + red) * np.float32(1 / 765)
            values[1, x, y] = (red - green) * np.float32(2 / 255)
            values[2, x, y] = (red + green - blue - blue) * np.float32(1 / 255)
    for x in range(width):
        left, here, right = values[0, max(x - 1, 0)], values[0, x], values[0, min(x + 1, width - 1)]
        for y in range(height):
            values[3, x, y] = np.float32(y) * np.float32(2 / height)
            values[4, x, y] = abs(right[y] - left[y])
            values[5, x, y] = abs(here[min(y + 1, height - 1)] - here[max(y - 1, 0)])
            values[6, x, y] = _CONSTANT
    return values


@kernel
def _moments(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """float32 (_ORDER, _ORDER, _LANES): weighted second moments. Each row is shared between its two nearest stripes."""
    _, width, height = values.shape
    shares = np.zeros((STRIPES, height), np.float32)
    for y in range(height):
        place = min(max((y + 0.5) / height * STRIPES - 0.5, 0.0), STRIPES - 1.0)
        upper = min(int(place), STRIPES - 2)
        shares[upper, y], shares[upper + 1, y] = upper + 1 - place, place - upper
    moments = np.zeros((_ORDER, _ORDER, _LANES), np.float32)
    weighted, rows = np.empty((width, height), np.float32), np.empty(height, np.float32)
    for i in range(_ORDER):
        for x in range(width):
            for y in range(height):
                weighted[x, y] = values[i, x, y] * weights[x, y]
        for j in range(i, _ORDER):
            rows[:] = 0
            for x in range(width):
                for y in range(height):
                    rows[y] += weighted[x, y] * values[j, x, y]
            for stripe in range(STRIPES):
                total = np.float32(0)
                for y in range(height):
                    total += shares[stripe, y] * rows[y]
                moments[i, j, stripe] = moments[j, i, stripe] = total
    for stripe in range(_LANES):
        scale = _CONSTANT**2 / (moments[-1, -1, stripe] + 1e-9)
        for i in range(_ORDER):
            for j in range(_ORDER):
                moments[i, j, stripe] *= scale
            moments[i, i, stripe] += _RIDGE
    return moments


@kernel
def logarithms(matrices: np.ndarray) -> np.ndarray:
    """The upper triangles (_LANES, _TRIANGLE) of the logarithms of positive matrices (_ORDER, _ORDER, _LANES).

    One-sided Jacobi: rotate pairs of columns until all are orthogonal. Each column is then an eigenvector whose length
    is its eigenvalue. LAPACK, a matrix at a time, takes ten times as long. The input is overwritten.
    """
    lanes = matrices.shape[2]
    work = np.empty((3, lanes), np.float32)
    for _ in range(4):
        for p in range(_ORDER - 1):
            for q in range(p + 1, _ORDER):
                first, second = matrices[p], matrices[q]
                for lane in range(lanes):
                    gap = cross = np.float32(0)
                    for k in range(_ORDER):
                        gap += second[k, lane] * second[k, lane] - first[k, lane] * first[k, lane]
                        cross += np.float32(2) * first[k, lane] * second[k, lane]
                    root = np.sqrt(gap * gap + cross * cross) + np.float32(1e-20)
                    tangent = cross / (gap + root if gap >= 0 else gap - root)
                    work[0, lane] = np.float32(1) / np.sqrt(np.float32(1) + tangent * tangent)
                    work[1, lane] = work[0, lane] * tangent
                for k in range(_ORDER):
                    for lane in range(lanes):
                        a, b = first[k, lane], second[k, lane]
                        first[k, lane] = work[0, lane] * a - work[1, lane] * b
                        second[k, lane] = work[1, lane] * a + work[0, lane] * b
    result = np.zeros((_TRIANGLE, lanes), np.float32)
    for column in matrices:
        for lane in range(lanes):
            square = np.float32(0)
            for k in range(_ORDER):
                square += column[k, lane] * column[k, lane]
            work[2, lane] = np.float32(0.5) * np.log(square) / square
        entry = 0
        for i in range(_ORDER):
            for j in range(i, _ORDER):
                twice = np.float32(1 if i == j else np.sqrt(2))  # so that lengths equal the matrices' own
                for lane in range(lanes):
                    result[entry, lane] += twice * work[2, lane] * column[i, lane] * column[j, lane]
                entry += 1
    return result.T.copy()


@kernel
def stripe_statistics(crop: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """float32 (LENGTH,), head first, for a BGR uint8 crop and the weight of each of its pixels."""
    return logarithms(_moments(_pixel_values(crop), weights.T.copy()))[:STRIPES].reshape(LENGTH)
