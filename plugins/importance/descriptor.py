"""The paper's descriptor: 6 stripes x (8 colour channels + 8 Gabor + 13 Schmid responses) x 16 bins."""

import cv2
import numpy as np
from scipy.fft import dct

from streamreid.features.jit import kernel

WIDTH, HEIGHT = 48, 128  # VIPeR's
STRIPES, CHANNELS, BINS = 6, 29, 16
TORSO = slice(CHANNELS * BINS, 3 * CHANNELS * BINS)  # the second and third stripes' values
FEATURE_TYPES = {
    "RGB": slice(0, 3),
    "HSV": slice(3, 5),  # V is left out: it nearly repeats Y
    "YCbCr": slice(5, 8),
    "Gabor": slice(8, 16),
    "Schmid": slice(16, 29),
}

# The paper gives no parameters; these are the customary ones of the two banks.
_GABOR = [(0.3, 4, 2), (0.3, 8, 2), (0.4, 4, 1), (0.4, 8, 1)]  # aspect, wavelength, variance; each in two directions
_SCHMID = [
    (sigma, cycles) for sigma, most in ((2, 1), (4, 2), (6, 3), (8, 3), (10, 4)) for cycles in range(1, most + 1)
]
_FULL_RESPONSE = 128.0  # grey levels: the most that a zero-mean filter of unit L1 norm can give


def filter_bank() -> list[np.ndarray]:
    """The 21 texture filters. Each is even in x and in y, has no response to flat grey, and has unit L1 norm."""
    filters = []
    y, x = np.mgrid[-12:13, -12:13]
    for across, along in ((x, y), (y, x)):
        for aspect, wavelength, variance in _GABOR:
            envelope = np.exp(-(across**2 + (aspect * along) ** 2) / (2 * variance))
            filters.append(_balanced(envelope, np.cos(2 * np.pi * across / wavelength)))
    radius = np.hypot(*np.mgrid[-24:25, -24:25])
    for sigma, cycles in _SCHMID:
        filters.append(_balanced(np.exp(-(radius**2) / (2 * sigma**2)), np.cos(np.pi * cycles * radius / sigma)))
    return filters


def _balanced(envelope: np.ndarray, wave: np.ndarray) -> np.ndarray:
    taps = envelope * (wave - np.average(wave, weights=envelope))
    return taps / np.abs(taps).sum()


def _gains(taps: np.ndarray) -> np.ndarray:
    """What an even filter multiplies each cosine-transform coefficient of a crop by."""
    offsets = np.arange(len(taps)) - len(taps) // 2
    down, across = (np.cos(np.pi * np.outer(np.arange(side), offsets) / side) for side in (HEIGHT, WIDTH))
    return down @ taps @ across.T


class StripeHistograms:
    """The extractor `liu`. Values are ordered by stripe, channel and bin, and each histogram sums to 1."""

    name = "liu"
    size = (WIDTH, HEIGHT)
    length = STRIPES * CHANNELS * BINS

    def __init__(self) -> None:
        self._down, self._across = (
            dct(np.eye(side, dtype=np.float32), axis=0, norm="ortho") for side in (HEIGHT, WIDTH)
        )
        self._gains = np.stack([_gains(taps) for taps in filter_bank()], axis=1).astype(np.float32)

    def describe(self, crops: np.ndarray) -> np.ndarray:
        histograms = np.zeros((len(crops), STRIPES, CHANNELS, BINS), np.float32)
        for crop, out in zip(crops, histograms, strict=True):
            luma_chroma = cv2.cvtColor(crop, cv2.COLOR_BGR2YCrCb)
            colours = cv2.merge([crop, cv2.cvtColor(crop, cv2.COLOR_BGR2HSV_FULL), luma_chroma])
            _count(colours, self.responses(luma_chroma[..., 0]), out)
        return histograms.reshape(len(crops), self.length)

    def responses(self, luminance: np.ndarray) -> np.ndarray:
        """Every filter's response with mirrored borders, as float32 (height, 21, width).

        Even filters are diagonal in the cosine basis, so the whole bank is two matrix products, however wide it is.
        """
        spectrum = self._down @ luminance.astype(np.float32) @ self._across.T
        rows = (self._gains * spectrum[:, None]).reshape(-1, WIDTH) @ self._across
        return (self._down.T @ rows.reshape(HEIGHT, -1)).reshape(HEIGHT, -1, WIDTH)


@kernel
def _count(colours: np.ndarray, responses: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` (stripes, channels, bins) from `colours` (height, width, BGR HSV YCrCb) and the filter responses."""
    levels = np.empty((CHANNELS, WIDTH), np.uint8)
    counts = np.zeros((STRIPES, CHANNELS, BINS), np.int32)
    for y in range(HEIGHT):
        for channel, plane in enumerate((2, 1, 0, 3, 4, 6, 8, 7)):
            for x in range(WIDTH):
                levels[channel, x] = colours[y, x, plane] >> 4
        for texture in range(CHANNELS - 8):
            response, level = responses[y, texture], levels[8 + texture]
            for x in range(WIDTH):
                level[x] = min(np.int32(abs(response[x]) * np.float32(BINS / _FULL_RESPONSE)), BINS - 1)
        stripe = counts[y * STRIPES // HEIGHT]
        for x in range(WIDTH):
            for channel in range(CHANNELS):  # innermost, so that no increment waits for the one before
                stripe[channel, levels[channel, x]] += 1
    for index in range(STRIPES):
        out[index] = counts[index] / counts[index, 0].sum()


def by_type(weights: np.ndarray) -> np.ndarray:
    """The sum of one value per feature over each stripe and feature type: (stripes, types)."""
    channels = weights.reshape(STRIPES, CHANNELS, BINS).sum(axis=2)
    return np.stack([channels[:, kind].sum(axis=1) for kind in FEATURE_TYPES.values()], axis=1)
