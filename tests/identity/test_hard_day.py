"""The accuracy check that needs no footage. Each main part of the model must earn its place in it."""

import pytest

from benchmarks import hard_day
from benchmarks.ablations import ABLATIONS
from streamreid import Engine

FLOOR = 80.0


@pytest.fixture(scope="module")
def day():
    return hard_day.generate()


def test_the_hard_day(day):
    final, live, identities = hard_day.play(day, Engine())
    assert final >= FLOOR
    assert live >= FLOOR - 15
    assert 0.85 <= identities <= 1.15


@pytest.mark.parametrize("part", ABLATIONS)
def test_the_hard_day_fails_with(day, part):
    assert hard_day.play(day, Engine(tuning=ABLATIONS[part]))[0] < FLOOR
