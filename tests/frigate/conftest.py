from contextlib import ExitStack

import pytest

from benchmarks.frigate_rig import Rig
from streamreid_plugins.frigate import labels
from tests.frigate.support import SIZES, Home


@pytest.fixture
def make_home(tmp_path, monkeypatch):
    monkeypatch.setattr(labels, "_SURE", 0.65)  # so that these tests do not hang on how sure a new site is
    with ExitStack() as stack:
        yield lambda version=18: Home(stack.enter_context(Rig(SIZES, version, tmp_path / "state")))


@pytest.fixture
def home(make_home):
    return make_home()
