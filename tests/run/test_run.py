"""`streamreid run` as its users start it."""

import os
import signal
import time
from contextlib import ExitStack

import pytest

from benchmarks.camera_rig import RtspCamera, free_port
from streamreid import Client
from streamreid.service.keys import update_keys
from streamreid.service.process import ServiceProcess
from streamreid.synthetic.crossing import scene
from tests.feed.support import Feed, WebCamera, needs
from tests.run.support import gone, states
from tests.service.support import PATIENT, eventually


def stats_of(client, name):
    return next(camera for camera in client.stats().cameras if camera.camera == name)


@pytest.mark.xdist_group("run.deaths")  # as long as all the others, so it has a worker of its own
@needs("mediamtx", "ffmpeg")
def test_two_rtsp_cameras_to_a_named_person_and_a_report_through_every_kind_of_death(run, tmp_path):
    pytest.importorskip("trackers")
    with ExitStack() as stack:
        for name in ("door", "hall"):
            (tmp_path / name).mkdir()
        door = stack.enter_context(RtspCamera(tmp_path / "door"))
        hall = stack.enter_context(RtspCamera(tmp_path / "hall", lambda number: scene(number, people=(3, 4))[0]))
        arguments = (f"door={door.url}", f"hall={hall.url}", "--detector", "motion")
        site = run(*arguments)
        client = stack.enter_context(Client(site.address))
        site.until(lambda: states(client) == {"door": "live", "hall": "live"})

        def confirmed(camera):
            tracks = [track for track in client.snapshot().tracks if track.camera == camera and track.in_view]
            return [track.decision for track in tracks if track.decision.status == "confirmed"]

        def settled():
            """Hindsight still regroups a new site's first few stays, so name someone who has outlasted that."""
            lasting = {visit.identity for visit in client.visits(cameras="door") if visit.last - visit.first > 12}
            return [decision for decision in confirmed("door") if decision.identity in lasting]

        ada = site.until(settled)[0].identity
        client.rename(ada, "Ada")
        named = time.time()
        site.until(lambda: any(visit.name == "Ada" and visit.last > named for visit in client.visits()))
        site.until(lambda: {visit.camera for visit in client.visits()} == {"door", "hall"})
        assert client.report(named - 600, named + 600).visitors >= 3
        site.until(lambda: site.get("/api/picture?camera=hall").content.startswith(b"\xff\xd8"))
        assert not site.trouble()

        hall_worker, longest_silence = site.workers()["hall"], [0.0]

        def while_hall_goes_on(condition, seconds=PATIENT):
            eventually(lambda: longest_silence.append(stats_of(client, "hall").silent) or condition(), seconds)

        site.workers()["door"].kill()
        while_hall_goes_on(lambda: "door is failing: its process was killed" in site.trouble(), 10)
        while_hall_goes_on(lambda: not site.trouble())
        door.kill()
        while_hall_goes_on(lambda: "door is failing: cannot open the stream: Connection refused" in site.trouble(), 10)
        door.start()
        while_hall_goes_on(lambda: not site.trouble())
        while_hall_goes_on(lambda: "Ada" in [decision.name for decision in confirmed("door")])
        assert site.workers()["hall"] == hall_worker
        assert max(longest_silence) < 3  # a loaded machine holds any camera up a little
        assert stats_of(client, "hall").shed_frames == 0

        workers = site.workers().values()
        site.process.send_signal(signal.SIGINT)
        assert site.finish() == 0
        assert all(map(gone, workers))
        assert "sesame" not in site.log + "".join(site.lines)
        assert "Traceback" not in site.log

        door.kill()
        site = run(*arguments)
        site.until(lambda: "door is failing: cannot open" in site.trouble())
        assert 'streamreid_camera_state{camera="door",state="failing"} 1' in site.get("/metrics").text
        with Client(site.address) as client:
            assert "Ada" in [person.name for person in client.people()]


def test_recordings_end_in_good_health_and_their_results_stay(run, door, tmp_path):
    update_keys(tmp_path / "keys", [("me", "admin")], [])
    (tmp_path / "site.toml").write_text(
        f"[service]\nkeys = '{tmp_path}/keys'\n"
        f"[cameras.door]\nvideo = '{door[0]}'\ntracks = '{door[1]}'\nfps = 100\nbuffer = 0.1\nrecord = 'seen.mp4'\n"
    )
    site = run(tmp_path / "site.toml")
    with Client(site.address, key=tmp_path / "keys" / "me.key") as client:
        site.printed("no recording is left")
        assert states(client) == {"door": "ended"}
        assert len(client.people()) >= 2
    assert (site.trouble(), site.workers()) == ("", {})
    assert len(list(tmp_path.glob("seen-2*.mp4"))) == 1
    site.process.terminate()
    assert site.finish() == 0


def test_no_camera_outlives_a_killed_run_even_if_it_hangs(run, web_camera, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    camera = f"video = '{web_camera.url}'\ntracks = 'pipe'\n"
    (tmp_path / "site.toml").write_text(f"[cameras.well]\n{camera}[cameras.hung]\n{camera}")
    site = run(tmp_path / "site.toml")
    assert site.address
    site.until(lambda: "well: live" in site.log and "hung: live" in site.log)
    workers = site.workers()
    try:
        workers["hung"].suspend()
        site.process.kill()
        eventually(lambda: all(map(gone, workers.values())), 10)
    finally:
        for worker in workers.values():
            if not gone(worker):
                worker.kill()


def test_the_default_detector_finds_real_people(run, shared_data, tmp_path):
    pytest.importorskip("trackers")
    (tmp_path / "yolox_nano.onnx").symlink_to(shared_data / "models" / "yolox_nano_reexport.onnx")
    site = run(shared_data / "scenes" / "pets" / "cam1.mp4", env=os.environ | {"STREAMREID_MODELS": str(tmp_path)})
    with Client(site.address) as client:
        site.until(lambda: len(client.people()) >= 3)
        assert states(client) == {"cam1": "live"}
    assert site.log.count("as yolox-nano") == 1


def test_serve_accounts_for_the_cameras_that_feed_brings_and_for_those_it_does_not(tmp_path):
    with WebCamera() as camera, ExitStack() as stack:
        settings = tmp_path / "site.toml"
        settings.write_text(
            f"[cameras.door]\nvideo = '{camera.url}'\ntracks = '-'\n"
            f"[cameras.dead]\nvideo = 'rtsp://me:hunter2@127.0.0.1:{free_port()}/token'\ntracks = 'none'\n"
        )
        service = stack.enter_context(ServiceProcess(tmp_path / "state", "--config", settings))
        client = stack.enter_context(Client(service.address))
        assert list(states(client)) == ["door", "dead"]
        feed = Feed("--config", settings, "--address", service.address)
        stack.callback(feed.close)
        feed.until(lambda: states(client) == {"door": "live", "dead": "failing"})
        service.stop(signal.SIGKILL)
        service.start()
        feed.until(lambda: stats_of(client, "dead").cause == "cannot open the stream: Connection refused")
        feed.until(lambda: states(client)["door"] == "live")
        feed.process.kill()
        eventually(lambda: states(client) == {"door": "stalled", "dead": "failing"}, 10)
        assert not any(each.healthy for each in client.stats().cameras)
