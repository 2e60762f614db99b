import pytest

from tests.feed.conftest import door, web_camera  # noqa: F401
from tests.run.support import Run


@pytest.fixture
def run(tmp_path):
    """Starts `streamreid run` on free ports, with the test's one state folder."""
    pytest.importorskip("uvicorn")
    started = []

    def start(*arguments, **options):
        started.append(
            Run(*arguments, "--address", "127.0.0.1:0", "--web", 0, "--state", tmp_path / "state", **options)
        )
        return started[-1]

    yield start
    for one in started:
        one.close()
