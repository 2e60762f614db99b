import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid.errors import InputError
from streamreid.evaluation import open_set, open_set_protocol
from streamreid.evaluation.datasets import load_crops
from streamreid.evaluation.open_set_rates import Curve, Rates
from streamreid.synthetic.crop_set import write_people


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("crops") / "people", people=12, cameras=3, frames=3)


def test_rates_of_a_worked_example():
    # Four known probes (right, wrong, right, right but weak) and four unknown ones, all nearest to column 0.
    scores = np.array([[best, 0] for best in (9, 8, 6, 2, 7, 4, 3, 1)], float)
    summary = Rates([Curve.of(scores, np.array([0, 1, 0, 0, -1, -1, -1, -1]))]).summary()
    assert summary == {"ccr_at_eer": 50, "ccr_deviation": 0, "far": 25, "fcr": 25, "frr": 25, "rank1": 75}


def test_equal_scores_count_as_guessing():
    assert Curve.of(np.ones((4, 2)), np.array([0, 0, -1, -1])).at_equal_error().tolist() == [50, 25, 25]


def test_a_probe_that_could_not_be_compared_is_never_accepted():
    summary = Rates([Curve.of(np.full((2, 2), -np.inf), np.array([0, -1]))]).summary()
    assert (summary["far"], summary["frr"], summary["rank1"]) == (0, 100, 0)


@given(st.integers(0, 1000))
def test_the_curve_agrees_with_counting_at_every_threshold(seed):
    rng = np.random.default_rng(seed)
    scores, truth = rng.random((20, 4)), np.r_[rng.integers(0, 4, 12), [-1] * 8]
    curve = Curve.of(scores, truth)
    for point, threshold in enumerate(np.r_[2, np.sort(scores.max(axis=1))[::-1]]):
        chosen = np.where(scores.max(axis=1) >= threshold, scores.argmax(axis=1), -1)
        counted = chosen[12:] >= 0, (chosen == truth)[:12], ((chosen != truth) & (chosen >= 0))[:12]
        assert [rate[point] for rate in curve] == pytest.approx([100 * flags.mean() for flags in counted])
    far, ccr, fcr = curve.at_equal_error()
    assert far == pytest.approx(100 - ccr - fcr)


def test_splits_enrol_half_of_the_people_whom_every_camera_saw(tmp_path):
    write_people(tmp_path, people=9, cameras=3)
    (tmp_path / "4_c1_0.png").unlink()
    protocol = open_set_protocol.OpenSetProtocol(load_crops(tmp_path))
    assert (protocol.people, len(protocol.splits)) == (8, 30)
    for number, split in enumerate(protocol.splits):
        gallery, probes = ([protocol.tracks[index] for index in part] for part in (split.gallery, split.probes))
        enrolled = [track.person for track in gallery]
        assert {track.camera for track in gallery} == {0, 1, 2} - {track.camera for track in probes} == {number // 10}
        assert (len(set(enrolled)), len(probes)) == (4, 16)
        assert split.truth.tolist() == [enrolled.index(t.person) if t.person in enrolled else -1 for t in probes]
    assert len({frozenset(split.gallery) for split in protocol.splits}) > 20


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("default", {}),
        ("rgb-histogram", {}),
        ("rgb-histogram", {"frames": True, "normalise": False}),
        ("rgb-histogram", {"approximate": True}),
    ],
)
def test_distinct_people_are_recognised(people, tmp_path, method, options):
    result = open_set.run(people, method, plot=tmp_path / "plots" / "curve.png", **options)
    assert json.loads(json.dumps(result)) == open_set.run(people, method, **options)
    assert result["ccr_at_eer"] > 85
    assert result["far"] == pytest.approx(result["frr"], abs=0.02)
    assert cv2.imread(str(tmp_path / "plots" / "curve.png")) is not None


def test_features_blind_to_colour_do_not_recognise_plain_clothes(people):
    assert open_set.run(people, "local:fast-hessian+surf")["ccr_at_eer"] < 50


@pytest.mark.parametrize(
    ("crops", "options", "cause"),
    [
        ({"cameras": 1}, {}, "two cameras"),
        ({"cameras": 0, "frames": 2}, {}, "two cameras"),
        ({"people": 3}, {}, "at least 4 people"),
        ({}, {"frames": True}, "bag-of-features method"),
        ({}, {"method": "sift"}, "not among the installed"),
        ({}, {"splits": 0}, "at least 1 split"),
    ],
)
def test_unusable_input_is_refused_with_its_cause(tmp_path, crops, options, cause):
    with pytest.raises(InputError, match=cause):
        open_set.run(write_people(tmp_path, **crops), **options)


def test_a_set_too_large_for_bags_is_refused(people, monkeypatch):
    monkeypatch.setattr(open_set_protocol, "MAX_DISTANCES", 1000)
    with pytest.raises(InputError, match="too large"):
        open_set.run(people, "rgb-histogram")


def test_surf_on_caviar4reid_is_above_chance(shared_data):
    result = open_set.run(shared_data / "crops" / "caviar4reid.zip", "local:fast-hessian+surf")
    assert result["people"] == 50
    assert result["rank1"] > 3 * 100 / 25
