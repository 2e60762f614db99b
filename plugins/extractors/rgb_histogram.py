"""Bäuml and Stiefelhagen's baseline: one 8x8x8 colour histogram of the whole box."""

import cv2
import numpy as np

_BINS = 8


class RgbHistogram:
    name = "rgb-histogram"
    size = (32, 64)
    length = _BINS**3

    def bag(self, crop: np.ndarray) -> np.ndarray:
        """float32 (1, 512): the share of the pixels in each bin."""
        counts = cv2.calcHist([crop], [0, 1, 2], None, [_BINS] * 3, [0, 256] * 3)
        return counts.reshape(1, -1) / np.float32(crop.shape[0] * crop.shape[1])

    def describe(self, crops: np.ndarray) -> np.ndarray:
        """The square roots of the shares: unit vectors, whose distances are Hellinger's."""
        return np.sqrt(np.array([self.bag(crop) for crop in crops], np.float32).reshape(-1, self.length))
