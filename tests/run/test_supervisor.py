"""Real camera processes, around a service in the test's own."""

import time
from contextlib import ExitStack, closing

import cv2
import numpy as np
import psutil
import pytest

from streamreid import Decision
from streamreid.drawing.boxes import colour_of
from streamreid.feed.frame import Frame
from streamreid.feed.results import Result
from streamreid.feed.settings import CameraSettings
from streamreid.run import picture as pictures
from streamreid.run import supervisor
from streamreid.service.config import Config, ServiceSettings
from streamreid.service.server import Server
from streamreid.synthetic.crossing import mot_rows, scene
from streamreid.tracks import Row
from tests.service.support import eventually


@pytest.fixture
def site():
    """Starts one camera. Gives the service's view, and a way to tend the camera until something holds."""
    with ExitStack() as stack:

        def start(**camera):
            keeper = supervisor.Supervisor({"door": CameraSettings(**camera)})
            config = Config(ServiceSettings("tcp://127.0.0.1:0", save=False), cameras=("door",))
            server = stack.enter_context(Server(config, pictures=keeper.picture))
            stack.enter_context(closing(keeper))
            return keeper, server.local, lambda condition: eventually(lambda: keeper.tend(server) or condition())

        yield start


def test_a_live_picture_is_given_and_a_hung_process_is_replaced(site, web_camera, tmp_path, monkeypatch):
    (tmp_path / "tracks").touch()
    _, view, until = site(video=web_camera.url, tracks=str(tmp_path / "tracks"))
    first = until(lambda: view.picture("door"))
    assert cv2.imdecode(np.frombuffer(first, np.uint8), 1).shape == (320, 480, 3)
    until(lambda: view.picture("door") not in (None, first))
    assert view.picture("another") is None
    (hung,) = [child for child in psutil.Process().children() if "streamreid.run.worker" in child.cmdline()]
    hung.suspend()
    assert view.picture("door") is None
    with monkeypatch.context() as patch:
        patch.setattr(supervisor, "_HUNG", 1)
        until(lambda: "sent nothing" in view.health()[1])
    assert not hung.is_running()
    until(lambda: view.health()[0] and view.picture("door"))


def test_a_recording_that_fails_on_the_way_is_not_played_again(site, door, tmp_path):
    (tmp_path / "tracks").write_text(mot_rows(10) + mot_rows(5010))
    keeper, view, until = site(video=str(door[0]), tracks=str(tmp_path / "tracks"))
    until(lambda: keeper.finished)
    assert "outside the video" in view.health()[1]


def test_a_camera_that_keeps_crashing_is_restarted_ever_more_slowly(site, monkeypatch, caplog):
    monkeypatch.setattr("sys.executable", "false")
    monkeypatch.setattr(supervisor, "_FIRST_WAIT", 0.1)
    monkeypatch.setattr(supervisor, "_LONGEST_WAIT", 0.4)
    _, view, until = site(video="absent.mp4")
    began = time.monotonic()
    until(lambda: len(caplog.messages) == 4)
    assert [message.split()[-2] for message in caplog.messages] == ["0.1", "0.2", "0.4", "0.4"]
    assert time.monotonic() - began > 0.7
    assert view.health() == (False, "camera door is failing: its process ended with status 1")


def test_a_picture_is_drawn_only_when_asked_for_and_once(monkeypatch):
    drawn, draw = [], pictures.annotated
    monkeypatch.setattr(pictures, "annotated", lambda result: drawn.append(result) or draw(result))
    picture, image = pictures.LatestPicture(), cv2.resize(scene(0)[0], (2560, 1440))
    for number in range(3):
        picture(Result("door", Frame(number, 0, image, 1), [Row(1, (200, 200, 600, 1200))], [Decision(1, 7)]))
    assert not drawn
    assert picture.jpeg() is picture.jpeg()
    decoded = cv2.imdecode(np.frombuffer(picture.jpeg(), np.uint8), 1)
    assert (len(drawn), decoded.shape) == (1, (720, 1280, 3))
    assert decoded[300, 100].tolist() == pytest.approx(colour_of(7), abs=60)
    assert (image[600, 200] == 110).all()
