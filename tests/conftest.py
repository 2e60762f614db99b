import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the tests that import onnxruntime before the product does
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real footage, which is not part of the project."""
    folder = Path(os.environ.get("STREAMREID_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}; set STREAMREID_DATA")
    return folder


@pytest.fixture(autouse=True, scope="session")
def private_state_folder(tmp_path_factory):
    """Keep services that tests start away from the developer's own saved gallery."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def mosquitto(tmp_path_factory):
    """A real broker on loopback, running."""
    from benchmarks.mosquitto import PROGRAM, Mosquitto

    if not PROGRAM:
        pytest.skip("this needs mosquitto")
    broker = Mosquitto(tmp_path_factory.mktemp("mosquitto")).start()
    yield broker
    broker.kill()
