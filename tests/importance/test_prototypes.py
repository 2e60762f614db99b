import numpy as np
import pytest

pytest.importorskip("sklearn")
from streamreid_plugins.importance.prototypes import discover, forest_affinity


def groups(count=3, each=60):
    """Group g stands out in features 2g and 2g + 1 alone."""
    truth = np.arange(count * each) // each
    vectors = np.random.default_rng(0).normal(size=(len(truth), 20))
    vectors[:, : 2 * count] += 8 * np.eye(count).repeat(2, axis=1)[truth]
    return vectors.astype(np.float32), truth


def test_affinity_is_a_share_of_trees_and_follows_the_groups():
    vectors, truth = groups()
    affinity = forest_affinity(vectors, 3, seed=0, trees=50)
    assert (affinity == affinity.T).all()
    assert (affinity.diagonal() == 1).all()
    same = truth[:, None] == truth
    assert affinity[same].mean() > 10 * affinity[~same].mean()


def test_each_prototype_weighs_the_features_that_set_it_apart():
    vectors, truth = groups()
    found = discover(vectors, 3, seed=0)
    assert len(set(zip(truth, found.members, strict=True))) == 3
    assert (found.classify(vectors + 0.1) == found.members).all()
    for group in range(3):
        weights = found.weights[found.members[truth == group][0]]
        assert set(np.argsort(weights)[-2:]) == {2 * group, 2 * group + 1}
        assert weights[6:].max() < 0.1 * weights.max()


def test_clustering_by_some_features_ignores_the_others():
    vectors, truth = groups()
    members = discover(vectors, 2, seed=0, trees=30, by=slice(0, 2)).members
    assert len(set(zip(truth == 0, members, strict=True))) == 2
