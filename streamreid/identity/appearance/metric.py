"""The similarity of looks, learned from the stream without labels.

One track is one person, so directions in which a track's crops vary are noise, and are shrunk. So, in a crowd, are
those in which all people vary: what is left is what is rare. Each view has its own centre.
"""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from scipy.linalg import blas, lapack

from streamreid.features.jit import kernel
from streamreid.identity.appearance.mapping import PART, Mapping, embed, pack, unfitted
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
        """Of an embedded vector: each part gains one value, see `mapping._normalise`."""
        self._slices = [slice(end - size, end) for size, end in zip(parts, accumulate(parts), strict=True)]
        self.within = Scatter(self._slices)
        self.means = np.zeros((4, self.length), np.float32)
        self.weights = np.zeros(4, np.float32)
        """The stays behind each view's mean."""
        self.version = 0
        shares = [1.0] if len(parts) == 1 else [1 - tuning.network_share, tuning.network_share]
        table = [(part.start, size, share, 0.0) for part, size, share in zip(self._slices, parts, shares, strict=True)]
        self.mapping = unfitted(self.means.copy(), np.array(table, PART), tuning.usual_distance)
        self._centred = self.weights.copy()
        self._unused = 0

    @property
    def stays(self) -> float:
        """How many the mapping rests on, up to the window of its means."""
        return float(self._centred[:2].sum())

    def start_view(self, view: int) -> None:
        """Make room for a view of which nothing is known."""
        if (more := view + 1 - len(self.weights)) > 0:
            self.means, centres = (np.pad(each, ((0, 2 * more), (0, 0))) for each in (self.means, self.mapping.centres))
            self.mapping = self.mapping._replace(centres=centres)
            self.weights, self._centred = (np.pad(each, (0, 2 * more)) for each in (self.weights, self._centred))
        self.weights[view] = self._centred[view] = self.means[view] = 0
        self.mapping.centres[view] = self.mapping.centres[view & 1]

    def learn_mean(self, view: int, vector: np.ndarray, weight: float) -> None:
        """`weight` is the share of one stay that the vector stands for."""
        if not self.weights[view & 1]:
            self.mapping.centres[view & 1 :: 2] = vector
        _move_means(self.means, self.weights, view, vector, weight, _MEAN_WINDOW)

    def learn_within(self, view: int, residual: np.ndarray) -> None:
        # Grey pictures never vary in colour, which would make colour look more telling than it is.
        if not view & 1 or self.weights[2::2].sum() <= self.weights[view] / 10:
            self.within.add(residual)
            self._unused += 1

    def shift(self, view: int, move: np.ndarray) -> None:
        """All of a view's raw vectors have moved by about this much, and so have the means that hold them."""
        share = self.weights[view] / max(self.weights[2 + (view & 1) :: 2].sum(), 1e-9)
        for means in (self.means, self.mapping.centres):
            means[view] += move
            means[view & 1] += share * move

    def unlearn(self, views: list[int], kept: np.ndarray, kept_views: np.ndarray) -> None:
        """Take these views' means from the `kept` looks alone."""
        self.means[views] = self.weights[views] = 0
        for light in (0, 1):
            weights = self.weights[2 + light :: 2]
            self.means[light] = weights @ self.means[2 + light :: 2] / np.maximum(weights.sum(), 1e-9)
            self.weights[light] = np.minimum(weights.sum(), _MEAN_WINDOW)
        for view, look in zip(kept_views.tolist(), kept, strict=True):
            _move_means(self.means, self.weights, view, look, 1.0, _MEAN_WINDOW)

    def embed(self, vectors: np.ndarray, views: np.ndarray | int, fitted: bool = False) -> np.ndarray:
        """Raw float32 (n, length), and the view of each or of all, to float32 (n, width) of length 1 at the most.

        `fitted` says that they were among the looks of the last `refresh`, or should be treated so.
        """
        return embed(self.mapping, vectors, np.full(len(vectors), views, np.int64), fitted)

    def is_stale(self) -> bool:
        """Whether the scatter, or some view's mean, rests on much more than the mapping does."""
        growth = self._tuning.round_growth
        return self._unused >= max(self.within.count * growth, 4) or _outgrown(self.weights, self._centred, growth)

    def refresh(self, looks: np.ndarray, views: np.ndarray, crowd: float) -> Iterator[None]:
        """Fit the mapping anew, pausing between the steps. `looks` are raw, and show about `crowd` people."""
        self._unused = 0
        self.within.flush()
        tuning, between, old = self._tuning, looks - self._present_centres()[views], self.mapping
        fresh = old._replace(parts=old.parts.copy(), below=old.below.copy(), scales=old.scales.copy())
        for index, part in enumerate(self._slices):
            yield from self._fit(fresh, index, between[:, part], crowd)
        self._centred = self.weights.copy()
        doubt, damping = tuning.mean_doubt / max(self.stays, 1.0), tuning.damping * crowd / (crowd + tuning.large_crowd)
        self.mapping = fresh._replace(centres=self._present_centres(), doubt=doubt, damping=float(damping))
        self.version += 1

    def _present_centres(self) -> np.ndarray:
        """A view that has seen few people is drawn to the site's mean."""
        parents = [light if self.weights[light] else 1 - light for light in (0, 1)]
        site = self.means[np.resize(parents, len(self.means))]
        own = self.weights / (self.weights + np.float32(self._tuning.camera_prior))
        return site + own[:, None] * (self.means - site)

    def _fit(self, mapping: Mapping, index: int, between: np.ndarray, crowd: float) -> Iterator[None]:
        """Set one part of a mapping that is not in use yet."""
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
            return
        yield
        inverse = lapack.strtri(factor, lower=1, overwrite_c=1)[0]
        yield
        # Scaled so that a crop lies about one unit from its track's mean.
        spread = max(size - float(np.einsum("ij,ij->j", inverse, inverse) @ ridge), min(count, size) / 10)
        pack(inverse.T, spread**-0.5, mapping.below[index], mapping.scales[index])
        mapping.parts["leverage"][index] = weight * spread * tuning.novelty


@kernel
def _outgrown(weights: np.ndarray, centred: np.ndarray, growth: float) -> bool:
    return (weights > centred + growth * (centred + 1)).any()


@kernel
def _move_means(
    means: np.ndarray, weights: np.ndarray, view: int, vector: np.ndarray, weight: float, window: float
) -> None:
    for row in {view & 1, view}:
        weights[row] = min(weights[row] + weight, window)
        step, mean = np.float32(weight / weights[row]), means[row]
        for index in range(len(vector)):
            mean[index] += step * (vector[index] - mean[index])
