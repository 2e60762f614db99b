"""Boxes are checked against what moves in the video."""

import cv2
import numpy as np
import pytest

from streamreid import InputError
from streamreid.cameras.recording import load_recording
from streamreid.synthetic.crossing import FPS, SIZE, scene
from tests.replay.support import misread, replay, table


@pytest.mark.parametrize(
    ("scale", "centres", "options"),
    [
        ((1 / 2, 1 / 2), False, "--track-size 240x160"),
        ((352 / 480, 288 / 320), False, "--track-size 352x288"),
        ((1, 1), True, "--box-origin centre"),
        ((1 / 2, 1 / 2), True, "--track-size 240x160 --box-origin centre"),
    ],
)
def test_misread_boxes_are_refused_with_the_options_that_put_them_right(door, tmp_path, scale, centres, options):
    tracks = misread(door[1], tmp_path / "tracks", scale, centres)
    with pytest.raises(InputError, match=f"the boxes miss what moves.*give {options}[,.]"):
        replay("--camera", "a", door[0], tracks, "--out", tmp_path / "stated")
    replay("--camera", "a", door[0], tracks, "--out", tmp_path / "stated", *options.split())
    replay("--camera", "a", *door, "--out", tmp_path / "clean")
    clean = misread(tmp_path / "clean" / "a.txt", tmp_path / "expected", scale)
    assert table(tmp_path / "stated" / "a.txt") == pytest.approx(table(clean))


def test_each_camera_can_have_its_own_size(door, tmp_path):
    cameras = ("--camera", "a", *door, "--camera", "b=c", door[0], misread(door[1], tmp_path / "tracks", (4, 4)))
    assert "\n2 identities" in replay(*cameras, "--out", tmp_path, "--track-size", "b=c=1920x1280")
    for size, cause in [("b=1920x1280", "no camera 'b'"), ("1920", "such as 640x360"), ("0x5", "such as 640x360")]:
        with pytest.raises(InputError, match=cause):
            replay(*cameras, "--out", tmp_path, "--track-size", size)


def test_what_the_user_states_is_not_questioned(door, tmp_path):
    tracks = misread(door[1], tmp_path / "tracks", (1 / 2, 1 / 2), centres=True)
    stated = ("--track-size", "480x320", "--box-origin", "corner")
    assert "240 boxes" in replay("--camera", "a", door[0], tracks, "--out", tmp_path, *stated)


@pytest.mark.parametrize("rest", ["still", "busy", "shaking"])
def test_people_may_keep_to_the_top_left(door, tmp_path, rest):
    random = np.random.default_rng(0)
    wall = cv2.resize(random.integers(0, 256, (20, 30, 3), np.uint8), None, fx=32, fy=32, interpolation=0)
    writer = cv2.VideoWriter(str(tmp_path / "wide.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), FPS, wall.shape[1::-1])
    for number in range(150):
        image = wall.copy()
        image[: SIZE[1], : SIZE[0]] = scene(number)[0]
        if rest == "busy":  # people whom the tracker was told to leave out
            image[SIZE[1] :] = np.hstack([scene(number + 17)[0], scene(number + 31)[0]])
        writer.write(np.roll(image, random.integers(-3, 4, 2), (0, 1)) if rest == "shaking" else image)
    writer.release()
    assert len(load_recording("a", str(tmp_path / "wide.mp4"), door[1]).rows) == 120


@pytest.mark.parametrize("name", ["corridors", "office", "pets", "street", "terrace"])
def test_real_footage_passes_in_whole_and_in_part_and_its_slips_do_not(shared_data, tmp_path, name):
    video, tracks = (shared_data / "scenes" / name / f"cam1.{kind}" for kind in ("mp4", "tracks.txt"))
    rows = table(tracks)
    for part in (rows, rows[100:200], rows[400:900]):
        np.savetxt(tmp_path / "part", part, "%.10g", ",")
        assert load_recording("a", str(video), tmp_path / "part").rows
    for slip, option in [({"scale": (0.5, 0.5)}, "--track-size"), ({"centres": True}, "--box-origin")]:
        with pytest.raises(InputError, match=f"give {option}"):
            load_recording("a", str(video), misread(tracks, tmp_path / "slip", **slip))
