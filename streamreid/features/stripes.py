"""Colour and gradient statistics of a person's horizontal stripes.

Each stripe is a Gaussian over its pixels' brightness, two colour differences, height and two gradient strengths. The
matrix logarithm of its second moments makes it a vector on which linear corrections and metrics work well.
A coarse colour histogram of each third of the body adds what a Gaussian cannot hold: two colours side by side.
"""

import numpy as np

from streamreid.features.jit import kernel

STRIPES = 12
_ORDER = 7  # six values a pixel and a constant, which carries the means
_TRIANGLE = _ORDER * (_ORDER + 1) // 2
_PARTS = 3
_LEVELS = (4, 3, 3)  # histogram bins of brightness and of the two colour differences
LENGTH = STRIPES * _TRIANGLE + _PARTS * _LEVELS[0] * _LEVELS[1] * _LEVELS[2]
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
    """float32 (height, width): high for central pixels, of colours commoner in the middle than at the sides."""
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
    prior = _bell(width, 0.27)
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
            values[1, x, y] = (red - green) * np.float32(1.2 / 255)
            values[2, x, y] = (red + green - blue - blue) * np.float32(0.6 / 255)
    for x in range(width):
        left, here, right = values[0, max(x - 1, 0)], values[0, x], values[0, min(x + 1, width - 1)]
        for y in range(height):
            values[3, x, y] = np.float32(y) * np.float32(3 / height)
            values[4, x, y] = abs(right[y] - left[y])
            values[5, x, y] = abs(here[min(y + 1, height - 1)] - here[max(y - 1, 0)])
            values[6, x, y] = _CONSTANT
    return values


@kernel
def _shares(stripes: int, height: int) -> np.ndarray:
    """float32 (stripes, height): each row is shared between its two nearest stripes."""
    shares = np.zeros((stripes, height), np.float32)
    for y in range(height):
        place = min(max((y + 0.5) / height * stripes - 0.5, 0.0), stripes - 1.0)
        upper = min(int(place), stripes - 2)
        shares[upper, y], shares[upper + 1, y] = upper + 1 - place, place - upper
    return shares


@kernel
def _pool(first: np.ndarray, second: np.ndarray, shares: np.ndarray, rows: np.ndarray, totals: np.ndarray) -> None:
    """Sum the product of two (width, height) planes over each stripe, into `totals`; `rows` is scratch space."""
    rows[:] = 0
    for x in range(len(first)):
        for y in range(len(rows)):
            rows[y] += first[x, y] * second[x, y]
    for stripe in range(len(shares)):
        total = np.float32(0)
        for y in range(len(rows)):
            total += shares[stripe, y] * rows[y]
        totals[stripe] = total


@kernel
def _multiply(first: np.ndarray, second: np.ndarray, product: np.ndarray) -> None:
    one, other, result = first.ravel(), second.ravel(), product.ravel()
    for index in range(len(result)):
        result[index] = one[index] * other[index]


@kernel
def _histograms(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """float32 (bins, _PARTS): twice the root of each bin's share. A pixel is shared among its nearest bins."""
    _, width, height = values.shape
    near = np.empty((3, max(_LEVELS), width, height), np.float32)
    for channel in range(3):
        top = np.float32(_LEVELS[channel] - 1)
        gain, middle = (np.float32(2.5), np.float32(0.5)) if channel else (np.float32(1), np.float32(0))
        for level in range(_LEVELS[channel]):
            plane, result = values[channel].ravel(), near[channel, level].ravel()
            for index in range(len(plane)):
                place = min(max((plane[index] * gain + middle) * top, np.float32(0)), top)
                result[index] = max(np.float32(1) - abs(place - np.float32(level)), np.float32(0))
    shares, rows, both = _shares(_PARTS, height), np.empty(height, np.float32), np.empty_like(weights)
    counts = np.empty((_LEVELS[0], _LEVELS[1], _LEVELS[2], _PARTS), np.float32)
    for i in range(_LEVELS[0]):
        _multiply(near[0, i], weights, near[0, i])
        for j in range(_LEVELS[1]):
            _multiply(near[0, i], near[1, j], both)
            for k in range(_LEVELS[2]):
                _pool(both, near[2, k], shares, rows, counts[i, j, k])
    bins = counts.reshape(-1, _PARTS)
    return np.float32(2) * np.sqrt(bins / (bins.sum(axis=0) + np.float32(1e-9)))


@kernel
def _moments(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """float32 (_ORDER, _ORDER, _LANES): weighted second moments."""
    height = values.shape[2]
    moments = np.zeros((_ORDER, _ORDER, _LANES), np.float32)
    shares, rows, weighted = _shares(STRIPES, height), np.empty(height, np.float32), np.empty_like(weights)
    for i in range(_ORDER):
        _multiply(values[i], weights, weighted)
        for j in range(i, _ORDER):
            _pool(weighted, values[j], shares, rows, moments[i, j])
            moments[j, i] = moments[i, j]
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
    for _ in range(6):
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
    for index in range(_ORDER):
        column = matrices[index]  # iterating would give views that numba does not know to be contiguous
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
    """float32 (LENGTH,) for a BGR uint8 crop and the weight of each of its pixels."""
    values, weights = _pixel_values(crop), weights.T.copy()
    gaussians = logarithms(_moments(values, weights))[:STRIPES]
    return np.concatenate((gaussians.ravel(), _histograms(values, weights).ravel()))
