import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid import InputError
from streamreid.cameras.passwords import shown
from streamreid.cameras.video import open_video
from streamreid.cli.service_options import find_service
from streamreid.feed.settings import choose_cameras
from streamreid.inputs.video import Unreachable

SITE = """
[cameras.door]
video = "rtsp://admin:secret@127.0.0.1/door"
tracks = "-"
sensor = 0

[cameras.desk]
video = 0
detector = "models/yolo.onnx"
"""


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site.toml").write_text(SITE)
    return tmp_path / "site.toml"


def test_a_file_gives_all_its_cameras_with_paths_beside_it(site):
    door, desk = choose_cameras(site, None, {}).values()
    assert (door.video, door.tracks, door.read_options.sensor) == ("rtsp://admin:secret@127.0.0.1/door", "-", "0")
    assert (desk.video, desk.detector) == (0, str(site.parent / "models" / "yolo.onnx"))


def test_the_service_is_found_through_the_same_file(site):
    assert find_service(None, None, site) == find_service(None, None, None) == ("tcp://127.0.0.1:5555", None)
    site.write_text("[service]\naddress = 'tcp://*:6000'")
    assert find_service(None, None, site)[0] == "tcp://127.0.0.1:6000"
    site.write_text("[service]\naddress = 'localhost:0'")
    assert find_service("ipc://given", None, site)[0] == "ipc://given"
    with pytest.raises(InputError, match="any free port"):
        find_service(None, None, site)


def test_options_replace_the_chosen_cameras_values(site):
    (door,) = choose_cameras(site, "door", {"tracks": "door.txt", "video": None}).values()
    assert (door.tracks, door.sensor) == ("door.txt", 0)


@pytest.mark.parametrize(
    ("more", "name", "options", "cause"),
    [
        ("", "gate", {}, r"add \[cameras.gate\]"),
        ("", None, {"video": "a.mp4"}, "give --camera"),
        ("", "door", {"detector": "a.onnx"}, "tracks of its own"),
        ("", "door", {"buffer": float("nan")}, "buffer"),
        ("[cameras.gate]\nvideo = 1\ntracks = ''", None, {}, "camera 'gate': .*length >= 1.*tracks"),
        ("vidoe = 1", None, {}, "camera 'desk': .*vidoe"),
        ("[cameras.gate]\nvideo = 1\ntracks = '-'", None, {}, "only one camera"),
    ],
)
def test_mistakes_are_named(site, more, name, options, cause):
    site.write_text(SITE + more)
    with pytest.raises(InputError, match=cause):
        choose_cameras(site, name, options)


@given(st.text("XYZ@/:#?&=% ", min_size=1).filter(lambda text: set(text) & set("XYZ")))
def test_no_password_is_shown(password):
    assert not set("XYZ") & set(shown(f"rtsp://admin:{password}@127.0.0.1:554/door"))


def test_an_absent_device_is_worth_another_try():
    with pytest.raises(Unreachable, match="the device /dev/streamreid-absent"):
        open_video("/dev/streamreid-absent")


def test_the_commands_load_without_opencv():
    code = "import sys, streamreid.cli.replay, streamreid.cli.feed; sys.exit('cv2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
