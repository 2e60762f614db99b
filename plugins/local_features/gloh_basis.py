"""Fits GLOH's principal components to generated texture. Run this module to write `gloh_basis.npy` again.

The result is kept as a file, since components fitted on another machine could differ in sign or order, and a saved
gallery would no longer match.
"""

import cv2
import numpy as np

from streamreid_plugins.local_features.descriptors import DESCRIPTORS, GLOH_BASIS, Descriptor, full_gloh
from streamreid_plugins.local_features.detectors import harris_laplace, hessian_laplace
from streamreid_plugins.local_features.scale_space import ScaleSpace


def dead_leaves(seed: int, side: int = 256) -> np.ndarray:
    """A grey picture of overlapping shapes of every size, whose edges and gradients are much like a photograph's."""
    rng = np.random.default_rng(seed)
    canvas = np.full((2 * side, 2 * side), 128, np.uint8)
    for _ in range(side * side // 30):
        size = min(12 / np.sqrt(rng.uniform(1e-6, 1)), side / 2)  # a density of 1 / size^3 looks alike at any zoom
        box = (rng.uniform(0, 2 * side, 2).tolist(), (size * rng.uniform(0.5, 2, 2)).tolist(), rng.uniform(0, 180))
        shade = (int(rng.integers(256)),)
        if rng.random() < 0.5:
            cv2.ellipse(canvas, box, shade, cv2.FILLED)
        else:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(box).astype(np.int32), shade)
    return cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA)


def fit(pictures: int = 40) -> np.ndarray:
    """(129, 272): the mean, then the components by falling variance."""
    describe = Descriptor(full_gloh, 272)
    spaces = [ScaleSpace(dead_leaves(seed)) for seed in range(pictures)]
    samples = [describe(space, detect(space, 1000)) for space in spaces for detect in (harris_laplace, hessian_laplace)]
    return np.vstack(cv2.PCACompute(np.concatenate(samples), np.empty(0), maxComponents=DESCRIPTORS["gloh"].length))


if __name__ == "__main__":
    np.save(GLOH_BASIS, fit().astype(np.float16))
