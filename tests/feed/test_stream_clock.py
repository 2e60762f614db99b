import numpy as np
import pytest

from streamreid.feed.stream_clock import StreamClock

STEADY = np.arange(100) / 10


def dates(arrivals, stamps):
    clock = StreamClock()
    return np.array([clock.date(*frame) for frame in zip(arrivals, stamps, strict=True)])


def test_a_backlog_keeps_its_own_times_however_slowly_it_is_cleared():
    arrivals = np.maximum(STEADY, (4 + STEADY / 2) * (STEADY >= 2))
    assert dates(arrivals, STEADY) == pytest.approx(STEADY, abs=0.25)


@pytest.mark.parametrize("stamps", [STEADY % 2, 0 * STEADY, STEADY / 3, STEADY + 60 * (STEADY > 2)])
def test_stamps_that_restart_or_drift_change_no_date(stamps):
    assert (dates(STEADY, stamps) == STEADY).all()


def test_a_stream_that_paused_is_soon_on_time_again():
    arrivals = STEADY + 3 * (STEADY >= 2)
    dated = dates(arrivals, STEADY)
    assert (dated[27:] == arrivals[27:]).all()
    assert (np.diff(dated) > 0).all()
