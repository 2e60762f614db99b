"""Fuses a stay's crops into one look. Its latest crops stay apart, so that it can be cut between any two."""

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.appearance.looks import Look
from streamreid.identity.appearance.metric import Metric
from streamreid.identity.tracking.following import Moment

_APART = 10  # rows; the first holds all that is older than the others
_MEMORY = 40.0  # crops, over which that row's mean is taken
_BLURRED = 0.5  # of a track's usual sharpness, below which a crop counts for less
_LEAST_WORTH = 0.02


class Fusion:
    def __init__(self, metric: Metric, view: int) -> None:
        self._metric, self.view = metric, view
        self._raw = np.empty((_APART, metric.length), np.float32)
        self._embedded = np.empty((_APART, metric.width), np.float32)
        self._weights = np.zeros(_APART)
        self._version = metric.version
        self._sharpness = 0.0
        self.moments: list[Moment] = []
        """For each row, the riskiest moment since the row before."""
        self.crops = 0
        self.weight = 0.0

    def worth(self, quality: float, sharpness: float) -> float:
        """The weight of a new crop: less if it is partly hidden, or blurred beside the track's others."""
        blur = min(sharpness / (_BLURRED * self._sharpness), 1.0) if self._sharpness else 1.0
        self._sharpness += (sharpness - self._sharpness) / min(self.crops + 1, 5)
        return max(quality**2 * blur, _LEAST_WORTH)

    def add(self, vector: np.ndarray, weight: float, moment: Moment) -> tuple[Look, np.ndarray]:
        """Returns the look with this crop in it, and the crop's term of the scatter about that look."""
        count = len(self.moments)
        if self._version != self._metric.version and count:
            self._embedded[:count] = self._metric.embed(self._raw[:count], self.view)
        self._version = self._metric.version
        if count == _APART:
            _fold_oldest(self._raw, self._embedded, self._weights, _MEMORY)
            del self.moments[1]
            count -= 1
        both, residual = _add(self._raw, self._weights, count, vector, weight)
        self._embedded[count], embedded = self._metric.embed(both, self.view)
        self.moments.append(moment)
        self.crops += 1
        self.weight += weight
        return Look(both[1], embedded, self.view, min(self.weight, _MEMORY)), residual

    def cuts(self) -> np.ndarray:
        """(rows - 1, 4): for a cut before each row but the first, its sides' similarity and weights, and its odds."""
        return _cuts(self._embedded, self._weights, np.array([moment.odds for moment in self.moments]))

    def sides(self, row: int) -> tuple[Look, Look]:
        """The look of the crops before a row, and of those from it on."""
        sides = slice(0, row), slice(row, len(self.moments))
        raws = np.array(
            [self._weights[side] @ self._raw[side] / self._weights[side].sum() for side in sides], np.float32
        )
        before, after = (
            Look(raw, embedded, self.view, float(self._weights[side].sum()))
            for raw, embedded, side in zip(raws, self._metric.embed(raws, self.view), sides, strict=True)
        )
        return before, after

    def cut(self, row: int) -> None:
        """Keep only the crops from a row on."""
        self.moments = self.moments[row:]
        self.crops = len(self.moments)
        for array in (self._raw, self._embedded, self._weights):
            array[: self.crops] = array[row : row + self.crops]
        self.weight = float(self._weights[: self.crops].sum())


@kernel
def _add(
    raw: np.ndarray, weights: np.ndarray, count: int, vector: np.ndarray, weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """Store a crop in row `count`. Returns it above the new mean, and its term of the scatter (Welford)."""
    both, before = np.zeros((2, len(vector)), np.float32), weights[:count].sum()
    mean = both[1]
    for row in range(count):
        share = np.float32(weights[row] / before)
        for index in range(len(mean)):
            mean[index] += share * raw[row, index]
    residual = np.empty_like(vector)
    step, scale = np.float32(weight / (before + weight)), np.float32(np.sqrt(before * weight / (before + weight)))
    for index in range(len(mean)):
        difference = vector[index] - mean[index]
        raw[count, index] = both[0, index] = vector[index]
        mean[index] += step * difference
        residual[index] = scale * difference
    weights[count] = weight
    return both, residual


@kernel
def _fold_oldest(raw: np.ndarray, embedded: np.ndarray, weights: np.ndarray, memory: float) -> None:
    share = np.float32(weights[1] / (weights[0] + weights[1]))
    for rows in (raw, embedded):
        for index in range(rows.shape[1]):
            rows[0, index] += share * (rows[1, index] - rows[0, index])
        for row in range(1, len(rows) - 1):
            for index in range(rows.shape[1]):
                rows[row, index] = rows[row + 1, index]
    weights[0] = min(weights[0] + weights[1], memory)
    for row in range(1, len(weights) - 1):
        weights[row] = weights[row + 1]


@kernel
def _cuts(embedded: np.ndarray, weights: np.ndarray, odds: np.ndarray) -> np.ndarray:
    count = len(odds)
    result = np.empty((count - 1, 4))
    result[:, 3] = odds[1:]
    head, tail = np.zeros(embedded.shape[1], np.float32), np.zeros(embedded.shape[1], np.float32)
    for row in range(count):
        for index in range(len(tail)):
            tail[index] += np.float32(weights[row]) * embedded[row, index]
    for row in range(count - 1):
        both = heads = tails = np.float32(0)
        for index in range(len(tail)):
            moved = np.float32(weights[row]) * embedded[row, index]
            head[index] += moved
            tail[index] -= moved
            both += head[index] * tail[index]
            heads += head[index] * head[index]
            tails += tail[index] * tail[index]
        result[row, 0] = both / np.sqrt(heads * tails + 1e-20)
        result[row, 1], result[row, 2] = weights[: row + 1].sum(), weights[row + 1 : count].sum()
    return result
