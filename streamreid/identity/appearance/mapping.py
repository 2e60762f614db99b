"""Applies a fitted metric: centres raw vectors, whitens each of their parts, and brings it to its length."""

from typing import NamedTuple

import numpy as np

from streamreid.features.jit import kernel

_BLOCK = 32  # values; a whole number of SIMD registers seen a row's exact end
PART = np.dtype(
    [
        ("start", "i8"),
        ("size", "i8"),
        ("share", "f8"),  # of the similarity
        ("leverage", "f8"),  # the weight that one look had in the matrix, times `Tuning.novelty`
    ]
)


class Mapping(NamedTuple):
    """Each part has a lower triangular matrix. Applying it costs the time to read it, so it is kept in bytes."""

    centres: np.ndarray
    """float32 (views, length)."""
    parts: np.ndarray
    below: np.ndarray
    """int8 (parts, padded, padded): the matrices without their diagonals."""
    scales: np.ndarray
    """float32 (parts, 2, padded): what each row's bytes are multiplied by, and the diagonal."""
    doubt: float
    usual: float
    damping: float


def unfitted(centres: np.ndarray, parts: np.ndarray, usual: float) -> Mapping:
    padded = -(-parts["size"].max() // _BLOCK) * _BLOCK
    below, scales = np.zeros((len(parts), padded, padded), np.int8), np.ones((len(parts), 2, padded), np.float32)
    return Mapping(centres, parts, below, scales, 1.0, usual, 0.0)


@kernel
def pack(columns: np.ndarray, factor: float, below: np.ndarray, scales: np.ndarray) -> None:
    """Store `factor` times a lower triangular float32 matrix, given by its columns, as one part of a `Mapping`."""
    size = len(columns)
    largest, turned = np.full(size, 1e-30, np.float32), np.zeros_like(below)
    for j in range(size):
        column, rest = columns[j, j + 1 :], largest[j + 1 :]
        for i in range(len(column)):
            rest[i] = max(rest[i], abs(column[i]))
    steps = np.float32(127) / largest
    for j in range(size):
        column, rest, target = columns[j, j + 1 :], steps[j + 1 :], turned[j, j + 1 :]
        for i in range(len(column)):
            target[i] = np.rint(column[i] * rest[i])
    for i in range(size):
        scales[0, i], scales[1, i] = factor / steps[i], factor * columns[i, i]
        for j in range(i):
            below[i, j] = turned[j, i]


@kernel
def embed(mapping: Mapping, vectors: np.ndarray, views: np.ndarray, fitted: bool) -> np.ndarray:
    """See `Metric.embed`. `views` holds one for each vector."""
    count = len(vectors)
    result = np.empty((count, vectors.shape[1] + len(mapping.parts)), np.float32)
    for index, part in enumerate(mapping.parts):
        matrix, scales = mapping.below[index], mapping.scales[index]
        start, size = part.start, part["size"]
        pair, whitened = np.zeros((2, len(matrix)), np.float32), np.empty((2, size + 4), np.float32)
        for first in range(0, count, 2):
            for row in range(first, min(first + 2, count)):
                vector, centre, centred = vectors[row, start:], mapping.centres[views[row], start:], pair[row - first]
                for i in range(size):
                    centred[i] = vector[i] - centre[i]
            _multiply(matrix, size, pair, whitened)
            for row in range(first, min(first + 2, count)):
                values = result[row, start + index : start + index + size + 1]
                below, centred = whitened[row - first], pair[row - first]
                for i in range(size):
                    values[i] = scales[0, i] * below[i] + scales[1, i] * centred[i]
                _normalise(values, part.share, 0.0 if fitted else part.leverage, mapping)
    return result


@kernel
def _multiply(below: np.ndarray, size: int, pair: np.ndarray, result: np.ndarray) -> None:
    """Two vectors by four rows at a time, so that each value that is read is used several times."""
    one, other = pair[0], pair[1]
    for i in range(0, size, 4):
        row_a, row_b, row_c, row_d = below[i], below[i + 1], below[i + 2], below[i + 3]
        a = b = c = d = e = f = g = h = np.float32(0)
        for j in range((i | (_BLOCK - 1)) + 1):
            p, q, r, s = np.float32(row_a[j]), np.float32(row_b[j]), np.float32(row_c[j]), np.float32(row_d[j])
            a, b, c, d = a + p * one[j], b + q * one[j], c + r * one[j], d + s * one[j]
            e, f, g, h = e + p * other[j], f + q * other[j], g + r * other[j], h + s * other[j]
        result[0, i], result[0, i + 1], result[0, i + 2], result[0, i + 3] = a, b, c, d
        result[1, i], result[1, i + 1], result[1, i + 2], result[1, i + 3] = e, f, g, h


@kernel
def _normalise(part: np.ndarray, share: float, leverage: float, mapping: Mapping) -> None:
    """Bring one whitened part of a vector, with one more value at its end, to a squared length of `share`.

    A mean taken over few people lies too close to each of them. The extra value, the same in all vectors, stands for
    the unknown rest of the way to the true mean; without it the first person would not resemble themselves.

    A vector that lies further out than is usual is then shortened, by what adding it to the scatter with the weight
    `leverage` would do to its cosines (Sherman and Morrison). `looks.similarities` has the other half of that.
    """
    size, squared, damped = len(part) - 1, np.float32(1e-12), np.float32(1e-12)
    for index in range(size):
        squared += part[index] * part[index]
    strength = np.float32(mapping.damping * size / squared)
    for index in range(size):
        part[index] /= np.sqrt(np.float32(1) + strength * part[index] * part[index])
        damped += part[index] * part[index]
    scale = share / (squared + mapping.doubt) / (1 + leverage * np.maximum(squared - mapping.usual, 0.0))
    factor = np.float32(np.sqrt(scale * squared / damped))
    for index in range(size):
        part[index] *= factor
    part[size] = np.sqrt(scale * mapping.doubt)
