import os
import signal
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from benchmarks.camera_rig import RtspCamera, free_port
from streamreid.cameras.video import open_video
from streamreid.drawing.boxes import colour_of
from streamreid.feed import live
from streamreid.feed.connecting import connect
from streamreid.inputs.video import Unreachable
from streamreid.service.process import ServiceProcess
from streamreid.synthetic.crossing import FPS, PASS, mot_rows, number_of, scene
from tests.feed.support import WebCamera, needs, piped_feed
from tests.service.support import eventually


def test_late_rows_meet_their_frames_by_number_until_the_buffer_drops_them(service, tmp_path, web_camera):
    with piped_feed(service, tmp_path, web_camera.url, buffer=3) as (pipe, results):
        numbers = range(12, 45, 3)
        for number in numbers:
            eventually(lambda number=number: len(web_camera.sent) > number + FPS)
            pipe.write(mot_rows(number))
        eventually(lambda: len(results) == len(numbers))
        assert [number_of(result.frame.image) for result in results] == list(numbers)

        eventually(lambda: time.time() > web_camera.sent[45] + 4)
        pipe.write(mot_rows(45))
        eventually(lambda: len(results) > len(numbers))
        assert (results[-1].frame, results[-1].decisions) == (None, [None, None])


def test_late_rows_meet_their_frames_by_time_whatever_their_numbers(service, tmp_path, web_camera):
    with piped_feed(service, tmp_path, web_camera.url, time_offset=-100, buffer=10) as (pipe, results):
        pipe.write("frame,timestamp,id,x,y,w,h\n")
        first = len(web_camera.sent) + FPS
        numbers = range(first, first + 30, 3)
        for count, number in enumerate(numbers):
            eventually(lambda number=number: len(web_camera.sent) > number + FPS)
            pipe.write(f"{count},{web_camera.sent[number] + 100},1,10,10,48,128\n")
        pipe.write(f"99,{time.time() + 3600},1,10,10,48,128\n")
        eventually(lambda: len(results) == len(numbers) + 1)
    errors = [number_of(result.frame.image) - number for result, number in zip(results, numbers, strict=False)]
    assert np.median(errors) == 0  # a loaded machine can delay a frame's arrival
    assert results[-1].frame is None


def test_a_slow_consumer_sheds_rows_rather_than_fall_behind(service, tmp_path, web_camera):
    def slow(result):
        time.sleep(0.25 if result.frame else 0)

    with piped_feed(service, tmp_path, web_camera.url, slow, buffer=60) as (pipe, results):
        pipe.write("".join(f"{number},1,10,10,48,128\n" for number in range(1, 61)))
        eventually(lambda: len(results) == 60)
    assert 0 < sum(result.frame is not None for result in results) < 40


def test_a_camera_that_hangs_holds_up_no_other(feed, door, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"rtsp://127.0.0.1:{mute.getsockname()[1]}/door"
        tables = [(f"mute{n}", url) for n in range(9)] + [("door", door[0])]
        site = "".join(f"[cameras.{name}]\nvideo = '{video}'\ntracks = '{door[1]}'\n" for name, video in tables)
        (tmp_path / "site.toml").write_text(site)
        run = feed("--config", tmp_path / "site.toml")
        run.until(lambda: run.lines)  # in turn, the nine would take 45 seconds


def test_rows_do_not_wait_for_a_camera_that_is_gone(feed):
    with WebCamera() as camera:
        run = feed("--camera", "gone", "--video", camera.url, "--tracks", "-", "--output", "jsonl")
        run.write(mot_rows(10))
        run.until(lambda: run.rows)
    run.write(mot_rows(5010))
    assert run.finish() == 0
    assert "2 decided, 2 missed" in run.log


@pytest.mark.parametrize("packed", [True, False])
def test_the_buffer_is_bounded_in_bytes(web_camera, monkeypatch, packed):
    web_camera.draw = lambda number: scene(0)[0]
    video = open_video(web_camera.url)
    if packed:
        monkeypatch.setattr(live, "_PACKED_BYTES", 3.5 * len(cv2.imencode(".jpg", scene(0)[0])[1]) / 200)
    else:  # as a plugin's source may be
        monkeypatch.setattr(live, "_DECODED_BYTES", 3 * scene(0)[0].nbytes)
        video = SimpleNamespace(fps=video.fps, grab=video.grab, retrieve=video.retrieve, close=video.close)
    frames = live.LiveFrames("a", video, None, 600)
    eventually(lambda: frames.count > 10)
    frames.close()
    assert len(frames.passed()) == frames.count - 3


def test_tries_to_reach_a_camera_ever_more_slowly():
    waits = []

    class Stop:
        def wait(self, seconds):
            waits.append(seconds)
            return len(waits) == 9

    def refuse():
        raise Unreachable("no answer")

    assert connect("a", refuse, Stop()) is None
    assert waits == [0, 0.25, 0.5, 1, 2, 4, 8, 8, 8]


def test_the_built_in_tracker_survives_a_change_of_resolution(feed, web_camera):
    pytest.importorskip("trackers")
    run = feed("--camera", "sizes", "--video", web_camera.url, "--output", "jsonl")
    run.until(lambda: run.rows)
    web_camera.draw = lambda number: cv2.resize(scene(number)[0], None, fx=2, fy=2)
    before = len(run.rows)
    run.until(lambda: len(run.rows) > before + 20)  # within one connection, the first size is kept
    web_camera.hang_up()
    run.until(lambda: sum(row["y2"] - row["y1"] > 240 and row["identity"] is not None for row in run.rows) > 5)
    run.process.send_signal(signal.SIGTERM)
    assert run.finish() == 0


@needs("mediamtx", "ffmpeg")
def test_people_keep_their_identities_when_the_rtsp_server_is_killed(feed, tmp_path):
    pytest.importorskip("trackers")

    def lanes(since):
        """Who is in the upper and the lower lane, once both are confirmed."""
        rows = [row for row in run.rows if row["timestamp"] > since]
        latest = {row["y1"] > 100: row for row in rows}
        sure = len(rows) > PASS and [row["status"] for row in latest.values()] == ["confirmed"] * 2
        return sure and (latest[False]["identity"], latest[True]["identity"])

    def strolling(*people):
        """At full pace, a tracker that a loaded machine holds up for three frames loses them and makes fragments."""
        return lambda number: scene(number // 2, people)[0]

    with ServiceProcess(tmp_path / "state") as service, RtspCamera(tmp_path, strolling(1, 2)) as camera:
        run = feed("--camera", "door", "--video", camera.url, "--output", "jsonl", address=service.address)
        run.until(lambda: len(run.rows) > 3 * PASS)
        upper, lower = run.until(lambda: lanes(0))
        camera.kill()
        run.until(lambda: "trying again" in run.log.partition("reconnecting")[2])  # the first try may have failed too
        time.sleep(2)  # longer than the tracker remembers anyone
        camera.draw = strolling(2, 1)
        restarted = time.time()
        camera.start()
        assert run.until(lambda: lanes(restarted)) == (lower, upper)
        run.process.send_signal(signal.SIGINT)
        assert run.finish() == 0
        assert "1 reconnects" in run.log
        assert camera.PASSWORD not in run.log + "".join(run.lines) + service.log()


@needs("mediamtx", "ffmpeg")
def test_a_wrong_password_is_named_but_not_shown(feed, tmp_path):
    with RtspCamera(tmp_path) as camera:
        run = feed("--camera", "door", "--video", camera.url.replace("-42@", "-43@"), "--tracks", "-")
        run.until(lambda: "401" in run.log and "rtsp://viewer:***@127.0.0.1" in run.log)
    assert "sesame" not in run.log


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:hunter2@HOST/door",
        "http://admin:hun%40ter2@HOST/door?user=a&pwd=hunter3",
        "rtsp://HOST/user=admin_password=hunter2_channel=1",
        "rtsp://admin:hunter/2#x@HOST/door",
        "admin:hunter2@HOST/door",
    ],
)
def test_passwords_stay_out_of_even_the_libraries_own_debugging(feed, url, tmp_path):
    talk = "import av.logging as log; log.restore_default_callback(); log.set_libav_level(log.TRACE)"
    (tmp_path / "sitecustomize.py").write_text(talk)
    debugging = {"PYTHONPATH": str(tmp_path)}
    url = url.replace("HOST", f"127.0.0.1:{free_port()}")
    run = feed("--camera", "door", "--video", url, "--tracks", "-", env=os.environ | debugging)
    run.until(lambda: "***" in run.log and "door: " in run.log)
    run.process.terminate()
    run.finish()
    assert "hun" not in run.log.replace("chunk", "")
    assert not run.lines


@needs("Xvfb", "ffmpeg")
def test_show_draws_identities_in_a_window(feed, door, tmp_path):
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24"], stdout=subprocess.PIPE) as screen:
        try:
            display = f":{int(screen.stdout.readline())}"
            arguments = ("--camera", "shown", "--video", door[0], "--tracks", "-", "--output", "jsonl", "--show")
            run = feed(*arguments, env=os.environ | {"DISPLAY": display})
            run.write("".join(map(mot_rows, range(30))))
            run.until(lambda: len(run.rows) == 40)

            def both_outlined():
                grab = f"ffmpeg -loglevel error -y -f x11grab -i {display} -frames:v 1".split()
                subprocess.run([*grab, tmp_path / "screen.png"], check=True)
                picture = cv2.imread(str(tmp_path / "screen.png"))
                return all((picture == colour_of(row["identity"])).all(axis=2).sum() > 300 for row in run.rows[-2:])

            run.until(both_outlined)
            assert run.finish() == 0
        finally:
            screen.terminate()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display")
def test_show_without_a_display(feed, door):
    run = feed("--camera", "a", "--video", door[0], "--show", env=os.environ | {"DISPLAY": ""})
    assert run.finish() == 1
    assert "--show needs a display" in run.log
