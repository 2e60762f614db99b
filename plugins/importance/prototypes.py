"""Prototypes of appearance, and the features that matter to each, found without labels (equations 1-3)."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.cluster import SpectralClustering
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier

TREES = 200  # in each forest, as in the paper
_COMPONENTS = 16  # the clustering trees measure spread along this many principal axes


class Prototypes(NamedTuple):
    members: np.ndarray
    """The prototype of each training vector."""
    weights: np.ndarray
    """float32 (prototypes, features); each row is non-negative with mean 1."""
    forest: RandomForestClassifier

    def classify(self, vectors: np.ndarray) -> np.ndarray:
        return self.forest.predict(vectors)


def discover(vectors: np.ndarray, count: int, seed: int, trees: int = TREES, by: slice = slice(None)) -> Prototypes:
    """At most `count` prototypes among float32 (n, features), grouped `by` some of the features or by all."""
    count = min(count, len(np.unique(vectors[:, by], axis=0)) // 2)
    if count > 1:
        members = normalised_cuts(forest_affinity(vectors[:, by], count, seed, trees), count, seed)
    else:
        members = np.zeros(len(vectors), int)
    forest = RandomForestClassifier(trees, random_state=seed).fit(vectors, members)
    gains = np.maximum(permutation_importance(forest, vectors, members, seed), 0)
    gains[~gains.any(axis=1)] = 1  # no feature sets this prototype apart
    return Prototypes(members, (gains / gains.mean(axis=1, keepdims=True)).astype(np.float32), forest)


def forest_affinity(vectors: np.ndarray, count: int, seed: int, trees: int) -> np.ndarray:
    """The share of clustering trees in which each two vectors reach one leaf (equations 1 and 2).

    A tree that regresses the vectors on themselves picks the splits that leave the tightest groups. Grown out fully
    it would put each vector in a leaf of its own, so it stops at a few leaves for each of the `count` prototypes.
    """
    spread = PCA(min(_COMPONENTS, *vectors.shape), random_state=seed).fit_transform(vectors)
    forest = ExtraTreesRegressor(trees, max_features="sqrt", max_leaf_nodes=3 * count, random_state=seed)
    affinity = np.zeros((len(vectors), len(vectors)), np.float32)
    for leaves in forest.fit(vectors, spread).apply(vectors).T:
        affinity += leaves[:, None] == leaves
    return affinity / trees


def normalised_cuts(affinity: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each vector's part of the graph, numbered from 0 without gaps."""
    cuts = SpectralClustering(count, affinity="precomputed", assign_labels="cluster_qr", random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Graph is not fully connected")  # well-separated groups are no fault
        return np.unique(cuts.fit_predict(affinity.astype(np.float64)), return_inverse=True)[1]


def permutation_importance(
    forest: RandomForestClassifier, vectors: np.ndarray, members: np.ndarray, seed: int
) -> np.ndarray:
    """How much each prototype's out-of-bag error rises when one feature is shuffled (equation 3)."""
    rng = np.random.default_rng(seed)
    count = forest.n_classes_
    gains = np.zeros((count, vectors.shape[1]))
    for estimator, bag in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        tree, unseen = estimator.tree_, np.setdiff1d(np.arange(len(vectors)), bag)
        samples, truth = np.ascontiguousarray(vectors[unseen], np.float32), members[unseen]
        votes = tree.value[:, 0].argmax(axis=1)
        wrong = (votes[tree.apply(samples)] != truth).astype(float)
        sizes = np.maximum(np.bincount(truth, minlength=count), 1)
        for feature in np.unique(tree.feature[tree.feature >= 0]):  # shuffling any other changes nothing
            column = samples[:, feature].copy()
            samples[:, feature] = rng.permutation(column)
            gains[:, feature] += np.bincount(truth, (votes[tree.apply(samples)] != truth) - wrong, count) / sizes
            samples[:, feature] = column
    return gains / len(forest.estimators_)
