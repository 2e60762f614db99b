"""A feed that is well looks well, and one that is not says so."""

import signal
import threading
import time
from contextlib import closing

import pytest

from benchmarks.camera_rig import Relay, RtspCamera
from streamreid import Client
from streamreid.cameras.video import open_video
from streamreid.feed import sender
from streamreid.feed.connecting import connect
from streamreid.feed.frame import Frame
from streamreid.feed.live import LiveFrames
from streamreid.service.process import ServiceProcess
from streamreid.synthetic.crossing import mot_rows, number_of, scene
from streamreid.tracks import Row
from tests.feed.support import FRAMES, needs
from tests.service.support import PATIENT, eventually


@pytest.fixture
def listed(service):
    """What the service says of a camera, or None."""
    with Client(service.address) as client:
        yield lambda name: next((camera for camera in client.stats().cameras if camera.camera == name), None)


@pytest.mark.parametrize("live", [False, True])
def test_a_camera_is_listed_before_its_first_person(feed, door, web_camera, listed, live):
    run = feed("--camera", f"early{live}", "--video", web_camera.url if live else door[0], "--tracks", "-")
    run.until(lambda: (camera := listed(f"early{live}")) and camera.frames > (10 if live else 0))
    assert listed(f"early{live}").refused == 0


def test_a_gap_in_a_recordings_rows_is_played_as_it_passes(feed, door, listed):
    run = feed("--camera", "gap", "--video", door[0], "--tracks", "-", "--output", "jsonl", "--fps", 1)
    run.write(mot_rows(FRAMES - 1))
    run.until(lambda: (camera := listed("gap")) and camera.frames > 3)
    assert not run.rows


def test_a_recording_whose_tracker_is_quiet_is_not_silent_and_still_waits(feed, door, listed):
    run = feed("--camera", "slow", "--video", door[0], "--tracks", "-", "--output", "jsonl", "--fps", 100)
    run.write("".join(map(mot_rows, range(40))))
    run.until(lambda: len(run.rows) == 60)
    frames = listed("slow").frames
    run.until(lambda: listed("slow").frames > frames + 1)
    run.write(mot_rows(40))
    assert run.finish() == 0
    assert "62 decided, 0 missed" in run.log
    assert [row["identity"] for row in run.rows[-2:]] == [row["identity"] for row in run.rows[-4:-2]] != [None, None]


def test_a_camera_that_is_lost_does_fall_silent(feed, web_camera, listed):
    run = feed("--camera", "lost", "--video", web_camera.url, "--tracks", "-", "--buffer", 600)
    run.until(lambda: listed("lost"))
    web_camera.shutdown()
    web_camera.hang_up()
    run.until(lambda: listed("lost").silent > 4)


@pytest.mark.parametrize("answered", [12, FRAMES - 2])
def test_it_fails_if_the_service_has_died_for_good(feed, door, tmp_path, answered):
    with ServiceProcess(tmp_path) as service:
        arguments = ("--camera", "a", "--video", door[0], "--tracks", "-", "--output", "mot", "--fps", 100)
        run = feed(*arguments, address=service.address)
        run.write(rows := "".join(map(mot_rows, range(answered))))
        run.until(lambda: len(run.lines) == rows.count("\n"))
        service.stop(signal.SIGKILL)
        run.write("".join(map(mot_rows, range(answered, FRAMES)[:9])))
        assert run.finish() == 1
    assert "stopped answering" in run.log


def test_it_fails_if_most_rows_got_no_decision(feed, door):
    run = feed("--camera", "twice", "--video", door[0], "--tracks", "-", "--fps", 100)
    run.write(mot_rows(10) + 2 * mot_rows(11))
    assert run.finish() == 1
    assert "most rows got no decision" in run.log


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


def test_rows_that_are_repeated_keep_their_picture_and_then_leave(service, monkeypatch):
    monkeypatch.setattr(sender, "_HEARTBEAT", 0)
    sent = []

    class Watched(Client):
        def update(self, camera, frame, boxes, track_ids, **more):
            sent.append((number_of(frame), track_ids, more["timestamp"]))
            return super().update(camera, frame, boxes, track_ids, **more)

    first, last = (Frame(number, 100.0 + number, scene(number)[0], number + 1) for number in (0, 20))
    with Watched(service.address, timeout=PATIENT) as client:
        camera = sender.Sender("repeated", client, [])
        camera.decide(last, [Row(7, (10, 10, 58, 138))], 0)
        for stay in (600, 0):
            monkeypatch.setattr(sender, "_STAY", stay)
            camera.heartbeat(first)
    assert sent == [(20, [7], 120), (20, [7], 120), (20, [], 120)]
