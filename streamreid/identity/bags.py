"""Each person's bag of appearances, in arrays, and the search through them."""

import faiss
import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.calibration import OTHER_CAMERA, OTHER_LIGHT, SAME_VIEW
from streamreid.identity.metric import Metric

SIZE = 8
"""Appearances in a bag. Each is the mean of several crops."""
_CANDIDATES = 24
_NEAREST_SHARE = 0.15


class Bags:
    """One slot a person. Unused slots take address space only."""

    def __init__(self, metric: Metric, slots: int) -> None:
        self.metric = metric
        self.raw = np.zeros((slots, SIZE, metric.length), np.float32)
        self.embedded = np.zeros((slots, SIZE, metric.width), np.float32)
        self.views = np.zeros((slots, SIZE), np.int64)
        self.owners = np.zeros((slots, SIZE), np.int64)
        """The stay that brought each appearance, which must not be matched against it."""
        self.crops = np.zeros((slots, SIZE), np.float32)
        """The crops behind each appearance; 0 marks a free place."""
        self._codes = np.zeros((slots, (metric.length + 63) // 64 * 8), np.uint8)
        self._free: list[int] = []
        self.used = 0

    def take_slot(self) -> int:
        if self._free:
            return self._free.pop()
        self.used += 1
        return self.used - 1

    def release(self, slot: int) -> None:
        for array in (self.raw, self.embedded, self.views, self.owners, self.crops, self._codes):
            array[slot] = 0
        self._free.append(slot)

    def put(self, slot: int, raw: np.ndarray, embedded: np.ndarray, view: int, owner: int, crops: float) -> None:
        """Replace the owner's appearance, or add one."""
        _put(*self._bag(slot), raw, embedded, view, owner, crops)
        _encode(self.embedded[slot], self.crops[slot], self._codes[slot])

    def _bag(self, slot: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.raw[slot], self.embedded[slot], self.views[slot], self.owners[slot], self.crops[slot]

    def seal(self, slot: int, owner: int) -> None:
        """Let the owner's next appearance stand beside its last, not in its place."""
        owners = self.owners[slot]
        owners[owners == owner] = -owner

    def withdraw(self, slot: int, owner: int) -> None:
        self.crops[slot, np.abs(self.owners[slot]) == owner] = 0
        _encode(self.embedded[slot], self.crops[slot], self._codes[slot])

    def has_others(self, slot: int, owner: int) -> bool:
        return bool(self.crops[slot, np.abs(self.owners[slot]) != owner].any())

    def centres(self, slot: int) -> tuple[np.ndarray, list[int], list[float]]:
        """For each view in a bag: the unit centre of its appearances, the view, and the crops behind it."""
        centres, views, crops = _centres(self.embedded[slot], self.views[slot], self.crops[slot])
        return centres, views.tolist(), crops.tolist()

    def pour(self, source: int, target: int) -> None:
        for raw, embedded, view, owner, crops in zip(*self._bag(source), strict=True):
            if crops:
                self.put(target, raw, embedded, int(view), int(owner), float(crops))

    def refresh(self, slot: int) -> None:
        """Embed a bag anew, with the metric as it is now."""
        held = self.crops[slot] > 0
        self.embedded[slot, held] = self.metric.embed(self.raw[slot, held], self.views[slot, held])
        _encode(self.embedded[slot], self.crops[slot], self._codes[slot])

    def refresh_all(self) -> None:
        for slot in range(self.used):
            self.refresh(slot)

    def candidates(self, query: np.ndarray, at_least: int = 0) -> list[int]:
        """Slots worth a closer look, by the Hamming distance between signs. Some may be free."""
        count = max(at_least, _CANDIDATES)
        if self.used <= count:
            return list(range(self.used))
        code = np.empty((1, self._codes.shape[1]), np.uint8)
        _encode(query[None], np.ones(1, np.float32), code[0])
        return faiss.knn_hamming(code, self._codes[: self.used], count)[1][0].tolist()

    def similarities(self, query: np.ndarray, view: int, owner: int, slots: list[int]) -> np.ndarray:
        """(slots, kinds): the query against the appearances of each kind in each bag; NaN where there is none."""
        chosen = np.array(slots, np.int64)
        return _compare(self.embedded, self.views, self.owners, self.crops, chosen, query, view, owner, _NEAREST_SHARE)


@kernel
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return total  # type: ignore[return-value]


@kernel
def _compare(
    embedded: np.ndarray,
    views: np.ndarray,
    owners: np.ndarray,
    crops: np.ndarray,
    slots: np.ndarray,
    query: np.ndarray,
    view: int,
    owner: int,
    nearest_share: float,
) -> np.ndarray:
    """A blend of the cosine to the nearest appearance, which finds the same pose, and to their centre."""
    result = np.full((len(slots), 3), np.nan)
    centres = np.empty((3, len(query)), np.float32)
    for row, slot in enumerate(slots):
        for place in range(SIZE):
            if crops[slot, place] == 0 or abs(owners[slot, place]) == owner:
                continue
            other, vector = views[slot, place], embedded[slot, place]
            kind = SAME_VIEW if other == view else OTHER_LIGHT if (other ^ view) & 1 else OTHER_CAMERA
            cosine, weight, centre = _dot(query, vector), np.sqrt(crops[slot, place]), centres[kind]
            if np.isnan(result[row, kind]):
                centre[:] = 0
                result[row, kind] = cosine
            result[row, kind] = max(result[row, kind], cosine)
            for index in range(len(vector)):
                centre[index] += weight * vector[index]
        for kind in range(3):
            if not np.isnan(result[row, kind]):
                cosine = _dot(query, centres[kind]) / np.sqrt(_dot(centres[kind], centres[kind]) + 1e-12)
                result[row, kind] = nearest_share * result[row, kind] + (1 - nearest_share) * cosine
    return result


@kernel
def _centres(embedded: np.ndarray, views: np.ndarray, crops: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    seen = np.unique(views[crops > 0])
    centres, totals = np.zeros((len(seen), embedded.shape[1]), np.float32), np.zeros(len(seen))
    for row, view in enumerate(seen):
        for place in range(SIZE):
            if views[place] == view:
                centres[row] += np.sqrt(crops[place]) * embedded[place]
                totals[row] += crops[place]
        centres[row] /= np.sqrt(_dot(centres[row], centres[row]) + 1e-12)
    return centres, seen, totals


@kernel
def _encode(embedded: np.ndarray, crops: np.ndarray, code: np.ndarray) -> None:
    centre = np.zeros(max(len(code) * 8, embedded.shape[1]), np.float32)
    for place in range(len(crops)):
        weight, vector = np.sqrt(crops[place]), embedded[place]
        for index in range(len(vector)):
            centre[index] += weight * vector[index]
    for byte in range(len(code)):
        bits = 0
        for bit in range(8):
            bits |= (centre[byte * 8 + bit] > 0) << bit
        code[byte] = bits


@kernel
def _put(
    raws: np.ndarray,
    embeddeds: np.ndarray,
    views: np.ndarray,
    owners: np.ndarray,
    crops: np.ndarray,
    raw: np.ndarray,
    embedded: np.ndarray,
    view: int,
    owner: int,
    count: float,
) -> None:
    place = int(np.argmin(crops))
    for held in range(SIZE):
        if crops[held] > 0 and owner > 0 and owners[held] == owner:
            place = held
            crops[held] = 0
    if crops[place] > 0:
        # Full: fold the two most alike of one view into one, so that the bag stays varied.
        keep, best = -1, -2.0
        for i in range(SIZE):
            for j in range(i):
                cosine = _dot(embeddeds[i], embeddeds[j])
                if views[i] == views[j] and cosine > best:
                    best = cosine
                    keep, place = (i, j) if crops[i] >= crops[j] else (j, i)
        if keep >= 0:
            share = crops[place] / (crops[keep] + crops[place])
            raws[keep] += share * (raws[place] - raws[keep])
            embeddeds[keep] += share * (embeddeds[place] - embeddeds[keep])
            embeddeds[keep] /= np.sqrt(_dot(embeddeds[keep], embeddeds[keep]) + 1e-12)
            crops[keep] = min(crops[keep] + crops[place], 100)
            owners[keep] = -abs(owners[keep])
    raws[place], embeddeds[place], views[place], owners[place], crops[place] = raw, embedded, view, owner, count
