import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from streamreid import registry
from streamreid.cli.evaluate import evaluate
from streamreid.evaluation import cmc, trials
from streamreid.evaluation.datasets import load_crops
from streamreid.evaluation.ranking import Training
from streamreid.features.extractor import load_extractor
from streamreid.synthetic.crop_set import write_people

pytest.importorskip("sklearn")
from streamreid_plugins.importance.rankers import METHODS, LiuDistances


@pytest.fixture(scope="module")
def noisy():
    """Training, probes and gallery in which 20 values belong to the person, and the other 20 are louder noise."""
    rng = np.random.default_rng(0)
    people = np.arange(200) // 2
    vectors = rng.random((200, 40), np.float32)
    vectors[:, :20] = 0.2 * rng.random((100, 20))[people] + 0.02 * vectors[:, :20]
    return Training(vectors[:120], people[:120], np.arange(120) % 2, 0), vectors[120::2], vectors[121::2]


@pytest.mark.parametrize(("method", "least", "most"), [("uniform", 0, 0.5), ("ranksvm", 0.9, 1), ("prdc", 0.9, 1)])
def test_global_weights_find_the_features_that_last(noisy, method, least, most):
    training, probes, gallery = noisy
    distances = registry.load("rankers", method).learn(training)(probes, gallery)
    assert least <= (distances.argmin(axis=1) == np.arange(40)).mean() <= most


def test_prdc_columns_are_orthogonal(noisy):
    training = noisy[0]
    columns = LiuDistances(training._replace(vectors=training.vectors[:, 16:])).prdc_columns
    units = columns / np.linalg.norm(columns, axis=0)
    assert units.shape[1] > 1
    np.testing.assert_allclose(units.T @ units, np.eye(units.shape[1]), atol=1e-3)


def test_equation_4_and_a_fusion_that_ignores_scale():
    vectors = np.random.default_rng(0).random((30, 2784), np.float32)
    learner = LiuDistances(Training(vectors[:20], np.arange(20) // 2, np.zeros(20), 0))
    probes, gallery = vectors[20:24], vectors[24:]
    weights = learner.prototypes.weights[learner.prototypes.classify(probes)]
    expected = (weights[:, None] * np.abs(probes[:, None] - gallery)).sum(axis=2)
    np.testing.assert_allclose(learner.importance(probes, gallery), expected, rtol=1e-4)
    fused = learner.with_importance(learner.uniform)(probes, gallery)
    larger = learner.with_importance(lambda *pair: 1000 * learner.uniform(*pair))(probes, gallery)
    np.testing.assert_allclose(fused, larger, rtol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_blank_pictures_give_finite_distances(method):
    vectors = np.zeros((4, 2784), np.float32)
    distance = registry.load("rankers", method).learn(Training(vectors, np.arange(4) // 2, np.zeros(4), 0))
    assert np.isfinite(distance(vectors, vectors)).all()


def test_the_paper_command_draws_everything(tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "TRIALS", 2)
    out = tmp_path / "out"
    done = CliRunner().invoke(evaluate, ["paper", "liu", str(write_people(tmp_path / "toy")), "--out", str(out)])
    assert "prdc+importance" in done.stdout
    table = json.loads((out / "liu.json").read_text())["toy"]["table 1"]
    assert all(table[method]["rank1"] > 60 for method in METHODS)
    assert [cv2.imread(str(file)).std() > 0 for file in out.glob("toy-*.png")] == [True] * 4


def test_one_viper_trial_is_near_the_paper(shared_data):
    crops = load_crops(shared_data / "crops" / "viper.zip")
    vectors, trial = cmc.describe(crops, load_extractor("liu")), trials.make_trials(crops)[0]
    learner = LiuDistances(trial.training(crops, vectors))
    for method, published in {"uniform": 9.4, "ranksvm": 14.9, "prdc+importance": 16.1}.items():
        distances = learner.distance(method)(vectors[trial.probes], vectors[trial.gallery])
        assert cmc.curve(cmc.match_ranks(distances, crops, trial), trial)[0] > published - 3
