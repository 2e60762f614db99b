"""Evens out cameras' colour and contrast: each channel is mapped to its quantile among that camera's people."""

from collections.abc import Iterable

import numpy as np

from streamreid.features.jit import kernel

_LEVELS = 256
_GREY_SPREAD = 3  # levels by which the channels of a compressed grey picture may differ
_PRIOR_CROPS = 30.0
_WINDOW_CROPS = 2000.0
_YOUNG_CROPS = 120.0
_LEAST_CROPS = 4.0  # between two steps of the curves
_YOUNG_STEP, _STEP = 0.3, 0.01  # the share of all crops before, that young curves and others wait for
# Before anything is seen, clothes are taken to be mostly dark.
_PRIOR = (1 / (np.arange(_LEVELS) + 32) / (1 / (np.arange(_LEVELS) + 32)).sum()).astype(np.float32)


class Tone:
    """One camera's running histograms, (2, 3, 256): of its colour pictures, then of its grey ones."""

    def __init__(self) -> None:
        self.histograms, self.applied = np.zeros((2, 2, 3, _LEVELS), np.float32)
        """`applied` holds those that the curves were made from."""
        self._seen, self._waiting = [0.0, 0.0], [0.0, 0.0]  # the crops in those, and the crops since
        self._young = [True, True]
        self.refresh()

    def learn(self, histogram: np.ndarray, grey: bool, weight: float) -> None:
        _blend(self.histograms[int(grey)], histogram, weight, _WINDOW_CROPS)
        self._waiting[grey] += weight

    def is_young(self, grey: bool) -> bool:
        """Whether the curves rest on so few crops that they still move far."""
        return self._young[grey]

    def is_stale(self, grey: bool) -> bool:
        """Young curves wait for a large step; others follow the light closely."""
        return self._waiting[grey] > max(self._seen[grey] * (_YOUNG_STEP if self._young[grey] else _STEP), _LEAST_CROPS)

    def put_off(self, grey: bool) -> None:
        self._waiting[grey] -= _LEAST_CROPS / 2

    def refresh(self, lights: Iterable[bool] = (False, True), varied: bool = False) -> None:
        """`varied` says that the crops show so many people that the curves are young no longer."""
        for light in map(int, lights):
            self.applied[light] = self.histograms[light]
            self._seen[light], self._waiting[light] = float(self.applied[light, 0].sum()), 0.0
            self._young[light] &= self._seen[light] < _YOUNG_CROPS and not varied
        self.curves = _curves(self.applied, _PRIOR, _PRIOR_CROPS)  # a new array: a worker may be reading the last


@kernel
def _blend(running: np.ndarray, histogram: np.ndarray, weight: float, window: float) -> None:
    keep, share = np.float32(1 - weight / window), np.float32(weight)
    for channel in range(3):
        for level in range(_LEVELS):
            running[channel, level] = running[channel, level] * keep + histogram[channel, level] * share + 1e-20


@kernel
def _curves(histograms: np.ndarray, prior: np.ndarray, prior_crops: float) -> np.ndarray:
    curves = np.empty(histograms.shape, np.uint8)
    for grey in range(2):
        for channel in range(3):
            seen = histograms[grey, channel]
            # The prior keeps a tenth of the weight, so that colours not yet seen stay apart.
            density = seen + prior * np.float32(prior_crops + seen.sum() / 10)
            scale, below = 255 / density.sum(), 0.0
            for level in range(_LEVELS):
                curves[grey, channel, level] = (below + density[level] / 2) * scale + 0.5
                below += density[level]
    return curves


@kernel
def survey(crops: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For BGR uint8 crops: the histograms (n, 3, 256) of their middles, whether each is grey, and its sharpness."""
    count, height, width, _ = crops.shape
    histograms = np.zeros((count, 3, _LEVELS), np.float32)
    grey, sharpness = np.empty(count, np.bool_), np.empty(count, np.float32)
    rows, columns = range(height // 8, height * 7 // 8, max(height // 24, 1)), range(width // 3, width * 2 // 3)
    share = np.float32(1 / (len(rows) * len(columns)))
    for index in range(count):
        crop, spread, edges = crops[index], 0, 0
        for y in rows:
            for x in range(1, width - 1):
                blue, green, red = crop[y, x, 0] + 0, crop[y, x, 1] + 0, crop[y, x, 2] + 0  # no longer uint8
                spread = max(spread, abs(blue - green), abs(red - green))
                edges += abs(2 * green - crop[y, x - 1, 1] - crop[y, x + 1, 1])
            for x in columns:
                for channel in range(3):
                    histograms[index, channel, crop[y, x, channel]] += share
        grey[index], sharpness[index] = spread <= _GREY_SPREAD, edges / (len(rows) * width)
    return histograms, grey, sharpness


@kernel
def correct(crops: np.ndarray, grey: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """The crops with `Tone.curves` applied."""
    result = np.empty_like(crops)
    for index in range(len(crops)):
        curve = curves[int(grey[index])].reshape(-1)
        source, target = crops[index].reshape(-1), result[index].reshape(-1)
        for pixel in range(len(source) // 3):
            for channel in range(3):
                target[3 * pixel + channel] = curve[np.uint64(channel * _LEVELS + source[3 * pixel + channel])]
    return result
