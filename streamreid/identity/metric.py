"""The distance between appearances, learned from the stream without labels.

One track is one person, so directions in which a track's crops vary are noise, and are shrunk. So, a little, are those
in which all tracks vary: what is left is what is rare. Each view (a camera, in colour or in grey) has its own mean.
"""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from scipy.linalg import blas, lapack

from streamreid.features.jit import kernel

_RIDGE = 0.25  # of the mean variance, added to every direction
_EARLY_RIDGE = 40.0  # more of it, divided by the count of crops seen
_BETWEEN = 0.13  # the weight of the scatter between tracks
_BETWEEN_PEOPLE = 30.0  # with few people that scatter is the people themselves, so it is faded in
_MEAN_DOUBT = 0.4  # the variance between people, in units of that within a track
# More of it for the first three people or so, when a metric that has seen so little makes every difference large.
_FIRST_DOUBT = 200.0
_PRIOR_TRACKS = 1.0  # by which a view's mean is drawn to the site's
_MEAN_WINDOW = 100.0  # tracks
_SCATTER_WINDOW = 20_000.0  # crops
_BATCH = 32
_NETWORK_SHARE = 0.75
SITE = 0
"""The view of colour pictures that came from no camera, whose mean is that of all cameras. The next is for grey."""


class _Scatter:
    """A running sum of outer products, for each part of the vector; only the lower triangles are kept."""

    def __init__(self, parts: list[slice], window: float) -> None:
        self.sums = [np.zeros((part.stop - part.start,) * 2, np.float32, order="F") for part in parts]
        self.count = 0.0
        self._parts, self._window = parts, window
        self._rows = np.empty((_BATCH, parts[-1].stop), np.float32)
        self._filled = 0

    def add(self, row: np.ndarray) -> None:
        self._rows[self._filled] = row
        self._filled += 1
        if self._filled == _BATCH:
            self.flush()

    def flush(self) -> None:
        if self._filled:
            keep = 1 - self._filled / self._window
            for total, part in zip(self.sums, self._parts, strict=True):
                blas.ssyrk(1.0, self._rows[: self._filled, part].T, beta=keep, c=total, lower=1, overwrite_c=1)
            self.count, self._filled = self.count * keep + self._filled, 0


class Metric:
    """Maps raw vectors to unit vectors whose dot product is their similarity."""

    def __init__(self, parts: tuple[int, ...]) -> None:
        self.parts = parts
        self.length = sum(parts)
        self.width = self.length + len(parts)
        """Of an embedded vector: each part gains one value, see `_embed`."""
        self._slices = [slice(end - size, end) for size, end in zip(parts, accumulate(parts), strict=True)]
        self._shares = [1.0] if len(parts) == 1 else [1 - _NETWORK_SHARE, _NETWORK_SHARE]
        self.within = _Scatter(self._slices, _SCATTER_WINDOW)
        self.between = _Scatter(self._slices, _SCATTER_WINDOW / 10)
        self.means = np.zeros((4, self.length), np.float32)
        self.weights = np.zeros(4, np.float32)
        self.people = 0
        """How many it has learned from."""
        self.whitening = [np.eye(size, dtype=np.float32) for size in parts]
        self.version = 0
        self._unused = 0
        self._refresh: Iterator[None] | None = None

    def make_room(self, view: int) -> None:
        if (more := view + 1 - len(self.weights)) > 0:
            self.means, self.weights = np.pad(self.means, ((0, 2 * more), (0, 0))), np.pad(self.weights, (0, 2 * more))

    def learn_mean(self, view: int, vector: np.ndarray, weight: float) -> None:
        """`weight` is the share of one track that the crop stands for."""
        _move_means(self.means, self.weights, view, vector, weight, _MEAN_WINDOW)

    def learn_within(self, view: int, residual: np.ndarray) -> None:
        # Grey pictures never vary in colour, which would make colour look more telling than it is.
        if view & 1 and self.weights[2::2].sum() > self.weights[view] / 10:
            return
        self.within.add(residual)
        self._unused += 1

    def learn_between(self, view: int, mean: np.ndarray) -> None:
        self.between.add(mean - self.means[view])

    def embed(self, vectors: np.ndarray, views: np.ndarray | int) -> np.ndarray:
        """Raw float32 (n, length), and the view of each or of all, to unit float32 (n, width)."""
        if isinstance(views, int):
            views = np.array([views] * len(vectors))
        result = np.empty((len(vectors), self.width), np.float32)
        people = max(self.people, 2)
        doubt = _MEAN_DOUBT / people + _FIRST_DOUBT / people**5
        for index, part in enumerate(self._slices):
            _embed(
                vectors, views, self.means, self.weights, _PRIOR_TRACKS, self.whitening[index], part.start, doubt,
                self._shares[index], result, part.start + index,
            )  # fmt: skip
        return result

    def work(self) -> bool:
        """Take one step, of well under a millisecond, towards a fresh metric, if one is due."""
        if self._refresh is None:
            if self._unused < max(self.within.count / 3, 6):
                return False
            self._unused, self._refresh = 0, self.refresh()
        if next(self._refresh, True):
            self._refresh = None
        return True

    def refresh(self) -> Iterator[None]:
        """Recompute the whitening, pausing between the steps."""
        self.within.flush()
        self.between.flush()
        fresh = []
        for within, between, part in zip(self.within.sums, self.between.sums, self._slices, strict=True):
            yield
            size, count = len(within), max(self.within.count, 1.0)
            # The floor serves pictures that never change, as in a paused video.
            variance = max(np.trace(within) / count, 1e-3 * (self.means[:2, part] ** 2).sum(axis=1).max(), 1e-4)
            fade = self.people / (self.people + _BETWEEN_PEOPLE)
            scatter = within * np.float32(1 / count)
            scatter += between * np.float32(_BETWEEN * fade / max(self.between.count, 1.0))
            ridge = variance / size * (_RIDGE + _EARLY_RIDGE / count)
            scatter.T.flat[:: size + 1] += ridge
            yield
            factor, failed = lapack.spotrf(scatter, lower=1, overwrite_a=1, clean=0)
            if failed:
                return
            yield
            inverse = lapack.strtri(factor, lower=1, overwrite_c=1)[0]
            yield
            # Scaled so that a crop lies about one unit from its track's mean.
            spread = max(size - ridge * float(np.vdot(inverse.T, inverse.T)), min(count, size) / 10)
            fresh.append(np.multiply(inverse, np.float32(spread**-0.5), order="C"))
        self.whitening = fresh
        self.version += 1


@kernel
def _move_means(
    means: np.ndarray, weights: np.ndarray, view: int, vector: np.ndarray, weight: float, window: float
) -> None:
    for row in {view & 1, view}:
        weights[row] = min(weights[row] + weight, window)
        step, mean = np.float32(weight / weights[row]), means[row]
        for index in range(len(vector)):
            mean[index] += step * (vector[index] - mean[index])


@kernel
def _embed(
    vectors: np.ndarray,
    views: np.ndarray,
    means: np.ndarray,
    weights: np.ndarray,
    prior: float,
    whitening: np.ndarray,
    start: int,
    doubt: float,
    share: float,
    result: np.ndarray,
    place: int,
) -> None:
    """Centre, whiten and normalise one part of each vector.

    A mean taken over few people lies too close to each of them. The extra value, the same in all vectors, stands for
    the unknown rest of the way to the true mean; without it the first person would not resemble themselves.
    """
    size, count = len(whitening), len(vectors)
    centred = np.empty((count, size), np.float32)
    for row in range(count):
        own = np.float32(weights[views[row]] / (weights[views[row]] + prior))
        parent = views[row] & 1 if weights[views[row] & 1] else 1 - (views[row] & 1)
        vector, mean, site = vectors[row, start:], means[views[row], start:], means[parent, start:]
        for j in range(size):
            centred[row, j] = vector[j] - site[j] - own * (mean[j] - site[j])
    for i in range(size):
        line, end = whitening[i], min((i | 31) + 1, size)  # triangular; whole SIMD blocks beat the exact end
        for row in range(0, count, 2):  # in pairs: the time goes into reading the matrix
            one, other = centred[row], centred[min(row + 1, count - 1)]
            first = second = np.float32(0)
            for j in range(end):
                first += line[j] * one[j]
                second += line[j] * other[j]
            result[row, place + i], result[min(row + 1, count - 1), place + i] = first, second
    for row in range(count):
        out = result[row, place : place + size + 1]
        out[size] = np.sqrt(doubt)
        out *= np.float32(np.sqrt(share / (out * out).sum()))
