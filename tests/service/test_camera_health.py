import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid import Client, InputError, limits
from streamreid.service.camera_health import CameraHealth
from streamreid.service.protocol import CameraStats
from tests.service.support import PATIENT, raw, walk


def seen(health, now, last_frame=None):
    """What is said of the camera `door`, if it is listed."""
    sending = []
    if last_frame is not None:
        sending = [CameraStats("door", silent=now - last_frame, state="live" if now - last_frame < 5 else "stalled")]
    return next(((camera.state, camera.healthy) for camera in health.cameras(sending, now)), None)


def test_a_configured_camera_that_is_never_heard_from_fails():
    health = CameraHealth(["door"], 0)
    assert [seen(health, now) for now in (1, 9)] == [("connecting", True), ("failing", False)]
    health.note("door", "connecting", None, 10)
    assert [seen(health, now) for now in (11, 20)] == [("connecting", False), ("failing", False)]
    assert [seen(health, now, 21) for now in (22, 30)] == [("live", True), ("stalled", False)]


def test_a_fault_outlasts_late_frames_and_a_new_start_but_not_recovery():
    health = CameraHealth(["door"], 0)
    health.note("door", "failing", "no route", 20)
    assert seen(health, 21, 20.5) == ("failing", False)
    health.note("door", "connecting", None, 40)
    assert seen(health, 40, 19) == ("failing", False)
    assert seen(health, 42, 41) == ("live", True)
    health.note("door", "stalled", "silence", 50)
    health.note("door", "live", None, 51)
    assert seen(health, 51.5, 51.2) == ("live", True)


@pytest.mark.parametrize(
    ("configured", "report", "then"),
    [
        (["door"], "ended", ("ended", True)),
        (["door"], "stopped", ("failing", False)),
        ([], "stopped", ("ended", True)),
        ([], "failing", ("failing", True)),
        ([], "live", ("stalled", True)),
    ],
)
def test_long_after_a_feeds_last_word(configured, report, then):
    health = CameraHealth(configured, 0)
    health.note("door", report, None, 20)
    assert seen(health, 1000, 19) == then


def test_another_camera_counts_only_while_its_feed_complains():
    health = CameraHealth([], 0)
    health.note("door", "failing", "no route", 20)
    assert [seen(health, now) for now in (21, 30)] == [("failing", False), None]


@given(st.lists(st.tuples(st.sampled_from(["connecting", "live", "stalled", "failing", "stopped"]), st.floats(0, 9))))
def test_no_reports_make_a_camera_without_frames_healthy(reports):
    health, now = CameraHealth(["door"], 0), 8
    for state, wait in reports:
        health.note("door", state, None, now)
        now += wait
        assert seen(health, now)[1] is False


def test_reports_are_bounded(monkeypatch):
    monkeypatch.setattr(limits, "CAMERAS", 2)
    health = CameraHealth(["door"], 0)
    for number in range(4):
        health.note(str(number), "failing", None, 0)
    with pytest.raises(InputError, match="limit"):
        health.note("more", "failing", None, 1)
    health.note("door", "ended", None, 1)
    health.note("more", "failing", None, 10)
    assert len(health._reports) == 5


def test_a_fault_shows_in_health_and_metrics_as_plain_text(serve):
    server = serve(metrics=0)
    with (
        Client(server.address, timeout=PATIENT) as client,
        raw(server.address) as feed,
        httpx.Client(base_url=server.metrics_url, trust_env=False) as web,
    ):
        walk(client, [1], "hall", frames=2)
        client.end_camera("hall")
        assert [camera.state for camera in client.stats().cameras] == ["ended"]
        assert feed.ask(type="set_state", camera="door", state="asleep")["code"] == "invalid"
        assert feed.ask(type="set_state", camera="door", state="failing", cause='no "route"\n')["type"] == "done"
        health, metrics = web.get("/health"), web.get("/metrics").text
    assert (health.status_code, health.text) == (503, 'camera door is failing: no "route"\\n\n')
    assert 'streamreid_camera_state{camera="door",state="failing"} 1' in metrics
    assert 'streamreid_camera_state{camera="door",state="live"} 0' in metrics
    assert 'streamreid_camera_healthy{camera="door"} 0' in metrics
    assert 'streamreid_camera_fault{camera="door",cause="no \\"route\\"\\n"} 1' in metrics
    assert server.local.picture("door") is None
