"""The similarity of looks, learned from the stream without labels.

One track is one person, so directions in which a track's crops vary are noise, and are shrunk. So, in a crowd, are
those in which all people vary: what is left is what is rare. Each view has its own centre.
"""

from collections.abc import Generator, Iterator
from itertools import accumulate

import numpy as np
from scipy.linalg import blas, lapack

from streamreid.features.jit import kernel
from streamreid.identity.tuning import Tuning

_MEAN_WINDOW = 100.0  # stays
_SCATTER_WINDOW = 20_000.0  # crops
_BATCH = 32  # residuals added to the scatter at a time
_LOOKS_A_STEP = 256
_FIRST_LOOKS = 30  # over which the scatter between them is faded in
_MOST_APART = 3.0  # times the variance within tracks


class Scatter:
    """A running sum of outer products, for each part of the vector; only the lower triangles are kept."""

    def __init__(self, parts: list[slice]) -> None:
        self.sums = [np.zeros((part.stop - part.start,) * 2, np.float32, order="F") for part in parts]
        self.count = 0.0
        self._parts = parts
        self._rows = np.empty((_BATCH, parts[-1].stop), np.float32)
        self._filled = 0

    def add(self, row: np.ndarray) -> None:
        self._rows[self._filled] = row
        self._filled += 1
        if self._filled == _BATCH:
            self.flush()

    def flush(self) -> None:
        if self._filled:
            keep = 1 - self._filled / _SCATTER_WINDOW
            for total, part in zip(self.sums, self._parts, strict=True):
                blas.ssyrk(1.0, self._rows[: self._filled, part].T, beta=keep, c=total, lower=1, overwrite_c=1)
            self.count, self._filled = self.count * keep + self._filled, 0


class Metric:
    """Maps raw vectors to ones whose dot product is their similarity.

    It gathers statistics all the time, but the mapping changes only in `refresh`.
    """

    def __init__(self, parts: tuple[int, ...], tuning: Tuning) -> None:
        self.parts, self._tuning = parts, tuning
        self.length = sum(parts)
        self.width = self.length + len(parts)
        """Of an embedded vector: each part gains one value, see `_normalise`."""
        self._slices = [slice(end - size, end) for size, end in zip(parts, accumulate(parts), strict=True)]
        self._shares = [1.0] if len(parts) == 1 else [1 - tuning.network_share, tuning.network_share]
        self.within = Scatter(self._slices)
        self.means = np.zeros((4, self.length), np.float32)
        self.weights = np.zeros(4, np.float32)
        """The stays behind each view's mean."""
        self.version = 0
        self._centres, self._centred = self.means.copy(), self.weights.copy()
        self._whitening = [(np.eye(size, dtype=np.float32), 0.0) for size in parts]
        """For each part, its matrix, and the weight that one look had in it."""
        self._doubt, self._damping = 1.0, 0.0
        self._unused = 0

    @property
    def stays(self) -> float:
        """How many the mapping rests on, up to the window of its means."""
        return float(self._centred[:2].sum())

    def start_view(self, view: int) -> None:
        """Make room for a view of which nothing is known."""
        if (more := view + 1 - len(self.weights)) > 0:
            self.means, self._centres = (np.pad(each, ((0, 2 * more), (0, 0))) for each in (self.means, self._centres))
            self.weights, self._centred = (np.pad(each, (0, 2 * more)) for each in (self.weights, self._centred))
        self.weights[view] = self._centred[view] = self.means[view] = 0
        self._centres[view] = self._centres[view & 1]

    def learn_mean(self, view: int, vector: np.ndarray, weight: float) -> None:
        """`weight` is the share of one stay that the vector stands for."""
        if not self.weights[view & 1]:
            self._centres[view & 1 :: 2] = vector
        _move_means(self.means, self.weights, view, vector, weight, _MEAN_WINDOW)

    def learn_within(self, view: int, residual: np.ndarray) -> None:
        # Grey pictures never vary in colour, which would make colour look more telling than it is.
        if not view & 1 or self.weights[2::2].sum() <= self.weights[view] / 10:
            self.within.add(residual)
            self._unused += 1

    def unlearn(self, views: list[int], kept: np.ndarray, kept_views: np.ndarray) -> None:
        """Take these views' means from the `kept` looks alone."""
        self.means[views] = self.weights[views] = 0
        for light in (0, 1):
            weights = self.weights[2 + light :: 2]
            self.means[light] = weights @ self.means[2 + light :: 2] / max(weights.sum(), 1e-9)
            self.weights[light] = min(weights.sum(), _MEAN_WINDOW)
        for view, look in zip(kept_views.tolist(), kept, strict=True):
            _move_means(self.means, self.weights, view, look, 1.0, _MEAN_WINDOW)

    def embed(self, vectors: np.ndarray, views: np.ndarray | int, fitted: bool = False) -> np.ndarray:
        """Raw float32 (n, length), and the view of each or of all, to float32 (n, width) of length 1 at the most.

        `fitted` says that they were among the looks of the last `refresh`, or should be treated so.
        """
        centred, result = vectors - self._centres[views], np.empty((len(vectors), self.width), np.float32)
        for index, part in enumerate(self._slices):
            whitening, leverage = self._whitening[index]
            leverage *= 0.0 if fitted else self._tuning.novelty
            _whiten(centred, whitening, part.start, result, part.start + index)
            _normalise(
                result, part.start + index, part.stop + index, self._shares[index], self._doubt, leverage,
                self._tuning.usual_distance, self._damping,
            )  # fmt: skip
        return result

    def is_stale(self) -> bool:
        """Whether the scatter, or some view's mean, rests on a third more than the mapping does."""
        grown = self._unused >= max(self.within.count / 3, 4)
        return grown or bool((self.weights > self._centred * 1.3 + 0.3).any())

    def refresh(self, looks: np.ndarray, views: np.ndarray, crowd: float) -> Iterator[None]:
        """Fit the mapping anew, pausing between the steps. `looks` are raw, and show about `crowd` people."""
        self._unused = 0
        self.within.flush()
        between, fresh = looks - self._present_centres()[views], []
        for index, part in enumerate(self._slices):
            fresh.append((yield from self._fit(index, between[:, part], crowd)))
        self._whitening, self._centres, self._centred = fresh, self._present_centres(), self.weights.copy()
        self._doubt = self._tuning.mean_doubt / max(self.stays, 1.0)
        self._damping = self._tuning.damping * crowd / (crowd + self._tuning.large_crowd)
        self.version += 1

    def _present_centres(self) -> np.ndarray:
        """A view that has seen few people is drawn to the site's mean."""
        parents = [light if self.weights[light] else 1 - light for light in (0, 1)]
        site = self.means[np.resize(parents, len(self.means))]
        own = self.weights / (self.weights + np.float32(self._tuning.camera_prior))
        return site + own[:, None] * (self.means - site)

    def _fit(self, index: int, between: np.ndarray, crowd: float) -> Generator[None, None, tuple[np.ndarray, float]]:
        tuning, size, count = self._tuning, self.parts[index], max(self.within.count, 1.0)
        scatter = self.within.sums[index] * np.float32(1 / count)
        # The floor serves pictures that never change, as in a paused video.
        floor = 1e-3 * (self.means[:2, self._slices[index]] ** 2).sum(axis=1).max()
        variance = max(np.trace(scatter), floor, 1e-4)
        apart = np.square(between).sum() / max(len(between) - 1, 1) / variance
        variance *= max(tuning.least_noise * apart, 1.0)
        shape = (scatter.diagonal() + variance / size * (0.01 + 3 / count)) ** 0.5
        ridge = shape * (variance / shape.sum() * (tuning.ridge + tuning.early_ridge / count))
        scatter.T.flat[:: size + 1] += ridge
        # The further people lie apart beside that noise, the more of their own scatter the metric can afford.
        weight = tuning.between * crowd / (crowd + tuning.large_crowd) / max(len(between), 1)
        weight = (weight + tuning.least_between / (len(between) + _FIRST_LOOKS)) * min(apart, _MOST_APART)
        for start in range(0, len(between), _LOOKS_A_STEP):
            yield
            blas.ssyrk(weight, between[start : start + _LOOKS_A_STEP].T, beta=1.0, c=scatter, lower=1, overwrite_c=1)
        yield
        factor, failed = lapack.spotrf(scatter, lower=1, overwrite_a=1, clean=0)
        if failed:
            return self._whitening[index]
        yield
        inverse = lapack.strtri(factor, lower=1, overwrite_c=1)[0]
        yield
        # Scaled so that a crop lies about one unit from its track's mean.
        spread = max(size - float(np.einsum("ij,ij->j", inverse, inverse) @ ridge), min(count, size) / 10)
        return np.multiply(inverse, np.float32(spread**-0.5), order="C"), float(weight * spread)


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
def _whiten(centred: np.ndarray, whitening: np.ndarray, start: int, result: np.ndarray, place: int) -> None:
    """Multiply the part of each vector from `start` by a lower triangular matrix, into `result` from `place`."""
    size, count = len(whitening), len(centred)
    for i in range(size):
        line, end = whitening[i], min((i | 31) + 1, size)  # whole SIMD blocks beat the exact end
        for row in range(0, count, 2):  # in pairs: the time goes into reading the matrix
            one, other = centred[row, start:], centred[min(row + 1, count - 1), start:]
            first = second = np.float32(0)
            for j in range(end):
                first += line[j] * one[j]
                second += line[j] * other[j]
            result[row, place + i], result[min(row + 1, count - 1), place + i] = first, second


@kernel
def _normalise(
    vectors: np.ndarray,
    start: int,
    stop: int,
    share: float,
    doubt: float,
    leverage: float,
    usual: float,
    damping: float,
) -> None:
    """Bring one whitened part of each vector, and one more value at `stop`, to a squared length of `share`.

    A mean taken over few people lies too close to each of them. The extra value, the same in all vectors, stands for
    the unknown rest of the way to the true mean; without it the first person would not resemble themselves.

    A vector that lies further out than is `usual` is then shortened, by what adding it to the scatter with the weight
    `leverage` would do to its cosines (Sherman and Morrison).
    """
    for row in range(len(vectors)):
        values, squared, damped = vectors[row, start:stop], np.float32(1e-12), np.float32(1e-12)
        for value in values:
            squared += value * value
        strength = np.float32(damping * len(values) / squared)
        for index in range(len(values)):
            values[index] /= np.sqrt(np.float32(1) + strength * values[index] * values[index])
            damped += values[index] * values[index]
        scale = share / (squared + doubt) / (1 + leverage * np.maximum(squared - usual, 0.0))
        values *= np.float32(np.sqrt(scale * squared / damped))
        vectors[row, stop] = np.sqrt(scale * doubt)
