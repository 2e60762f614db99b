import pytest

from streamreid.synthetic.crossing import write_recording


@pytest.fixture(scope="session")
def door(tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("footage"), 150)
