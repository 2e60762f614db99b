import inspect
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid import InputError, StreamReidError
from streamreid.cli.run import run
from streamreid.cli.serve import serve
from streamreid.cli.service_options import find_service
from streamreid.feed.settings import CameraSettings
from streamreid.run.naming import name_sources
from streamreid.run.site import choose_site
from streamreid.service.config import ServiceSettings, read_config


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STREAMREID_MODELS", str(tmp_path))
    for name in ("lobby.mp4", "a=b.mp4", "yolox_nano.onnx"):
        Path(name).touch()
    Path("site.toml").write_text(
        "[service]\nmodel = 'omz-0288'\nclient_key = 'me.key'\n"
        "[cameras.door]\nvideo = 0\n[cameras.hall]\nvideo = 1\ndetector = 'yolox-s'\n"
        "[cameras.gate]\nvideo = 2\ntracks = '-'\n[cameras.yard]\nvideo = 3\ntracker = 'mine'\n"
    )


def test_cameras_get_names_that_give_no_secret_away():
    named = {
        "door": "rtsp://127.0.0.1:8554/door",
        "cam2": "http://127.0.0.1/cam2.mjpg?pwd=x",
        "192.0.2.7": "rtsp://admin:a/b@c@192.0.2.7:554/Streaming/Channels/101",
        "192.0.2.7-2": "rtsp://192.0.2.7/stream1",
        "nvr.example": "rtsps://nvr.example:7441/aB3dE5fG7hJ9kL1m?enableSrtp",
        "::1": "rtsp://[::1]",
        "lobby": "lobby.mp4",
        "a=b": "a=b.mp4",
        "usb0": "0",
    }
    assert name_sources(list(named.values())) == named
    assert name_sources(["lobby.mp4", "lobby=rtsp://a/?b=c"]) == {"lobby-2": "lobby.mp4", "lobby": "rtsp://a/?b=c"}


@given(st.text("xyz@/:#?&=% ", min_size=1))
def test_no_password_becomes_a_name(password):
    assert not set("xyz") & set("".join(name_sources([f"rtsp://admin:{password}@127.0.0.1:554/door"])))


def test_which_detector_each_camera_gets():
    def detectors(given):
        return [camera.detector for camera in choose_site(None, ["site.toml", "lobby.mp4"], given)[1].values()]

    assert detectors(None) == ["yolox-nano", "yolox-s", None, None, "yolox-nano"]
    assert detectors("motion") == ["motion", "motion", None, "motion", "motion"]


@pytest.mark.parametrize(
    ("sources", "options", "cause"),
    [
        ([], {}, "give a camera's URL"),
        (["lobyy.mp4"], {}, "there is no video lobyy.mp4"),
        (["admin:hunter2@camera/door"], {}, r"admin:\*\*\*@"),
        (["absent.toml"], {}, "cannot read the settings file"),
        (["site.toml", "site.toml"], {}, "one settings file"),
        (["site.toml", "door=lobby.mp4"], {}, "two cameras are called 'door'"),
        (["lobby.mp4"], {"detector": "absent.onnx"}, "there is no detector"),
        (["lobby.mp4"], {"detector": "yolox"}, "one of yolox-nano"),
    ],
)
def test_mistakes_are_named_before_anything_starts(sources, options, cause):
    pytest.importorskip("trackers")
    with pytest.raises(InputError, match=cause):
        run(sources, no_web=True, **options)


def test_a_missing_extra_names_the_one_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(StreamReidError, match=r'pip install "\.\[run\]"'):
        run(["lobby.mp4"])


@pytest.mark.parametrize("command", [run, serve])
def test_every_option_has_a_settings_key(command):
    options = {name.removeprefix("no_") for name in inspect.signature(command).parameters} - {"sources", "config"}
    assert options <= {*ServiceSettings.__struct_fields__, *CameraSettings.__struct_fields__}


def test_the_model_and_the_clients_key_come_from_the_file_unless_given():
    site = Path("site.toml")
    assert [read_config(site, model=model).service.model for model in (None, "a.onnx")] == ["omz-0288", "a.onnx"]
    assert [find_service(None, key, site)[1] for key in (None, Path("b.key"))] == [Path("me.key"), Path("b.key")]
