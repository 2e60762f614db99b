import pytest

from streamreid.cameras.sources import decoding, seeking
from streamreid.synthetic.crossing import write_recording
from tests.feed.support import FRAMES, Feed, WebCamera, empty_service


@pytest.fixture(scope="session")
def door(tmp_path_factory):
    """A recording and its tracks."""
    return write_recording(tmp_path_factory.mktemp("footage"), FRAMES)


@pytest.fixture(scope="module")
def service():
    """For tests that do not mind who is in the gallery."""
    with empty_service() as service:
        yield service


@pytest.fixture
def taken(monkeypatch):
    """The serial number of each packet that reaches a decoder in this process."""
    serials, padded = [], decoding.padded  # which keeps its own, for the trial of a first frame
    monkeypatch.setattr(seeking, "padded", lambda data, serial: serials.append(serial) or padded(data, serial))
    return serials


@pytest.fixture
def web_camera():
    with WebCamera() as camera:
        yield camera


@pytest.fixture
def feed(service):
    """Starts `streamreid feed`, on the shared service unless given another address."""
    started = []

    def start(*arguments, address=service.address, **options):
        started.append(Feed("--address", address, *arguments, **options))
        return started[-1]

    yield start
    for one in started:
        one.close()
