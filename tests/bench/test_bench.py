import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid import Client
from streamreid.bench import capacity
from streamreid.bench.camera_cost import CameraCost
from streamreid.bench.clients import Clients
from streamreid.bench.load import Schedule
from streamreid.bench.report import as_table
from streamreid.bench.run import measure
from streamreid.bench.scheduled import STAGES
from streamreid.bench.service import Target
from streamreid.bench.site import Machine, size_site
from streamreid.service.process import ServiceProcess
from streamreid.synthetic.crossing import write_recording
from streamreid.synthetic.crowd import Crowd
from streamreid.synthetic.figures import person_picture
from tests.commands import called
from tests.feed.support import empty_service
from tests.service.support import eventually

COMMAND = [sys.executable, "-m", "streamreid", "bench"]
SHORT = ("--seconds", 1, "--warm-up", 0.5, "--no-search")


def bench(*options):
    return called("bench", *options)


def figures_of(*options):
    result = bench(*options, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout, parse_constant=pytest.fail)


def test_every_figure_is_reported_and_nothing_is_left(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    load = ("--cameras", 2, "--people", 6, "--fps", 10, "--size", "640x360", "--gallery", 200, "--budget", 5000)
    figures = figures_of(*load, "--seconds", 4, "--warm-up", 1, "--no-search", "--plot", tmp_path / "plot.png")
    assert (figures["sent"]["frames"], figures["sent"]["boxes"]) == (80, 480)
    assert 0 < figures["sent"]["crops"] < 480
    assert 190 <= figures["service"]["identities"] <= 200
    latency = figures["latency_ms"]
    assert 0 < latency["p50"] <= latency["p95"] <= latency["p99"] <= latency["max"]
    assert list(figures["stages_ms"]) == list(STAGES)
    assert all(stage["mean"] > 0 for stage in figures["stages_ms"].values())
    assert sum(stage["mean"] for stage in figures["stages_ms"].values()) == pytest.approx(latency["mean"], rel=0.3)
    assert 0 < figures["confirmation"]["confirmed"] <= figures["sent"]["new_tracks"]
    assert figures["confirmation"]["ms"]["p50"] >= 100  # at least a frame
    assert not any(figures["shed"].values())
    assert all(figures[part][key] > 0 for part in ("service", "clients") for key in ("cpu_percent", "memory_mb"))
    assert cv2.imread(str(tmp_path / "plot.png")).std() > 0
    assert [path.name for path in tmp_path.iterdir()] == ["plot.png"]


def test_a_budget_that_nothing_meets_gives_no_cameras(tmp_path):
    options = ("--cameras", 2, "--gallery", 0, "--size", "320x240", "--budget", 0.001, "--plot", tmp_path / "a.svg")
    result = bench(*options, "--seconds", 0.5, "--warm-up", 0)
    assert result.returncode == 0, result.stderr
    assert "Capacity: 0 such cameras" in result.stdout
    assert all(stage in result.stdout for stage in STAGES)


@given(st.integers(0, 600), st.integers(1, 100), st.floats(0.2, 1.0))
def test_the_search_ends_near_the_true_capacity_and_never_above_it(true, first, busy):
    def run(cameras):
        cores = min(busy * cameras / max(true, 1), 1)
        return SimpleNamespace(
            schedule=Schedule(cameras, 1), holds=lambda _: cameras <= true, p99=0.0, shed={}, service_cores=cores,
            client_cores=[cores / 2],
        )  # fmt: skip

    found = capacity.search(run(first), run, 0.02, 512)
    assert 0.8 * min(true, 512) - 1 <= found["cameras"] <= true
    assert found["cameras"] in [0, *(trial["cameras"] for trial in found["trials"] if trial["holds"])]


@pytest.fixture(scope="module")
def stoppable(tmp_path_factory):
    """A service in a process of its own, and clients that send to it."""
    with (
        ServiceProcess(tmp_path_factory.mktemp("state")) as service,
        closing(Clients(Target(service.address), Crowd(3, 20.0, (320, 240)))) as clients,
    ):
        yield service, clients


@pytest.mark.parametrize("timeout", [30.0, 0.2])
def test_a_stall_counts_against_every_frame_that_it_delays(stoppable, timeout):
    service, clients = stoppable

    def stall():
        with Client(service.address) as client:
            before = client.stats().frames
            eventually(lambda: client.stats().frames >= before + 10)
        service.process.send_signal(signal.SIGSTOP)
        time.sleep(1.5)
        service.process.send_signal(signal.SIGCONT)

    threading.Thread(target=stall).start()
    run = measure(Target(service.address), clients, Schedule(1, 4, 0, timeout))
    assert len(run.latency) == 80
    assert not run.holds(0.1)
    if timeout > 1.5:
        assert np.sum(run.latency > 0.5) >= 18  # timed from its sending, only one frame would be slow
    else:
        assert run.shed["frames_stale"] >= 18


def test_a_running_service_is_left_without_the_benchs_people_and_one_in_use_needs_consent():
    with empty_service() as target, Client(target.address) as client:
        options = ("--address", target.address, "--size", "320x240", *SHORT)
        result = bench(*options, "--json")
        assert json.loads(result.stdout)["service"]["identities"] > 0
        assert "go into the gallery" in result.stderr
        assert client.people() == []

        ada = client.enroll("Ada", [person_picture(5)])
        frames = client.stats().frames
        refused = bench(*options)
        assert refused.returncode == 1
        assert "--yes" in refused.stderr
        assert client.stats().frames == frames
        assert figures_of(*options, "--yes")["sent"]["frames"] == 100
        assert [person.identity for person in client.people()] == [ada]


def test_the_users_own_video_and_tracks(tmp_path):
    camera = Crowd(4, 10.0, (320, 240)).camera(0)
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (320, 240))
    with open(tmp_path / "a.txt", "w") as rows:
        for index in range(8):
            frame, boxes, track_ids = camera.shoot()
            video.write(frame)
            for (left, top, right, bottom), track in zip(boxes.tolist(), track_ids, strict=True):
                print(index + 1, track, left, top, right - left, bottom - top, 1, sep=",", file=rows)
    video.release()
    figures = figures_of("--video", tmp_path / "a.avi", "--tracks", tmp_path / "a.txt", "--gallery", 0, *SHORT)
    assert [figures["load"][key] for key in ("footage", "fps", "width")] == ["recorded", 10, 320]
    assert figures["sent"]["frames"] == 40
    assert figures["sent"]["new_tracks"] > 0
    assert figures["site"]["detections_per_second"] == 0 < figures["site"]["cpu_percent"]["decoding"]


def test_a_site_is_sized_from_a_video_alone(tmp_path):
    pytest.importorskip("trackers")
    options = ("--video", write_recording(tmp_path, 100)[0], "--detector", "motion", "--plot", tmp_path / "site.png")
    figures = figures_of(*options, "--gallery", 0, *SHORT)
    site = figures["site"]
    assert 1 < figures["load"]["people"] <= 2 and figures["sent"]["crops"]
    assert site["seconds"] == 5 and 3 < site["detections_per_second"] < 12
    assert all(percent > 0 for percent in site["cpu_percent"].values())
    assert f"holds {site['cameras']}, limited by" in as_table(figures)
    assert cv2.imread(str(tmp_path / "site.png")).shape[0] > 900  # a second row of panels


@pytest.mark.parametrize(
    ("memory", "service", "expected"),
    [(10**11, 500, (25, "cores")), (10**9, 500, (8, "memory")), (10**11, 20, (20, "the service"))],
)
def test_a_site_is_as_large_as_its_tightest_limit(memory, service, expected):
    seconds = np.tile([0.002, 0.005, 0.001], (200, 1))
    seconds[:50] *= 3
    trials = [{"cameras": service, "holds": True, "service_cpu_percent": service / 2}]
    found = {"cameras": service, "limited_by": "the service", "trials": trials}
    figures = {"load": {"fps": 10, "cameras": 4}, "service": {"cpu_percent": 9}, "capacity": found}
    site = size_site(CameraCost(seconds, 40, 10**8, {}), figures, Machine(4, memory))
    assert (site["cameras"], site["limited_by"]) == expected
    assert site["cameras_per_core"] == pytest.approx(80 / 12.5)
    assert site["cameras_when_busiest"] == min(expected[0], 13)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_bench_leaves_no_process(how):
    with subprocess.Popen([*COMMAND, "--gallery", "0", "--seconds", "600"], stderr=subprocess.PIPE) as process:
        while not any(
            "spawn_main" in " ".join(child.cmdline()) and child.net_connections()
            for child in psutil.Process(process.pid).children()
        ):
            assert process.poll() is None
            time.sleep(0.1)
        children = psutil.Process(process.pid).children()
        process.send_signal(how)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    _, alive = psutil.wait_procs(children, 5)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--cameras", 0), "cameras"),
        (("--people", 5000), "people"),
        (("--fps", "nan"), "fps"),
        (("--size", "big"), "WIDTHxHEIGHT"),
        (("--budget", 0), "budget"),
        (("--tracks", "a.txt"), "give --video"),
        (("--video", "a.mp4", "--tracks", "a.txt", "--detector", "motion"), "--detector does not go with --tracks"),
        (("--address", "ipc://unused", "--gallery", 10), "--gallery does not go with"),
        (("--plot", "a.txt"), "cannot draw"),
        (("--model", "absent.onnx"), "cannot read the model"),
    ],
)
def test_bad_options_are_named(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = bench(*options)
    assert result.returncode == 1
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
