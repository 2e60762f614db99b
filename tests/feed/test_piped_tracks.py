import csv
import functools
import http.server
import json
import signal
import subprocess
import sys
import threading
import time

import pytest

from benchmarks.camera_rig import free_port
from streamreid import Client
from streamreid.service.process import ServiceProcess
from streamreid.synthetic.crossing import FPS, mot_rows, scene, write_recording
from tests.feed.support import FRAMES, empty_service

FAST = ("--fps", 100)
JSON = ("--output", "jsonl")


def decisions(feed):
    return [[row[key] for key in row if key != "timestamp"] for row in feed.rows]


def test_a_tracker_a_second_late_gives_the_same_decisions(feed, door):
    with empty_service() as one, empty_service() as other:
        feeds = [
            feed("--camera", "a", "--video", door[0], "--tracks", "-", *JSON, address=s.address) for s in (one, other)
        ]
        for each in feeds:  # a first row tells when the video has begun to play
            each.write("1,99,0,0,0,0\n")
        for each in feeds:
            each.until(lambda each=each: each.lines)
        for number in range(FRAMES + FPS):
            feeds[0].write(mot_rows(number) if number < FRAMES else "")
            feeds[1].write(mot_rows(number - FPS) if number >= FPS else "")
            time.sleep(1 / FPS)
        assert [each.finish() for each in feeds] == [0, 0]
    on_time, late = feeds
    assert len(on_time.rows) == 161
    assert len({row["identity"] for row in on_time.rows[-2:]} - {None}) == 2
    assert decisions(late) == decisions(on_time)


def test_a_file_is_paced_and_a_quiet_pipe_holds_nothing_back(feed, door):
    piped = feed("--camera", "quiet", "--video", door[0], "--tracks", "-", *JSON)
    piped.write(mot_rows(10) + mot_rows(30))
    piped.until(lambda: len(piped.rows) == 4)
    assert piped.rows[-1]["timestamp"] - piped.rows[0]["timestamp"] == pytest.approx(20 / FPS)
    assert time.time() >= piped.rows[-1]["timestamp"] - 0.01

    piped.write("31,7,200,150,48,128\n0: 384x640 2 persons, 5.1ms\n" + mot_rows(20))
    assert piped.finish() == 0
    rest = {(row["frame"], row["track_id"]): row["status"] for row in piped.rows[4:]}
    assert rest.pop((31, 7)) != "skipped"
    assert rest == {(21, 1): "skipped", (21, 2): "skipped"}
    assert "standard input, line 6" in piped.log
    assert "5 decided, 2 missed, 1 unreadable" in piped.log


def test_a_growing_file_is_followed_through_half_a_line_and_a_restart(feed, door, tmp_path):
    path = tmp_path / "tracks.txt"
    growing = feed("--camera", "growing", "--video", door[0], "--tracks", path, *JSON, "--buffer", 60, *FAST)
    with path.open("w") as file:
        print(mot_rows(10) + mot_rows(11)[:8], end="", file=file, flush=True)
        growing.until(lambda: len(growing.rows) == 2)
        print(mot_rows(11)[8:], end="", file=file, flush=True)
        growing.until(lambda: len(growing.rows) == 4)
    path.write_text(mot_rows(FRAMES - 1))
    assert growing.finish() == 0
    assert [(row["frame"], row["x1"]) for row in growing.rows] == [
        (number + 1, track[1]) for number in (10, 11, FRAMES - 1) for track in scene(number)[1]
    ]


@pytest.mark.parametrize("piped", [False, True])
def test_rows_sorted_by_id_all_meet_their_frames(feed, door, tmp_path, piped):
    text = "".join(sorted(door[1].read_text().splitlines(True)[:-2], key=lambda line: line.split(",")[1]))
    text = text if piped else text.rstrip()  # a file may lack its last newline
    (tmp_path / "tracks").write_text(text)
    tracks = "-" if piped else tmp_path / "tracks"
    run = feed("--camera", "sorted", "--video", door[0], "--tracks", tracks, "--output", "mot", "--buffer", 0.2, *FAST)
    run.write(text)
    assert run.finish() == 0
    assert "158 decided, 0 missed" in run.log
    assert [line.split(",")[2:] for line in run.lines] == [
        line.split(",")[2:] for line in door[1].read_text().splitlines(True)[:-2]
    ]


def test_json_does_not_wait_for_a_newline(feed, door):
    run = feed("--camera", "json", "--video", door[0], "--tracks", "-", *JSON)
    for count, before in enumerate("[,", 1):
        run.write(before + json.dumps({"frame": count, "id": 1, "xyxy": [10, 10, 60, 140], "zone": "hall"}))
        run.until(lambda count=count: len(run.rows) == count)
    run.write("]")
    assert run.finish() == 0
    assert [(row["frame"], row["zone"]) for row in run.rows] == [(1, "hall"), (2, "hall")]


def test_a_kitti_folder_that_grows(feed, door, tmp_path):
    run = feed("--camera", "kitti", "--video", door[0], "--tracks", tmp_path, *JSON, "--buffer", 60, *FAST)
    for count, number in enumerate((10, FRAMES - 1), 1):
        (tmp_path / f"00_000_{number:06}.txt").write_text("person 4 0.0 0 0.0 10 10 60 140 0 0 0 0 0 0 0 0.9\n")
        run.until(lambda count=count: len(run.rows) == count)
    assert run.finish() == 0
    assert "2 decided" in run.log


def test_as_a_filter_it_keeps_other_columns_and_names_stay_text(feed, door, service):
    run = feed("--camera", "=cam", "--video", door[0], "--tracks", "-", "--output", "csv", *FAST)
    run.write("frame,id,x,y,w,h,class,zone\n12,9,1,1,50,50,car,road\n")
    run.write("".join(f"{n + 1},{','.join(map(str, scene(n)[1][0]))},person,@hall\n" for n in range(10, 40)))
    run.until(lambda: len(run.lines) == 31)
    with Client(service.address) as client:
        identity = client.enroll_track("=cam", 1, "=1+1")
        run.write(f"41,{','.join(map(str, scene(40)[1][0]))},person,@hall\n")
        assert run.finish() == 0
        client.forget(identity)
    last = list(csv.DictReader(run.lines))[-1]
    assert (last["camera"], last["zone"], last["identity_name"]) == ("'=cam", "'@hall", "'=1+1")
    assert last["identity"] == str(identity)
    assert "1 not people" in run.log


def test_ends_quietly_when_the_next_command_does(door, service):
    command = (
        f'"$0" -m streamreid feed --camera head --video "$1" --tracks "$2" --address {service.address} --output csv'
    )
    done = subprocess.run(["sh", "-c", f"{command} | head -1", sys.executable, *door], capture_output=True, text=True)
    assert done.stdout.startswith("camera,frame,")
    assert "Error" not in done.stderr


def test_several_cameras_from_a_file_and_one_that_fails(feed, door, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    write_recording(tmp_path, FRAMES, "door.avi")
    (tmp_path / "tracks.txt").write_text(door[1].read_text())
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, args=(0.05,), daemon=True).start()
        (tmp_path / "site.toml").write_text(
            f"[cameras.east]\nvideo = '{door[0]}'\ntracks = 'tracks.txt'\n"
            f"[cameras.west]\nvideo = 'http://127.0.0.1:{web.server_port}/door.avi'\ntracks = 'tracks.txt'\n"
            "[cameras.gone]\nvideo = 'gone.mp4'\ntracks = 'tracks.txt'\n"
        )
        run = feed("--config", tmp_path / "site.toml", *FAST)
        assert run.finish() == 1
        web.shutdown()
    assert "error: gone: there is no video" in run.log
    for camera in ("east", "west"):
        assert f"{camera}: 100 frames, 0 reconnects; rows: 160 decided, 0 missed" in run.log
        assert any(line.startswith(f"{camera} track 1: person ") for line in run.lines)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,-1,5,5,20,50,0.9\n", "line 1: no row has a track id"),
        ("0 0.607488 0.556431 0.0900539 0.16683 1\n", "line 1: the file has no frame numbers"),
        ("1,1,5,5,20,50\n900,1,5,5,20,50\n", "line 2: frame 900 is outside the video"),
        ("1,1,900,500,90,200\n2,1,905,500,90,200\n", "another video"),
    ],
)
def test_wrong_tracks_end_it_with_the_cause(feed, door, rows, cause):
    run = feed("--camera", "wrong", "--video", door[0], "--tracks", "-")
    run.write(rows)
    assert run.finish() == 1
    assert cause in run.log
    assert "Traceback" not in run.log


def test_warns_of_a_tracker_that_sends_no_people(feed, web_camera):
    run = feed("--camera", "cars", "--video", web_camera.url, "--tracks", "-")
    run.write("frame,id,x,y,w,h,class\n1,1,5,5,20,50,1\n")
    run.until(lambda: "no tracks so far: no row is a person: the classes are '1'" in run.log)


def test_goes_on_through_a_restart_of_the_service(feed, door, tmp_path):
    with ServiceProcess(tmp_path) as service:
        run = feed("--camera", "door", "--video", door[0], "--tracks", "-", *JSON, *FAST, address=service.address)
        run.write("".join(map(mot_rows, range(48))))
        run.until(lambda: len(run.rows) == 76)
        service.stop(signal.SIGTERM)
        run.write(mot_rows(48))
        run.until(lambda: len(run.rows) == 78)
        service.start()
        for number in range(60, FRAMES):
            run.write(mot_rows(number))
            time.sleep(1 / FPS)
        assert run.finish() == 0
    before, during, after = ([(row["identity"], row["stale"]) for row in run.rows[n:][:2]] for n in (74, 76, -2))
    assert during == [(identity, True) for identity, _ in before]
    assert after == before


def test_says_so_when_there_is_no_service(feed, web_camera):
    run = feed("--camera", "a", "--video", web_camera.url, "--tracks", "-", address=f"tcp://127.0.0.1:{free_port()}")
    run.write(mot_rows(10))
    assert run.finish() == 1
    assert "is `streamreid serve` running" in run.log
