"""A fresh site at which nobody is ever seen beside anyone else."""

import numpy as np
import pytest

from benchmarks import door
from streamreid import Engine, Settings
from tests.identity.stage import Stage


def embedded_people(seed, noise):
    rng = np.random.default_rng(seed)
    return [look + noise * rng.standard_normal((16, 128)) for look in rng.standard_normal((door.PEOPLE, 128))]


@pytest.fixture(scope="module")
def ward(shared_data):
    return door.people_of(shared_data / "crops" / "ward.zip")[: door.PEOPLE]


@pytest.mark.parametrize("noise", [0.0, 0.1, 0.5])
def test_well_separated_embeddings_are_counted_and_known(noise):
    live, final, known = door.strangers_and_returns(Engine(), embedded_people(0, noise), 0)
    assert live >= 38
    assert final == door.PEOPLE
    assert known == 1


@pytest.mark.parametrize("order", range(4))
def test_real_strangers_are_counted_and_known(ward, order):
    live, final, known = door.strangers_and_returns(Engine(), ward, order)
    assert min(live, final) >= 36
    assert known >= 0.85


def test_first_strangers_are_not_confirmed_under_the_one_enrolled_name(ward):
    named = [door.first_strangers_named(Engine(), ward[n], ward[n + 1 : n + 5]) for n in range(0, 35, 5)]
    assert sum(named) <= 1


@pytest.mark.parametrize("pause", [10, 600])
def test_newcomers_under_a_reused_track_id_get_numbers_of_their_own(pause):
    others, confirmed_at_once = door.reused_ids(Engine(), embedded_people(1, 0.5)[: 21 if pause < 60 else 11], pause)
    assert others >= 0.9
    assert confirmed_at_once == 0


def test_real_newcomers_under_a_reused_track_id(ward):
    others, confirmed_at_once = door.reused_ids(Engine(), ward[:20], 10)
    assert others >= 0.8
    assert confirmed_at_once == 0


def test_a_stranger_is_not_taken_for_the_only_resident(ward):
    told = 0
    for resident in range(0, 20, 2):
        site = door.Door(Engine())
        own = {site.walk(ward[resident][:10])[-1].identity for _ in range(8)}
        told += site.walk(ward[resident + 1])[-1].identity not in own
    assert told >= 9


def test_a_lower_rate_confirms_fewer_matches_and_changes_no_identity(ward):
    def decisions(rate):
        site = door.Door(Engine(Settings(false_match_rate=rate)))
        return [each for half in (0, 1) for views in ward[:15] for each in site.walk(door.halves(views)[half])]

    usual, strict = decisions(0.05), decisions(0.002)
    assert [each.identity for each in usual] == [each.identity for each in strict]
    assert sum(each.status == "confirmed" for each in strict) < sum(each.status == "confirmed" for each in usual) / 2


@pytest.mark.parametrize("people", [[0], [1], [2, 3], [4, 5]])
def test_one_or_two_people_on_a_new_site_keep_their_numbers(people):
    stage, numbers = Stage(), set()
    for track, person in enumerate(people * 8):
        numbers.add(stage.walk({track: person})[track].identity)
        stage.wait(10)
    assert len(numbers) == len(stage.engine.people) == len(people)
