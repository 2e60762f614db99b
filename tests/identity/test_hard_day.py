"""The accuracy check that needs no footage. Each main part of the model must earn its place in it."""

import pytest

from benchmarks import hard_day
from benchmarks.ablations import ABLATIONS

FLOOR = 92.3
"""For the mean of the final and the live IDF1."""


@pytest.fixture(scope="module")
def days():
    return [hard_day.generate(seed) for seed in hard_day.SEEDS]


def test_the_hard_day(days):
    score = hard_day.mean_score(days)
    assert (score.final + score.live) / 2 >= FLOOR
    assert 0.85 <= score.identities <= 1.15


@pytest.mark.parametrize("part", ABLATIONS)
def test_the_hard_day_fails_with(days, part):
    score = hard_day.mean_score(days, ABLATIONS[part])
    assert (score.final + score.live) / 2 < FLOOR
