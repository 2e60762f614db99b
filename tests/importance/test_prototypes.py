import pickle
from concurrent.futures import Executor, Future

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamreid import Engine, registry
from streamreid.settings import Settings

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


@settings(max_examples=15)
@given(st.integers(1, 700), st.integers(1, 12), st.sampled_from([1, 2, 5, 1000]))
def test_the_live_weighting_keeps_its_contract_on_any_gallery(size, length, distinct):
    rng = np.random.default_rng(size)
    vectors = rng.normal(size=(distinct, length)).astype(np.float32)[rng.integers(distinct, size=size)]
    centres, weights = registry.load("weightings", "prototypes")(vectors)
    assert centres.shape == weights.shape == (len(centres), length)
    assert centres.dtype == weights.dtype == np.float32
    assert np.isfinite(centres).all()
    assert (weights > 0).all()
    np.testing.assert_allclose(weights.mean(axis=1), 1, rtol=1e-4)


def test_the_live_weighting_is_pure_and_picklable():
    fit = registry.load("weightings", "prototypes")
    vectors, _ = groups()
    np.testing.assert_array_equal(fit(vectors), pickle.loads(pickle.dumps(fit))(vectors))
    np.testing.assert_array_equal(vectors, groups()[0])


@pytest.mark.parametrize("features", ["default", "liu"])
def test_the_engine_fits_prototypes_and_still_knows_returning_people(features):
    class Inline(Executor):
        def submit(self, function, *arguments):
            fits.append(Future())
            fits[-1].set_result(function(*arguments))
            return fits[-1]

    fits = []
    engine = Engine(Settings(features=features, weighting="prototypes"), background=Inline())
    rng = np.random.default_rng(0)
    clothes = rng.uniform(30, 220, (4, 32, 3)).repeat(24, axis=0).repeat(48, axis=1)
    boxes = np.array([[48 * place, 0, 48 * place + 44, 96] for place in range(32)])
    visits = []
    for visit in range(2):
        picture = np.roll(clothes, 48 * visit, axis=1)  # on their return, everyone stands one place further
        for step in range(60):
            frame = (picture + rng.normal(0, 8, picture.shape)).clip(0, 255).astype(np.uint8)
            decisions = engine.update("door", frame, boxes, np.arange(32) + 32 * visit, timestamp=60 * visit + step / 5)
        visits.append([decision.identity for decision in decisions])
    assert fits
    assert len(set(visits[0]) - {None}) == 32
    assert (np.roll(visits[0], 1) == visits[1]).sum() >= 28
