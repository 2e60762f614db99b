"""PyAV gives the pictures that OpenCV would, on which trackers are run and the documented figures rest."""

import os
import subprocess
from contextlib import closing

import av
import cv2
import pytest

from streamreid.cameras.video import open_video
from streamreid.synthetic.crossing import scene, write_recording
from tests.feed.support import needs


def pictures(path):
    with closing(open_video(str(path))) as video:
        return [video.retrieve() for _ in iter(video.grab, False)]


@needs("ffmpeg")
@pytest.mark.parametrize(
    ("name", "coding"),
    [
        ("hd.mp4", "-colorspace bt709"),
        ("odd.avi", "-s 333x201 -c:v mjpeg"),
        ("raw.avi", "-c:v rawvideo -pix_fmt bgr24"),
    ],
)
def test_the_pixels_are_opencvs(tmp_path, name, coding):
    source = write_recording(tmp_path, 14)[0]
    subprocess.run(["ffmpeg", "-loglevel", "fatal", "-i", source, *coding.split(), tmp_path / name], check=True)
    reference, read = cv2.VideoCapture(str(tmp_path / name)), pictures(tmp_path / name)
    assert len(read) == 14
    assert max(cv2.absdiff(picture, reference.read()[1]).mean() for picture in read) < 0.5


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_phones_video_is_turned_upright(tmp_path, degrees):
    with av.open(tmp_path / "phone.mp4", "w") as file:
        stream = file.add_stream("mpeg4", rate=20, width=480, height=320)
        stream.set_display_rotation(degrees)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(scene(20)[0], "bgr24")) + stream.encode(None))
    (picture,) = pictures(tmp_path / "phone.mp4")
    assert picture.shape[:2] == ((320, 480) if degrees == 180 else (480, 320))
    assert cv2.absdiff(picture, cv2.VideoCapture(str(tmp_path / "phone.mp4")).read()[1]).mean() < 0.5


@needs("ffmpeg")
def test_a_recording_keeps_its_first_size_and_passes_over_damage(tmp_path):
    source, parts = write_recording(tmp_path, 30)[0], []
    for size in ("480x320", "240x160"):
        command = ["ffmpeg", "-loglevel", "fatal", "-i", source, "-s", size, "-g", "5", "-f", "h264", "-"]
        parts.append(subprocess.check_output(command))
    (tmp_path / "both.h264").write_bytes(b"\0\0\1\x65\xff\xff\xff".join(parts))
    read = pictures(tmp_path / "both.h264")
    assert len(read) >= 59
    assert {picture.shape for picture in read} == {(320, 480, 3)}


@needs("ffmpeg")
def test_a_live_stream_that_ends_gives_its_last_frames(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    command = ["ffmpeg", "-loglevel", "fatal", "-y", "-i", write_recording(tmp_path, 14)[0], "-f", "h264", pipe]
    with subprocess.Popen(command):
        assert len(pictures(pipe)) == 14
