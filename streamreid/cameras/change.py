"""Tells whether anything in a picture has moved, through sensor noise and changing light."""

import cv2
import numpy as np

from streamreid.inputs.lazy_image import Image, thumbnail

_SIDE = 320  # pixels, of the longer side. The smallest person whom a detector finds is then about 5 by 14
_LIGHT = (31, 31)  # pixels; a change that is even over so much of the picture is one of light
_DARK = 16  # grey levels added to both pictures, so that the ratio of two dark places is not noise
_FAINTEST = 7  # grey levels; a new key frame changes a still picture by less
_NOISE = 9  # times the median change, which is six standard deviations
_FEWEST = 5  # pixels


def glance(image: Image) -> np.ndarray:
    """What `has_moved` compares."""
    height, width = image.shape[:2]
    scale = min(1, _SIDE / max(height, width))
    small = thumbnail(image, (max(1, round(width * scale)), max(1, round(height * scale))))
    return cv2.blur(small.astype(np.float32) + _DARK, (3, 3))


def has_moved(before: np.ndarray, after: np.ndarray) -> bool:
    change = cv2.absdiff(after, before * (cv2.blur(after, _LIGHT) / cv2.blur(before, _LIGHT)))
    noise = float(np.median(change[::8, ::8]))
    # Noise is alike everywhere, so a change that is large everywhere is not allowed to raise the bar without end.
    return bool(np.count_nonzero(change > min(max(_FAINTEST, _NOISE * noise), 5 * _FAINTEST)) >= _FEWEST)
