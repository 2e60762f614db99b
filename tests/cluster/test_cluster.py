"""Every Ray here is confined to loopback. Each runs in other processes, so that this one never imports Ray."""

import contextlib
import importlib.util
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import cv2
import psutil
import pytest

from streamreid import Client, Engine
from streamreid.service.addresses import is_loopback
from streamreid.service.process import ServiceProcess
from streamreid.service.subscriber import Subscriber
from streamreid.synthetic.cards import line_up
from streamreid.synthetic.scene import CAMERAS, Scene
from streamreid_plugins.cluster.private import private_environment

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")
COMMAND = [sys.executable, "-m", "streamreid"]


def streamreid(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def actors(root, name):
    found = []
    for process in psutil.Process(root.pid).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if process.cmdline()[:1] and process.cmdline()[0].startswith(f"ray::{name}"):
                found.append(process)
    return found


def files(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.fixture
def two_nodes(monkeypatch):
    for name, value in private_environment().items():
        monkeypatch.setenv(name, value)
    script = Path(__file__).with_name("two_nodes.py")
    with subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as nodes:
        nodes.address = nodes.stdout.readline().strip()
        assert nodes.address.startswith("127.0.0.1:")
        yield nodes


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """A folder with a generated recording, `replay`'s arguments relative to it, and what plain `replay` writes."""
    folder, scene, arguments = tmp_path_factory.mktemp("footage"), Scene(fps=5), []
    for camera in CAMERAS:
        video = cv2.VideoWriter(str(folder / f"{camera}.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (960, 540))
        with open(folder / f"{camera}.txt", "w") as rows:
            for index in range(200):
                shot = scene.shot(camera, index)
                video.write(shot.image)
                for (left, top, right, bottom), track in zip(shot.boxes.tolist(), shot.track_ids, strict=True):
                    print(index + 1, track, left, top, right - left, bottom - top, 1, -1, -1, -1, sep=",", file=rows)
        video.release()
        arguments += ["--camera", camera, f"{camera}.avi", f"{camera}.txt"]
    assert streamreid("replay", *arguments, "--out", "plain", cwd=folder).returncode == 0
    plain = files(folder / "plain")
    assert len({row.split(",")[1] for row in plain["lobby.txt"].splitlines()}) > 4
    return folder, arguments, plain


class Stream:
    """Four people at a time; each group is new, and so takes new numbers."""

    def __init__(self, client):
        self.client, self.groups, self.frames = client, 0, 0

    def show(self, people):
        """Until all are decided. Returns their identities, and whether any answer was stale."""
        self.groups += 1
        frame, boxes = line_up(people)
        tracks, stale, fresh = [f"{self.groups}/{person}" for person in people], False, 0
        self.frames += 60  # the people before them are long gone
        deadline = time.monotonic() + 180
        while fresh < 6:
            assert time.monotonic() < deadline
            self.frames += 1
            decisions = self.client.update("door", frame, boxes, tracks, self.frames / 5)
            stale |= decisions[0].stale
            fresh = 0 if decisions[0].stale else fresh + 1
        return decisions, stale

    def newcomers(self):
        people = list(range(10 * self.groups, 10 * self.groups + 4))
        decisions, stale = self.show(people)
        assert all(decision.identity for decision in decisions)
        return people, decisions, stale


def test_a_worker_and_then_the_owner_are_killed_mid_stream(two_nodes, tmp_path):
    with (
        ServiceProcess(tmp_path, "--ray", two_nodes.address, "--workers", 2) as service,
        Client(service.address, timeout=20) as client,
        Subscriber(service.address) as subscriber,
    ):
        stream, given = Stream(client), set()
        epoch = subscriber.receive(30).epoch
        workers = until(lambda: len(found := actors(two_nodes, "Worker")) == 2 and found)
        assert len({worker.ppid() for worker in workers}) == 2, "a worker on each node"
        for _ in range(3):
            given |= {decision.identity for decision in stream.newcomers()[1]}
        named, decisions, _ = stream.newcomers()
        ada = client.enroll_track("door", decisions[0].track_id, "Ada")

        workers[0].kill()
        for _ in range(3):
            _, decisions, stale = stream.newcomers()
            given |= {decision.identity for decision in decisions}
            assert not stale
        stats = client.stats()
        assert (stats.epoch, stats.shed_crops, stats.shed_frames) == (epoch, 0, 0)
        until(lambda: len(set(actors(two_nodes, "Worker")) - {workers[0]}) == 2)

        # The latest numbers were given moments ago, and are not yet saved.
        given |= {decision.identity for decision in stream.newcomers()[1]}
        (owner,) = actors(two_nodes, "Owner")
        assert owner.pid == stats.pid
        owner.kill()
        client.timeout = 2.0
        new = []
        for _ in range(3):
            new += [decision.identity for decision in stream.newcomers()[1] if not decision.known]
        assert new and min(new) > max(given)
        assert client.stats().epoch != epoch
        assert client.person(ada).name == "Ada"
        assert stream.show(named)[0][0].name == "Ada"
        until(lambda: (item := subscriber.receive(1)) and item.epoch != epoch)
        assert service.stop() == 0
        assert "resumes from" in service.log()
    until(lambda: not actors(two_nodes, "Worker") and not actors(two_nodes, "Owner"))


def test_sites_share_a_cluster_and_outlive_a_node(two_nodes, tmp_path):
    options = ("--ray", two_nodes.address, "--workers", 2)
    with ServiceProcess(tmp_path / "a", *options) as one, ServiceProcess(tmp_path / "b", *options) as other:
        refused = streamreid("serve", "--address", "tcp://127.0.0.1:0", "--state", tmp_path / "a", *options)
        assert refused.returncode == 1
        assert "another service is using" in refused.stderr
        assert "Traceback" not in refused.stderr
        with Client(one.address, timeout=2) as first, Client(other.address, timeout=2) as second:
            streams = Stream(first), Stream(second)
            for stream in streams:
                assert sorted(decision.identity for decision in stream.newcomers()[1]) == [1, 2, 3, 4]
            print(file=two_nodes.stdin, flush=True)
            assert two_nodes.stdout.readline() == "killed\n"
            for stream in streams:
                assert all(decision.known or decision.identity > 4 for decision in stream.newcomers()[1])


def test_replay_survives_lost_workers_with_the_same_identities(two_nodes, footage):
    folder, arguments, plain = footage
    command = [*COMMAND, "replay", *arguments, "--out", "killed", "--ray", two_nodes.address]
    with subprocess.Popen(command, cwd=folder) as replay:

        def decoding():
            for worker in actors(two_nodes, "Worker"):
                if any(file.path.endswith(".avi") for file in worker.open_files()):
                    return worker

        until(decoding).kill()
        assert replay.wait() == 0
    assert files(folder / "killed") == plain


def test_a_local_replay_writes_the_same_identities(footage):
    folder, arguments, plain = footage
    result = streamreid("replay", *arguments, "--out", "local", "--ray", "local", cwd=folder)
    assert result.returncode == 0, result.stderr
    assert files(folder / "local") == plain


@pytest.mark.parametrize("scene", ["corridors", "pets", "street", "terrace"])
def test_real_scenes_get_the_same_identities(shared_data, scene, tmp_path):
    arguments = []
    for video in sorted((shared_data / "scenes" / scene).glob("*.mp4")):
        arguments += ["--camera", video.stem, video, video.with_suffix(".tracks.txt")]
    for out, options in (("plain", ()), ("ray", ("--ray", "local"))):
        result = streamreid("replay", *arguments, "--out", tmp_path / out, *options)
        assert result.returncode == 0, result.stderr
    assert files(tmp_path / "ray") == files(tmp_path / "plain")


def test_a_local_service_decides_as_the_engine_does_on_loopback_only_and_leaves_nothing(tmp_path):
    engine, scene = Engine(), Scene(fps=5)
    engine.warm_up()
    with ServiceProcess(tmp_path, "--ray", "local") as service, Client(service.address, timeout=30) as client:
        for shot in scene.shots(30):
            sent = shot.camera, shot.image, shot.boxes, shot.track_ids, shot.timestamp
            # Not the confidences: a service counts the seconds for which it waited for its first frame.
            assert [each.identity for each in client.update(*sent)] == [each.identity for each in engine.update(*sent)]

        processes = [root := psutil.Process(service.process.pid), *root.children(recursive=True)]
        (reporter,) = [process for process in processes if "dashboard.py" in " ".join(process.cmdline())]
        # With this file in its home folder, it has no reason to ask the clouds' metadata addresses where it runs.
        assert "type: local" in Path(reporter.environ()["HOME"], "ray_bootstrap_config.yaml").read_text()
        assert reporter.environ()["RAY_USAGE_STATS_ENABLED"] == "0"
        assert psutil.Process(client.stats().pid).environ()["HOME"] == str(Path.home())
        connections = [connection for process in processes for connection in process.net_connections()]
        hosts = {end.ip.removeprefix("::ffff:") for each in connections for end in (each.laddr, each.raddr) if end}
        assert hosts and all(map(is_loopback, hosts))
        (session,) = {part.split("=")[1] for each in processes for part in each.cmdline() if "--session_dir=" in part}
        assert Path(session).parents[1].stat().st_mode & 0o777 == 0o700
        assert service.stop() == 0
    until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in processes))
    assert not os.path.exists(session)


def test_an_owner_that_saves_nothing_is_not_restarted(tmp_path):
    with ServiceProcess(tmp_path, "--ray", "local", "--no-save", "--workers", 0) as service:
        (owner,) = actors(service.process, "Owner")
        owner.kill()
        assert service.process.wait(120) == 1
        assert "cannot resume" in service.log()


def test_faults_are_named(tmp_path):
    serve = ("serve", "--address", "tcp://127.0.0.1:0", "--state", tmp_path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        for options, cause in (
            (("--ray", f"ray://127.0.0.1:{port}"), "runs on a node of the cluster"),
            (("--ray", f"127.0.0.1:{port}"), "no Ray head answers"),
            (("--ray", "local", "--model", tmp_path / "absent.onnx"), "cannot read the model"),
        ):
            result = streamreid(*serve, *options)
            assert result.returncode == 1
            assert cause in result.stderr
            assert "Traceback" not in result.stderr


POOL = """
import numpy as np, ray
from streamreid_plugins.cluster.pool import RayPool
from streamreid_plugins.cluster.worker import start_worker, warm_describer

class Counting:
    def __init__(self):
        self.inner, self.calls = warm_describer("default", None), 0
        self.space = self.inner.space

    def describe(self, *arguments):
        self.calls += 1
        return self.inner.describe(*arguments)

here = Counting()
crops = np.random.default_rng(0).integers(0, 256, (3, *here.inner.size[::-1], 3), np.uint8)
worker = start_worker("default", None)
pool = RayPool([worker, start_worker("colour", None)], here)

def remote():
    before = here.calls
    samples = pool.submit(crops, None).result()
    assert np.array_equal(samples.vectors, here.inner.describe(crops).vectors) and samples.vectors.flags.writeable
    return here.calls == before

for _ in range(2):
    while not remote():
        time.sleep(0.05)
    assert all(remote() for _ in range(20))
    ray.kill(worker, no_restart=False)
    while remote():
        pass
cluster.close()
"""


def test_crops_go_to_a_worker_whenever_one_with_the_right_extractor_is_up():
    start = "import time\nfrom streamreid_plugins.cluster import connect\ncluster = connect('local')"
    result = subprocess.run([sys.executable, "-c", start + POOL], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
