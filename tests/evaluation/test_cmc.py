import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid.errors import InputError
from streamreid.evaluation import cmc, trials
from streamreid.evaluation.datasets import CropSet
from streamreid.evaluation.metric import learn_metric
from streamreid.evaluation.ranking import Training
from streamreid.evaluation.trials import Trial, make_trials


def labelled(sightings):
    people, cameras = np.array(sorted(sightings)).T
    return CropSet("set", [""] * len(people), people, cameras, [])


def everywhere(people, cameras, frames):
    return [(person, camera) for person in range(people) for camera in range(cameras)] * frames


@given(st.integers(1, 4), st.lists(st.tuples(st.integers(0, 20), st.integers(0, 3))), st.integers(2, 4))
def test_trials_keep_test_people_out_of_training(cameras, extra, size):
    crops = labelled(everywhere(6, cameras, 2) + [(person, camera % cameras) for person, camera in extra])
    for trial in make_trials(crops, size):
        gallery = dict(zip(crops.people[trial.gallery], crops.cameras[trial.gallery], strict=True))
        assert len(gallery) == len(trial.gallery) == size
        assert set(crops.people[trial.probes]) == set(gallery)
        assert not set(crops.people[trial.train]) & set(gallery)
        assert not set(trial.probes) & set(trial.gallery)
        assert cameras == 1 or all(crops.cameras[probe] != gallery[crops.people[probe]] for probe in trial.probes)
        assert all(mask.any(axis=1).all() for mask in trial.training(crops, np.zeros(len(crops))).pairs())


def test_two_cameras_take_turns_as_the_gallery_in_different_halves():
    crops = labelled(everywhere(40, 2, 1))
    made = make_trials(crops)
    assert [crops.cameras[trial.gallery].tolist() for trial in made] == [[0] * 20, [1] * 20] * 5
    assert len({frozenset(crops.people[trial.gallery]) for trial in made}) == 10


def test_training_is_bounded_and_keeps_true_matches(monkeypatch):
    monkeypatch.setattr(trials, "MAX_TRAINING", 20)
    crops = labelled(everywhere(40, 1, 30) + everywhere(40, 2, 1))
    trial = make_trials(crops)[0]
    assert len(trial.train) == 20
    assert trial.training(crops, np.zeros(len(crops))).pairs()[0].any(axis=1).all()


@pytest.mark.parametrize(
    ("sightings", "size", "message"),
    [
        (everywhere(9, 1, 1), None, "4 people with two pictures"),
        ([(person, person % 2) for person in range(9)] * 2, None, "4 people seen by two cameras"),
        (everywhere(9, 2, 1), 8, "from 2 to 7"),
        (everywhere(9, 2, 1), 0, "from 2 to 7"),
    ],
)
def test_impossible_splits_are_refused(sightings, size, message):
    with pytest.raises(InputError, match=message):
        make_trials(labelled(sightings), size)


def test_ranks_and_curve_with_a_tie_and_a_nan():
    crops = labelled(everywhere(4, 2, 1))
    trial = Trial(0, np.array([]), gallery=np.array([2, 0, 4, 6]), probes=np.array([1, 3, 5, 7]))
    distances = np.array([[5, 1, 5, 5], [2, 1, 3, 3], [1, 9, 1, 9], [1, 1, 1, np.nan]])
    ranks = cmc.match_ranks(distances, crops, trial)
    assert ranks.tolist() == [1, 2, 2, 4]
    assert cmc.curve(ranks, trial).tolist() == [25, 75, 75, 100]


def test_the_metric_learns_to_ignore_what_varies_within_a_person():
    rng = np.random.default_rng(0)
    people = np.arange(400) // 2
    vectors = np.hstack([rng.normal(size=(200, 10))[people], rng.normal(size=(400, 4)) * 3]).astype(np.float32)
    probes, gallery = vectors[300::2], vectors[301::2]
    learned = learn_metric(Training(vectors[:300], people[:300], np.arange(300) % 2, 0))(probes, gallery)
    plain = np.linalg.norm(probes[:, None] - gallery, axis=2)
    assert (plain.argmin(axis=1) == np.arange(50)).mean() < 0.4
    assert (learned.argmin(axis=1) == np.arange(50)).mean() > 0.9


@pytest.mark.parametrize("copies", [2, 8])
def test_the_metric_survives_repeated_pictures(copies):
    vectors = np.eye(8, dtype=np.float32)[np.arange(8) // copies]
    assert np.isfinite(learn_metric(Training(vectors, np.arange(8) // 2, np.zeros(8), 0))(vectors, vectors)).all()


def test_default_features_reach_twice_the_papers_best_on_viper(shared_data):
    result = cmc.run(shared_data / "crops" / "viper.zip")
    assert result["gallery_size"] == 316
    assert result["rank1"] >= 33
