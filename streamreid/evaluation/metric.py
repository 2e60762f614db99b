"""Our learned metric: a regularised kernel Fisher discriminant, compared by angle."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh

from streamreid.evaluation.ranking import Distance, Training

_SHARPNESS = 0.3  # the kernel is exp(-this) at the mean squared distance between training pictures
_RIDGE = 0.5  # added to the scatter within people, in units of its mean eigenvalue
_TINY = 1e-9


def learn_metric(training: Training) -> Distance:
    """A distance from -1 to 1 in the directions along which people differ more than one person's views do."""
    scaled = _scaling(training)
    anchors = scaled(training.vectors)
    width = 2 * anchors.var(axis=0).sum() / _SHARPNESS or 1

    def similarities(vectors: np.ndarray) -> np.ndarray:
        points = scaled(vectors)
        squared = (points**2).sum(axis=1)[:, None] + (anchors**2).sum(axis=1) - 2 * points @ anchors.T
        near = np.exp(-squared / width)
        return near - near.mean(axis=1, keepdims=True)

    gram = similarities(training.vectors)
    centre = gram.mean(axis=0)
    projection = _discriminants(gram - centre, training.people)

    def embedded(vectors: np.ndarray) -> np.ndarray:
        points = (similarities(vectors) - centre) @ projection
        return points / (np.linalg.norm(points, axis=1, keepdims=True) + _TINY)

    return lambda probes, gallery: -embedded(probes) @ embedded(gallery).T


def _scaling(training: Training) -> Callable[[np.ndarray], np.ndarray]:
    """Evens out the features, so that a few large ones do not decide the kernel."""
    if training.vectors.min() >= 0:  # histograms: dividing by their spread would amplify the noise of rare bins
        return lambda vectors: np.sqrt(np.maximum(vectors, 0), dtype=np.float64)
    spread = (training.vectors - _own_means(training.vectors, training.people)).std(axis=0)
    unit = spread + 0.1 * spread.mean() if spread.any() else 1.0
    return lambda vectors: vectors.astype(np.float64) / unit


def _own_means(points: np.ndarray, people: np.ndarray) -> np.ndarray:
    """For each row, the mean of its person's rows."""
    same = people[:, None] == people
    return same @ points / same.sum(axis=1, keepdims=True)


def _discriminants(gram: np.ndarray, people: np.ndarray) -> np.ndarray:
    """From a centred kernel matrix (n, n), the projection (n, directions) of a picture's row of similarities."""
    spread, axes = eigh(gram)
    basis = axes[:, spread > _TINY] / np.sqrt(spread[spread > _TINY])
    if not basis.size:  # every picture is the same
        return basis
    points = gram @ basis
    means = _own_means(points, people)
    within = (points - means).T @ (points - means)
    ridge = _RIDGE * np.trace(within) / len(within) + _TINY
    ratios, directions = eigh(means.T @ means, within + ridge * np.eye(len(within)))
    return basis @ (directions * ratios / (1 + ratios))  # each by the share of its variance that lies between people
