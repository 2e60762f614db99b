"""`serve --ray local`."""

import os
from pathlib import Path

import psutil

from streamreid import Client, Engine
from streamreid.identity.history import History
from streamreid.service.addresses import is_loopback
from streamreid.service.process import ServiceProcess
from streamreid.synthetic.scene import CAMERAS, Scene
from tests.cluster.support import NEEDS_RAY, until

pytestmark = NEEDS_RAY


def test_a_local_service_decides_as_the_engine_does_on_loopback_only_and_leaves_nothing(tmp_path):
    engine, scene = Engine(), Scene(fps=5)
    engine.warm_up()
    with ServiceProcess(tmp_path, "--ray", "local") as service, Client(service.address, timeout=30) as client:
        history = History()
        for shot in scene.shots(30):
            sent = shot.camera, shot.image, shot.boxes, shot.track_ids, shot.timestamp
            # Not the confidences: a service counts the seconds for which it waited for its first frame.
            decisions = engine.update(*sent)
            assert [each.identity for each in client.update(*sent)] == [each.identity for each in decisions]
            history.record(shot.camera, shot.timestamp, decisions)
            history.apply(engine.take_events())
        final = {(camera, each) for camera in CAMERAS for frame in history.final(camera) for each in frame if each}
        assert {(visit.camera, visit.identity) for visit in client.visits()} == final != set()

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
