"""Behind a piped tracker, a live camera decodes only what the wanted crops need."""

import threading
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from benchmarks.camera_rig import RtspCamera
from streamreid.cameras.sources.converting import Converter
from streamreid.cameras.sources.tape import TapedImage
from streamreid.cameras.video import open_video
from streamreid.feed import joining
from streamreid.feed.camera import CameraFeed
from streamreid.feed.settings import CameraSettings
from streamreid.inputs.lazy_image import Undecodable
from streamreid.run.picture import LatestPicture
from streamreid.synthetic.crossing import FPS, number_of, scene
from tests.feed.support import needs, piped_feed, watch_frames
from tests.service.support import eventually

ROW = "{},{},10,10,48,128\n"


@pytest.fixture
def crops(monkeypatch):
    """The images from which a crop was cut."""
    images, part = [], TapedImage.part
    monkeypatch.setattr(TapedImage, "part", lambda image, *region: images.append(image) or part(image, *region))
    return images


@needs("mediamtx", "ffmpeg")
@pytest.mark.parametrize(
    "coding", ["-bf 3 -g 30", "-c:v libx265 -x265-params log-level=none:bframes=3:rc-lookahead=4:keyint=30"]
)
def test_nothing_is_decoded_until_a_late_tracker_finds_someone(service, tmp_path, monkeypatch, taken, crops, coding):
    frames, whole = watch_frames(monkeypatch), Converter.whole
    monkeypatch.setattr(Converter, "whole", None)
    with (
        RtspCamera(tmp_path, coding=coding) as camera,
        piped_feed(service, tmp_path, camera.url, buffer=30) as (pipe, results),
    ):
        eventually(lambda: frames and frames[0].count > 60)
        assert taken == []
        assert frames[0].nbytes < 3 * scene(0)[0].nbytes
        pipe.write("".join(ROW.format(frame, frame // 4) for frame in range(36, 56)))
        eventually(lambda: len(results) == 20)
    assert 0 < len(taken) < 30 and len(taken) == len(set(taken))
    assert crops and set(crops) <= {result.frame.image for result in results if not result.unread}
    monkeypatch.setattr(Converter, "whole", whole)
    assert np.diff([number_of(np.asarray(result.frame.image)) for result in results]).tolist() == [1] * 19


@needs("mediamtx", "ffmpeg")
def test_crops_wait_a_moment_for_a_picture_that_must_be_decoded_anyway(service, tmp_path, monkeypatch):
    frames = watch_frames(monkeypatch)
    with (
        RtspCamera(tmp_path, coding="-bf 2 -g 30 -x264-params b-pyramid=none") as camera,
        piped_feed(service, tmp_path, camera.url, buffer=30) as (pipe, results),
    ):
        eventually(lambda: frames and frames[0].count > 60)
        pipe.write("".join(ROW.format(frame, 1) for frame in range(31, 61)))
        eventually(lambda: len(results) == 30)
    assert 0 < sum(result.unread for result in results) <= 20
    assert results[-1].decisions[0].identity


@needs("mediamtx", "ffmpeg")
def test_a_slow_first_decoding_loses_no_row(service, tmp_path, monkeypatch):
    frames, catch_up, waits = watch_frames(monkeypatch), TapedImage.catch_up, [4.0]
    monkeypatch.setattr(joining, "_PROMPT_BACKLOG", 0)
    monkeypatch.setattr(
        TapedImage, "catch_up", lambda image: time.sleep(waits.pop() if waits else 0) or catch_up(image)
    )
    with RtspCamera(tmp_path, coding="-g 40") as camera, piped_feed(service, tmp_path, camera.url) as (pipe, results):
        first = eventually(lambda: frames and frames[0].count)
        for frame in range(first + 1, first + 5 * FPS):
            eventually(lambda frame=frame: frames[0].count >= frame)
            pipe.write(ROW.format(frame, 1))
        eventually(lambda: len(results) == 5 * FPS - 1)
        eventually(lambda: frames[0].grace == 0)
    assert not waits
    assert all(result.frame for result in results)


@needs("mediamtx", "ffmpeg")
def test_work_does_not_pile_up_between_rare_key_frames(service, tmp_path, monkeypatch, taken):
    monkeypatch.setattr(joining, "_QUIET_BACKLOG", 1)  # some 14 of these small frames
    with RtspCamera(tmp_path, coding="-g 40") as camera, piped_feed(service, tmp_path, camera.url, buffer=0.2):
        eventually(lambda: len(taken) > 10)


@needs("mediamtx", "ffmpeg")
def test_the_console_and_the_recording_see_a_camera_that_nobody_crosses(service, tmp_path):
    (tracks := tmp_path / "nobody.txt").touch()
    picture, stop = LatestPicture(), threading.Event()
    with RtspCamera(tmp_path, coding="-bf 3 -g 30") as camera:
        settings = CameraSettings(camera.url, str(tracks), buffer=1, record=str(tmp_path / "seen.mkv"))
        feed = CameraFeed("quiet", settings, service.address, viewer=picture)
        (thread := threading.Thread(target=feed.run, args=(stop,))).start()
        try:
            eventually(lambda: feed.frames and feed.frames.count > 60)
            shown = number_of(cv2.imdecode(np.frombuffer(eventually(picture.jpeg), np.uint8), cv2.IMREAD_COLOR))
        finally:
            stop.set()
            thread.join()
    with closing(open_video(str(tmp_path / "seen.mkv"))) as video:
        recorded = [number_of(video.retrieve()) for _ in iter(video.grab, False)]
    assert len(recorded) > 10 and recorded[:10] == list(range(recorded[0], recorded[0] + 10))
    assert shown > recorded[10]


def test_a_damaged_picture_costs_only_its_own_rows(service, web_camera, tmp_path, monkeypatch):
    part, faults = TapedImage.part, [Undecodable("its picture is damaged")]

    def fail_once(image, *region):
        if faults:
            raise faults.pop()
        return part(image, *region)

    monkeypatch.setattr(TapedImage, "part", fail_once)
    with piped_feed(service, tmp_path, web_camera.url, buffer=30) as (pipe, results):
        pipe.write("".join(ROW.format(frame, 1) for frame in range(12, 30)))
        eventually(lambda: len(results) == 18)
    assert [result.frame is None for result in results] == [True] + [False] * 17
    assert not results[-1].decisions[0].stale
