"""Evens out cameras' colour and contrast: each channel is mapped to its quantile among that camera's people."""

import numpy as np

from streamreid.features.jit import kernel

_LEVELS = 256
_GREY_SPREAD = 3  # levels by which the channels of a compressed grey picture may differ
_PRIOR_CROPS = 30.0
_WINDOW_CROPS = 2000.0
# Before anything is seen, clothes are taken to be mostly dark.
_PRIOR = (1 / (np.arange(_LEVELS) + 32) / (1 / (np.arange(_LEVELS) + 32)).sum()).astype(np.float32)


class Tone:
    """One camera's running histograms, (2, 3, 256): of its colour pictures, then of its grey ones."""

    def __init__(self) -> None:
        self.histograms = np.zeros((2, 3, _LEVELS), np.float32)
        self.curves = _curves(self.histograms, _PRIOR, _PRIOR_CROPS)
        self._waiting = 0.0

    def learn(self, histogram: np.ndarray, grey: bool, weight: float) -> None:
        seen = _blend(self.histograms[int(grey)], histogram, weight, _WINDOW_CROPS)
        self._waiting += weight
        if self._waiting > seen / 100:
            self.refresh()

    def refresh(self) -> None:
        self._waiting = 0.0
        self.curves = _curves(self.histograms, _PRIOR, _PRIOR_CROPS)  # a new array: a worker may be reading the last


@kernel
def _blend(running: np.ndarray, histogram: np.ndarray, weight: float, window: float) -> float:
    keep, share = np.float32(1 - weight / window), np.float32(weight)
    for channel in range(3):
        for level in range(_LEVELS):
            running[channel, level] = running[channel, level] * keep + histogram[channel, level] * share + 1e-20
    return running[0].sum()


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
    for index, crop in enumerate(crops):
        spread = edges = 0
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
    pixels = crops.reshape(len(crops), crops.shape[1] * crops.shape[2], 3)
    result = np.empty_like(pixels)
    for index in range(len(pixels)):
        curve, source, target = curves[int(grey[index])], pixels[index], result[index]
        for pixel in range(len(source)):
            for channel in range(3):
                target[pixel, channel] = curve[channel, source[pixel, channel]]
    return result.reshape(crops.shape)
