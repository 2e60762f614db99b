"""The pair statistics, against mixtures whose truth is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid.identity.evidence.likeness import DENSITIES, OTHER_CAMERA, pair_ratio
from streamreid.identity.evidence.mixture import LEVELS
from streamreid.identity.evidence.relations import AT_ONCE
from streamreid.identity.evidence.statistics import PairStatistics
from streamreid.identity.tuning import Tuning


def test_the_fit_finds_the_densities_and_the_share_of_each_lag():
    rng, statistics = np.random.default_rng(0), PairStatistics(Tuning())
    shares = {AT_ONCE + 3: 0.2, AT_ONCE + 6: 0.02, AT_ONCE + 9: 0.0}
    for lag, share in shares.items():
        strangers = 0.05 * (rng.gumbel(size=20_000) - np.euler_gamma) / 1.28
        similarities = np.where(rng.random(20_000) < share, rng.normal(0.6, 0.12, 20_000), strangers)
        statistics.histogram[OTHER_CAMERA, lag] = np.histogram(similarities, LEVELS, (-1, 1))[0][:, None]
    statistics.fit(1000, 100)
    assert statistics.densities[OTHER_CAMERA].tolist() == pytest.approx((0, 0.05, 0.6, 0.12), abs=0.01)
    odds = statistics.odds[list(shares)]
    assert odds / (1 + odds) == pytest.approx(list(shares.values()), rel=0.1, abs=5e-4)


@given(st.floats(0.03, 0.4), st.floats(0.2, 0.9), st.floats(0.05, 0.3), st.floats(0.01, 1))
def test_the_evidence_never_falls_as_the_similarity_rises(low_spread, high, high_spread, signals):
    densities = np.array([(0, low_spread, high, high_spread)], DENSITIES)[0]
    ratios = [pair_ratio(similarity, signals, densities) for similarity in np.linspace(-1, 1, 50)]
    assert np.isfinite(ratios).all()
    assert (np.diff(ratios) >= -1e-12).all()
