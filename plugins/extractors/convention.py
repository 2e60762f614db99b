"""Establishes how a re-identification network wants its pixels, where the user has not said."""

from collections.abc import Callable

import cv2
import numpy as np

from streamreid.synthetic.figures import draw_person
from streamreid_plugins.extractors.pixels import BGR_FRACTIONS, BGR_LEVELS, IMAGENET, RGB_FRACTIONS, RGB_LEVELS, Pixels

Run = Callable[[np.ndarray, Pixels], np.ndarray]
"""BGR (n, height, width, 3), and how to scale it, to a graph's output."""

_MEAN, _DEVIATION = np.array(IMAGENET.mean[::-1]), np.array(IMAGENET.deviation[::-1])
_CLOSE = 0.02  # deviations: a mean may be rounded to whole levels
_RIVALS = {
    "levels of 0 to 255": RGB_LEVELS,
    "levels of 0 to 1": RGB_FRACTIONS,
    "levels of 0 to 255 less their mean": Pixels("rgb", IMAGENET.mean),
}
_PEOPLE = 12
# OSNet's confusion is about 0.001 with the right pixels, and 0.09 to 0.4 when they are scaled twice. Networks that
# were not trained on people are confused with any, by amounts that differ up to five times.
_CONFUSED, _CLEARER = 0.05, 15


def establish(prepare: Run | None, embed: Run, size: tuple[int, int]) -> Pixels:
    """`prepare` runs the graph up to its first layer, if anything comes before that; `embed` gives unit vectors.

    Raises ValueError, with the reason, where a guess could not be trusted.
    """
    if prepare and not _changes_nothing(prepare, size):
        return _shown(prepare, size)
    # A graph that does nothing to its pixels is torchreid's, unless the scaling was learned or folded into a layer.
    crops = _drawn_people(size)
    if (confusion := _confusion(embed(crops, IMAGENET))) > _CONFUSED:
        for name, rival in _RIVALS.items():
            if _confusion(embed(crops, rival)) < confusion / _CLEARER:
                raise ValueError(f"it tells people apart with {name}, and not with torchreid's scaling")
    return IMAGENET


def _flat(colour: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.broadcast_to(colour, (1, size[1], size[0], 3))


def _changes_nothing(prepare: Run, size: tuple[int, int]) -> bool:
    """In any order of axes, the first value is of the first channel and the last is of the last."""
    colour = np.array([2.0, 0.5, -1.0])
    return np.allclose(prepare(_flat(colour, size), BGR_LEVELS).ravel()[[0, -1]], colour[[0, -1]], atol=1e-3)


def _shown(prepare: Run, size: tuple[int, int]) -> Pixels:
    """The convention under which ImageNet's mean colour reaches the first layer as zero.

    That mean differs by channel, so it gives their order as well as their range. A grey mean does not.
    """
    for pixels in (RGB_LEVELS, BGR_LEVELS, RGB_FRACTIONS, BGR_FRACTIONS):
        mean, brighter = (prepare(_flat(colour, size), pixels) for colour in (_MEAN, _MEAN + _DEVIATION))
        if np.abs(mean).max() < _CLOSE * np.abs(brighter - mean).max():
            return pixels
    raise ValueError("its graph scales or reorders them, in a way that does not show whether it takes RGB or BGR")


def _drawn_people(size: tuple[int, int]) -> np.ndarray:
    """Each person, then each again. Clutter, dull colours and changing light defeat a network that is fed wrongly."""
    random, crops = np.random.RandomState(0), []
    for facing in (1, -1):
        for person in range(_PEOPLE):
            clutter = random.uniform(40, 200, (8, 4, 1)) + random.uniform(-35, 35, (8, 4, 3))
            crop = cv2.resize(clutter, (128, 256)).astype(np.uint8)
            box = random.uniform(-10, 10, 4) + np.array([14, 10, 114, 246])
            draw_person(crop, box.tolist(), person, random.rand(), facing=facing)
            dull = cv2.GaussianBlur(0.6 * crop + 0.4 * crop.mean(axis=2, keepdims=True), (0, 0), 1.5)
            crops.append(cv2.resize(dull * random.uniform(0.6, 1.1) + random.normal(0, 3, crop.shape), size))
    return np.clip(crops, 0, 255).astype(np.uint8)


def _confusion(vectors: np.ndarray) -> float:
    """How often two people are at least as alike as one person's two pictures: 0 at best, 0.5 by chance."""
    likeness, same = vectors[:_PEOPLE] @ vectors[_PEOPLE:].T, np.eye(_PEOPLE, dtype=bool)
    return 1 - float((likeness[same][:, None] > likeness[~same]).mean())
