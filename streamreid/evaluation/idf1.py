"""IDF1 (Ristani et al., 2016) over several cameras: one identity stands for one person in all of them."""

from collections import defaultdict

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array


def matching_boxes(truth: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(n, 2) indices of the true and the found rows that share a frame and at least half of their union.

    Rows are frame, id, left, top, width, height.
    """
    true_rows = defaultdict(list)
    for row, frame in enumerate(truth[:, 0].tolist()):
        true_rows[frame].append(row)
    pairs = np.array([(i, j) for j, frame in enumerate(found[:, 0].tolist()) for i in true_rows[frame]], int)
    pairs = pairs.reshape(-1, 2)
    one, other = truth[pairs[:, 0], 2:6], found[pairs[:, 1], 2:6]
    sides = np.minimum(one[:, :2] + one[:, 2:], other[:, :2] + other[:, 2:]) - np.maximum(one[:, :2], other[:, :2])
    shared = np.maximum(sides, 0).prod(axis=1)
    return pairs[3 * shared >= one[:, 2:].prod(axis=1) + other[:, 2:].prod(axis=1)]


def idf1(truth: list[np.ndarray], found: list[np.ndarray]) -> float:
    """In percent, for one array of rows a camera. A found id below 0 is undecided, and counts as wrong."""
    links = []
    for true_rows, found_rows in zip(truth, found, strict=True):
        pairs = matching_boxes(true_rows, found_rows)
        pairs = pairs[found_rows[pairs[:, 1], 1] >= 0]
        frames, people, identities = true_rows[pairs[:, 0], 0], true_rows[pairs[:, 0], 1], found_rows[pairs[:, 1], 1]
        links.append(np.unique(np.column_stack([frames, people, identities]), axis=0)[:, 1:])
    linked = np.vstack(links)
    if not len(linked):
        return 0.0
    places = [np.unique(column, return_inverse=True)[1] for column in linked.T]
    together = coo_array((np.ones(len(linked)), places)).toarray()
    return float(200 * together[linear_sum_assignment(together, maximize=True)].sum() / sum(map(len, truth + found)))
