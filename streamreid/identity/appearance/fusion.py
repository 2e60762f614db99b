"""Fuses a stay's crops into one look. Its latest crops stay apart, so that it can be cut between any two."""

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.appearance.looks import Look
from streamreid.identity.appearance.mapping import Mapping, embed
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
        self._weights, self._odds = np.zeros((2, _APART))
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
        metric, count = self._metric, len(self.moments)
        if self._version != metric.version and count:
            self._embedded[:count] = metric.embed(self._raw[:count], self.view)
        self._version = metric.version
        raw, embedded, residual = _add(
            metric.mapping, self._raw, self._embedded, self._weights, self._odds, count, self.view, vector, weight,
            moment.odds,
        )  # fmt: skip
        if count == _APART:
            del self.moments[1]
        self.moments.append(moment)
        self.crops += 1
        self.weight += weight
        return Look(raw, embedded, self.view, min(self.weight, _MEMORY)), residual

    def shift(self, move: np.ndarray) -> None:
        """Add a raw vector to every crop."""
        self._raw[: len(self.moments)] += move
        self._version = -1

    def cuts(self) -> np.ndarray:
        """(rows - 1, 4): for a cut before each row but the first, its sides' similarity and weights, and its odds."""
        return _cuts(self._embedded, self._weights, self._odds, len(self.moments))

    def sides(self, row: int) -> tuple[Look, Look]:
        """The look of the crops before a row, and of those from it on."""
        mapping, count = self._metric.mapping, len(self.moments)
        raw, embedded, weights = _sides(mapping, self._raw, self._weights, row, count, self.view)
        return Look(raw[0], embedded[0], self.view, weights[0]), Look(raw[1], embedded[1], self.view, weights[1])

    def cut(self, row: int) -> None:
        """Keep only the crops from a row on."""
        self.moments = self.moments[row:]
        self.crops = len(self.moments)
        for array in (self._raw, self._embedded, self._weights, self._odds):
            array[: self.crops] = array[row : row + self.crops]
        self.weight = float(self._weights[: self.crops].sum())


@kernel
def _mean(raw: np.ndarray, weights: np.ndarray, start: int, stop: int, mean: np.ndarray) -> float:
    """Add the weighted mean of some rows to `mean`, and return their weight."""
    total = weights[start:stop].sum()
    for row in range(start, stop):
        share = np.float32(weights[row] / total)
        for index in range(len(mean)):
            mean[index] += share * raw[row, index]
    return total


@kernel
def _sides(
    mapping: Mapping, raw: np.ndarray, weights: np.ndarray, row: int, count: int, view: int
) -> tuple[np.ndarray, np.ndarray, tuple[float, float]]:
    means = np.zeros((2, raw.shape[1]), np.float32)
    totals = _mean(raw, weights, 0, row, means[0]), _mean(raw, weights, row, count, means[1])
    return means, embed(mapping, means, np.full(2, view), False), totals


@kernel
def _add(
    mapping: Mapping, raw: np.ndarray, embedded: np.ndarray, weights: np.ndarray, odds: np.ndarray, count: int,
    view: int, vector: np.ndarray, weight: float, swap_odds: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """Store a crop after `count` rows. Returns the new mean, raw and embedded, and the crop's term of the scatter."""
    if count == _APART:
        _fold_oldest(raw, embedded, weights, odds)
        count -= 1
    both = np.zeros((2, len(vector)), np.float32)
    mean = both[1]
    before = _mean(raw, weights, 0, count, mean)
    residual = np.empty_like(vector)  # by Welford's method
    step, scale = np.float32(weight / (before + weight)), np.float32(np.sqrt(before * weight / (before + weight)))
    for index in range(len(mean)):
        difference = vector[index] - mean[index]
        raw[count, index] = both[0, index] = vector[index]
        mean[index] += step * difference
        residual[index] = scale * difference
    weights[count], odds[count] = weight, swap_odds
    mapped = embed(mapping, both, np.full(2, view), False)
    for index in range(mapped.shape[1]):
        embedded[count, index] = mapped[0, index]
    return mean, mapped[1], residual


@kernel
def _fold_oldest(raw: np.ndarray, embedded: np.ndarray, weights: np.ndarray, odds: np.ndarray) -> None:
    share = np.float32(weights[1] / (weights[0] + weights[1]))
    for rows in (raw, embedded):
        for index in range(rows.shape[1]):
            rows[0, index] += share * (rows[1, index] - rows[0, index])
        for row in range(1, len(rows) - 1):
            for index in range(rows.shape[1]):
                rows[row, index] = rows[row + 1, index]
    weights[0] = min(weights[0] + weights[1], _MEMORY)
    for row in range(1, len(weights) - 1):
        weights[row], odds[row] = weights[row + 1], odds[row + 1]


@kernel
def _cuts(embedded: np.ndarray, weights: np.ndarray, odds: np.ndarray, count: int) -> np.ndarray:
    result = np.empty((count - 1, 4))
    result[:, 3] = odds[1:count]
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
