import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from streamreid.evaluation.bags import BagScorer, normalised

NOTHING = np.empty((0, 1), np.float32)


def bag(*values):
    return np.float32(values)[:, None]


@given(st.integers(0, 1000), st.sampled_from([2, 36, 128]))
def test_scores_agree_with_the_equations_written_out(seed, length):
    rng = np.random.default_rng(seed)
    tracks = [
        (camera, [rng.random((rng.integers(1, 30), length), np.float32) for _ in range(rng.integers(1, 4))])
        for camera in (0, 1, 0, 0, 2)
    ]
    gallery, scorer = [3, 0, 2], BagScorer(tracks)
    for probe in 1, 4:
        d = np.array([[cdist(x, np.vstack(tracks[i][1])).min(axis=1).sum() for i in gallery] for x in tracks[probe][1]])
        s = 1 - (d - d.min(axis=1, keepdims=True)) / np.ptp(d, axis=1, keepdims=True)
        s /= s.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(scorer.frame_scores(probe, gallery, normalise=False), -d, rtol=1e-4)
        np.testing.assert_allclose(scorer.frame_scores(probe, gallery), s, atol=1e-3)
        np.testing.assert_allclose(scorer.track_scores(probe, gallery)[0], s.mean(axis=0), atol=1e-3)


def test_the_nearest_model_scores_highest():
    np.testing.assert_allclose(normalised(np.array([[2.0, 4, 6]])), [[2 / 3, 1 / 3, 0]])


def test_equally_far_models_share_the_score():
    np.testing.assert_allclose(normalised(np.array([[3.0, 3, np.inf], [0, 0, 0]])), [[0.5, 0.5, -np.inf], [1 / 3] * 3])


@pytest.mark.parametrize("normalise", [True, False])
def test_frames_and_models_without_features_have_no_say(normalise):
    models = [(0, [bag(0)]), (0, [bag(10)]), (0, [NOTHING])]
    scorer = BagScorer([*models, (1, [NOTHING, bag(1, 2), NOTHING]), (1, [bag(1, 2)]), (1, [NOTHING])])
    with_gaps, whole, empty = (scorer.track_scores(probe, [0, 1, 2], normalise) for probe in (3, 4, 5))
    assert with_gaps.tolist() == whole.tolist() == [[1, 0, -np.inf] if normalise else [-3, -17, -np.inf]]
    assert empty.tolist() == [[-np.inf] * 3]


@pytest.mark.parametrize("approximate", [True, False])
def test_a_set_with_no_feature_at_all(approximate):
    blank = [np.empty((0, 128), np.float32)]
    assert np.isinf(BagScorer([(0, blank), (1, blank)], approximate).distances).all()


def test_approximate_distances_are_never_shorter_and_barely_longer():
    rng = np.random.default_rng(0)
    tracks = [(camera, list(rng.normal(0, 0.96 ** np.arange(128), (5, 40, 128)))) for camera in (0, 0, 1, 1)]
    exact, approximate = (BagScorer(tracks, flag).distances[:10, 2:] for flag in (False, True))
    assert (approximate >= exact).all()
    assert exact.sum() < approximate.sum() < 1.02 * exact.sum()
