"""Services on a cluster of two nodes."""

import socket
import subprocess
import sys
import time

from streamreid import Client
from streamreid.service.process import ServiceProcess
from streamreid.service.subscriber import Subscriber
from streamreid.synthetic.cards import line_up
from tests.cluster.support import NEEDS_RAY, actors, streamreid, until

pytestmark = NEEDS_RAY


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


def test_an_owner_that_saves_nothing_is_not_restarted(two_nodes, tmp_path):
    with ServiceProcess(tmp_path, "--ray", two_nodes.address, "--no-save", "--workers", 0) as service:
        (owner,) = actors(two_nodes, "Owner")
        owner.kill()
        assert service.process.wait(120) == 1
        assert "cannot resume" in service.log()


def test_faults_are_named(two_nodes, tmp_path):
    serve = ("serve", "--address", "tcp://127.0.0.1:0", "--state", tmp_path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        for options, cause in (
            (("--ray", f"ray://127.0.0.1:{port}"), "runs on a node of the cluster"),
            (("--ray", f"127.0.0.1:{port}"), "no Ray head answers"),
            (("--ray", two_nodes.address, "--model", tmp_path / "absent.onnx"), "cannot read the model"),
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


def test_crops_go_to_a_worker_whenever_one_with_the_right_extractor_is_up(two_nodes):
    start = f"import time\nfrom streamreid_plugins.cluster import connect\ncluster = connect({two_nodes.address!r})"
    result = subprocess.run([sys.executable, "-c", start + POOL], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr


def test_sites_share_a_cluster_and_outlive_a_node(two_nodes, tmp_path):
    """The last of this file, as it leaves the cluster with one node."""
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
