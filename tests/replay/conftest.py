import pytest

from benchmarks.camera_rig import write_recording


@pytest.fixture(scope="session")
def door(tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("footage"), 150)
