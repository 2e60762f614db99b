"""The accuracy check that needs no footage. Each main part of the model must earn its place in it.

On the whole day some parts add little more than rounding can change. So each part is switched off on a shorter day that
needs it, whose floor lies about half way between the scores with the part and without.
"""

from typing import NamedTuple

import pytest

from benchmarks import hard_day
from benchmarks.ablations import ABLATIONS
from streamreid.synthetic.day import Recipe, generate


class Check(NamedTuple):
    people: int
    recipe: Recipe
    seeds: tuple[int, ...]
    floor: float
    """For the mean of the final and the live IDF1."""

    def score(self, tuning=None):
        score = hard_day.mean_score([generate(seed, self.people, recipe=self.recipe) for seed in self.seeds], tuning)
        return (score.final + score.live) / 2, score.identities


CHECKS = {
    "whole": Check(300, Recipe(), hard_day.SEEDS, 92.3),
    "short": Check(150, Recipe(), (0,), 88.0),
    "look-alikes": Check(150, Recipe(plain=0.4, styles=4, own=0.45), (0, 1, 2, 3), 87.7),
    "half hidden": Check(150, Recipe(plain=0.2, styles=3, own=0.1, lost=0.7, visible=0.2), (0,), 83.0),
}
NEEDED_ON = {"No rarity": "look-alikes", "No place of vanishing": "half hidden"}


@pytest.mark.parametrize("day", CHECKS)
def test_the_hard_day(day):
    idf1, identities = CHECKS[day].score()
    assert idf1 >= CHECKS[day].floor
    assert 0.85 <= identities <= (1.15 if day == "whole" else 1.3)


@pytest.mark.parametrize("part", ABLATIONS)
def test_the_hard_day_fails_with(part):
    check = CHECKS[NEEDED_ON.get(part, "short")]
    assert check.score(ABLATIONS[part])[0] < check.floor
