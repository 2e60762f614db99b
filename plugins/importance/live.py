"""The weighting `prototypes`: the paper's method, rerun on the live gallery."""

import numpy as np

from streamreid_plugins.importance.prototypes import discover

_TREES = 60
_MOST_VECTORS = 600  # with the trees, this keeps one fit to about a second
_VECTORS_PER_PROTOTYPE = 15
_MOST_PROTOTYPES = 10
_UNIFORM_SHARE = 0.5


def fit(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres of the prototypes among (n, d) vectors, and their feature weights: both float32 (k, d).

    Each row of weights is positive with mean 1. The same vectors give the same result.
    """
    vectors = np.asarray(vectors, np.float32)
    if len(vectors) > _MOST_VECTORS:
        vectors = np.random.default_rng(0).permutation(vectors)[:_MOST_VECTORS]
    count = min(len(vectors) // _VECTORS_PER_PROTOTYPE, _MOST_PROTOTYPES)
    found = discover(vectors, count, seed=0, trees=_TREES)
    centres = np.stack([vectors[found.members == index].mean(axis=0) for index in range(len(found.weights))])
    # A small gallery's importance rests on a few features, and those that all of a prototype's people share at that.
    # The root and the uniform share keep the other features, which tell these people apart, in play.
    softened = np.sqrt(found.weights)
    return centres, _UNIFORM_SHARE + (1 - _UNIFORM_SHARE) * softened / softened.mean(axis=1, keepdims=True)
