"""An RTSP camera behind a network that holds its stream back."""

import threading
import time
from contextlib import closing

import pytest

from benchmarks.camera_rig import Relay, RtspCamera
from streamreid.cameras.video import open_video
from streamreid.feed.connecting import connect
from streamreid.feed.live import LiveFrames
from streamreid.synthetic.crossing import number_of
from streamreid.tracks import Row
from tests.feed.support import needs
from tests.service.support import eventually


@pytest.fixture
def stalling(tmp_path):
    """An RTSP camera, a relay that can hold its stream back, and the frames that come through."""
    with RtspCamera(tmp_path) as camera, closing(Relay(camera.port)) as relay:
        url = camera.url.replace(f":{camera.port}/", f":{relay.port}/")
        video = connect("a", lambda: open_video(url), threading.Event())
        with closing(LiveFrames("a", video, lambda: open_video(url), 600)) as frames:
            eventually(lambda: frames.count > 60)
            yield camera, relay, frames
            relay.flowing.set()


def held(frames):
    return [frames.find(Row(1, (0, 0, 1, 1), number), 0) for number in range(frames.count)]


@needs("mediamtx", "ffmpeg")
def test_a_stalled_camera_is_noticed_after_five_seconds(stalling):
    _, relay, frames = stalling
    relay.flowing.clear()
    stalled = time.time()
    eventually(lambda: frames.reconnects)
    assert time.time() - stalled < 9.5  # the next timeout would be at 10
    assert held(frames)[-1].timestamp < stalled + 2


@needs("mediamtx", "ffmpeg")
def test_frames_that_were_held_up_keep_their_own_time(stalling):
    camera, relay, frames = stalling
    relay.flowing.clear()
    before = frames.count
    time.sleep(3)
    relay.flowing.set()
    eventually(lambda: frames.count > before + 80)
    lags = [frame.timestamp - camera.captured[number_of(frame.image)] for frame in held(frames)[before - 1 :]]
    assert max(lags) < lags[0] + 1.5
