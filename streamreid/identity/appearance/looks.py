"""Each stay's look, in arrays, and the search through them."""

import faiss
import numpy as np
from msgspec import Struct

from streamreid.features.jit import kernel
from streamreid.identity.appearance.metric import Metric

LOOK = np.dtype(
    [
        ("view", "i8"),
        ("weight", "f8"),  # its crops, each counted by its quality; 0 for a row without a look
        ("commonness", "f8"),  # how far it resembles more strangers than most looks do; in deviations
        ("scale", "f8"),  # of its row in `Looks.packed`
        ("length", "f8"),  # squared, when embedded; under 1 if it is unlike the looks that the metric was fitted to
    ]
)
ALL_ROWS = np.empty(0, np.int64)
_BLOCK = 64  # bytes; a whole number of SIMD registers
_FEW = 4  # times the rows that are wanted, up to which a search costs more than it saves


class Look(Struct, frozen=True, gc=False):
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
        self.packed = np.zeros((rows, -(-metric.width // _BLOCK) * _BLOCK), np.int8)
        """Embedded, in steps of each look's `scale`: comparing looks costs the time to read them."""
        self.table = np.zeros(rows, LOOK)
        self.views, self.weights, self.commonness = (self.table[name] for name in ("view", "weight", "commonness"))
        self._codes = np.zeros((rows, (metric.length + 63) // 64 * 8), np.uint8)

    def grown(self) -> Looks:
        """With as many empty rows again, which, unlike those of `doubled`, stay untouched and so take no memory."""
        larger = Looks(self._metric, 2 * len(self.table))
        for new, old in zip(larger._arrays(), self._arrays(), strict=True):
            new[: len(old)] = old
        return larger

    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.raw, self.packed, self.table, self._codes

    def put(self, row: int, look: Look) -> None:
        _put(self.raw, self.packed, self.table, self._codes, row, look.raw, look.embedded, look.view, look.weight)

    def clear(self, row: int) -> None:
        _clear(*self._arrays(), row)

    def fold(self, row: int, into: int) -> None:
        """Add one row's look to another's of the same view."""
        weight = float(self.weights[row] + self.weights[into])
        raw = self.raw[into] + np.float32(self.weights[row] / weight) * (self.raw[row] - self.raw[into])
        view = int(self.views[into])
        self.put(into, Look(raw, self._metric.embed(raw[None], view)[0], view, min(weight, 100.0)))

    def refresh(self, rows: np.ndarray) -> None:
        """Embed these rows anew, with the metric as it is now."""
        rows = rows[self.weights[rows] > 0]
        embedded = self._metric.embed(self.raw[rows], self.views[rows], fitted=True)
        _pack_all(self.packed, self.table, self._codes, rows, embedded)

    def nearest(self, row: int, count: int, used: int) -> np.ndarray:
        """Rows worth a closer look among the first `used`, by the Hamming distance between signs. Some may be free."""
        if used <= _FEW * count:
            return ALL_ROWS
        return faiss.knn_hamming(self._codes[row : row + 1], self._codes[:used], count, "mc")[1][0]


@kernel
def similarities(packed: np.ndarray, looks: np.ndarray, rows: np.ndarray, others: np.ndarray, half: bool) -> np.ndarray:
    """float32 (rows, others); with `half`, only above the diagonal.

    Fitting the metric to an unusual look would shrink its own direction, and with it the length of any look that points
    the same way. So a shortened look keeps its similarity to its like, and loses only that to others.
    """
    result = np.zeros((len(rows), len(others)), np.float32)
    for j in range(len(others)):
        other = others[j]
        for i in range(j if half else len(rows)):
            row, total = rows[i], np.int32(0)
            for index in range(packed.shape[1]):
                total = np.int32(total + np.int32(packed[row, index]) * np.int32(packed[other, index]))
            product, lengths = total * looks[row].scale * looks[other].scale, looks[row].length * looks[other].length
            aligned = min(product * product / (lengths + 1e-30), 1.0)
            result[i, j] = product / np.sqrt(1 - aligned * (1 - lengths) + 1e-30)
    return result


@kernel
def _put(
    raws: np.ndarray, packed: np.ndarray, looks: np.ndarray, codes: np.ndarray, row: int, raw: np.ndarray,
    embedded: np.ndarray, view: int, weight: float,
) -> None:  # fmt: skip
    for index in range(len(raw)):
        raws[row, index] = raw[index]
    looks[row]["view"], looks[row].weight = view, weight
    _pack(packed, looks, codes, row, embedded)


@kernel
def _clear(raws: np.ndarray, packed: np.ndarray, looks: np.ndarray, codes: np.ndarray, row: int) -> None:
    raws[row], packed[row], codes[row], look = 0, 0, 0, looks[row]
    look["view"], look.weight, look.commonness, look.scale, look.length = 0, 0.0, 0.0, 0.0, 0.0


@kernel
def _pack_all(packed: np.ndarray, looks: np.ndarray, codes: np.ndarray, rows: np.ndarray, embedded: np.ndarray) -> None:
    for index in range(len(rows)):
        _pack(packed, looks, codes, rows[index], embedded[index])


@kernel
def _pack(packed: np.ndarray, looks: np.ndarray, codes: np.ndarray, row: int, vector: np.ndarray) -> None:
    largest, length = np.float32(1e-12), np.float32(0)
    for index in range(len(vector)):
        largest, length = max(largest, abs(vector[index])), length + vector[index] * vector[index]
    looks[row].scale, looks[row].length, steps = largest / 127, length, np.float32(127) / largest
    for index in range(len(vector)):
        packed[row, index] = np.rint(vector[index] * steps)
    for byte in range(min(codes.shape[1], len(vector) // 8)):
        bits = 0
        for bit in range(8):
            bits |= (vector[byte * 8 + bit] > 0) << bit
        codes[row, byte] = bits
