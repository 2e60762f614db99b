"""Each stay's look, in arrays, and the search through them."""

from dataclasses import dataclass

import faiss
import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.appearance.metric import Metric

LOOK = np.dtype(
    [
        ("view", "i8"),
        ("weight", "f8"),  # its crops, each counted by its quality; 0 for a row without a look
        ("commonness", "f8"),  # how far it resembles more strangers than most looks do; in deviations
    ]
)


@dataclass(frozen=True, slots=True)
class Look:
    """The weighted mean of some crops from one view."""

    raw: np.ndarray
    embedded: np.ndarray
    view: int
    weight: float


class Looks:
    """One row a stay. Unused rows take address space only."""

    def __init__(self, metric: Metric, rows: int) -> None:
        self._metric = metric
        self.raw = np.zeros((rows, metric.length), np.float32)
        self.embedded = np.zeros((rows, metric.width), np.float32)
        self.table = np.zeros(rows, LOOK)
        self.views, self.weights = self.table["view"], self.table["weight"]
        self._codes = np.zeros((rows, (metric.length + 63) // 64 * 8), np.uint8)

    def grown(self) -> "Looks":
        """With as many empty rows again, which, unlike those of `doubled`, stay untouched and so take no memory."""
        larger = Looks(self._metric, 2 * len(self.table))
        for new, old in zip(larger._arrays(), self._arrays(), strict=True):
            new[: len(old)] = old
        return larger

    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self.raw, self.embedded, self.table, self._codes

    def put(self, row: int, look: Look) -> None:
        self.raw[row], self.embedded[row] = look.raw, look.embedded
        self.views[row], self.weights[row] = look.view, look.weight
        _encode(self.embedded, self._codes, row)

    def set_commonness(self, rows: np.ndarray | int, values: np.ndarray | float) -> None:
        self.table["commonness"][rows] = values

    def clear(self, row: int) -> None:
        for array in self._arrays():
            array[row] = 0

    def fold(self, row: int, into: int) -> None:
        """Add one row's look to another's of the same view."""
        weight = self.weights[row] + self.weights[into]
        raw = self.raw[into] + np.float32(self.weights[row] / weight) * (self.raw[row] - self.raw[into])
        view = int(self.views[into])
        self.put(into, Look(raw, self._metric.embed(raw[None], view)[0], view, min(weight, 100.0)))

    def refresh(self, rows: np.ndarray) -> None:
        """Embed these rows anew, with the metric as it is now."""
        rows = rows[self.weights[rows] > 0]
        self.embedded[rows] = self._metric.embed(self.raw[rows], self.views[rows], fitted=True)
        for row in rows.tolist():
            _encode(self.embedded, self._codes, row)

    def nearest(self, row: int, count: int, used: int) -> np.ndarray:
        """Rows worth a closer look among the first `used`, by the Hamming distance between signs. Some may be free."""
        if used <= count:
            return np.arange(used)
        return faiss.knn_hamming(self._codes[row : row + 1], self._codes[:used], count)[1][0]

    def similarities(self, rows: np.ndarray, others: np.ndarray, half: bool = False) -> np.ndarray:
        """float32 (rows, others); with `half`, only above the diagonal."""
        return _similarities(self.embedded, rows, others, half)


@kernel
def _similarities(embedded: np.ndarray, rows: np.ndarray, others: np.ndarray, half: bool) -> np.ndarray:
    result = np.zeros((len(rows), len(others)), np.float32)
    for j, other in enumerate(others):
        second = embedded[other]
        for i in range(j if half else len(rows)):
            first, total = embedded[rows[i]], np.float32(0)
            for index in range(len(first)):
                total += first[index] * second[index]
            result[i, j] = total
    return result


@kernel
def _encode(embedded: np.ndarray, codes: np.ndarray, row: int) -> None:
    vector, code = embedded[row], codes[row]
    for byte in range(min(len(code), len(vector) // 8)):
        bits = 0
        for bit in range(8):
            bits |= (vector[byte * 8 + bit] > 0) << bit
        code[byte] = bits
