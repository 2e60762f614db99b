"""Alerts in a running service: `watch`, restarts, and a third party's output."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from importlib.util import find_spec

import pytest

from benchmarks.mosquitto import Listener
from benchmarks.webhook_sink import Sink
from streamreid.alerts import announcer
from streamreid.service import local_client
from streamreid.service.process import ServiceProcess
from streamreid.service.subscriber import Subscriber
from streamreid.visits import schema, times
from streamreid.visits.log import read_folder
from tests.alerts.support import NEVER_LEAVE, Door
from tests.feed.test_third_party import installed  # noqa: F401
from tests.service.support import PATIENT, eventually


def hook(sink):
    return f"{NEVER_LEAVE}[[webhooks]]\nurl = '{sink.url}'\n"


def kinds(sink):
    return [each["kind"] for each in sink.alerts if each["arrival"]]


@contextmanager
def watching(server, *options):
    command = [sys.executable, "-m", "streamreid", "watch", "--alerts", "--address", server.address, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr.readline() == "watching for alerts\n"
            yield process.stdout
        finally:
            process.kill()


@pytest.mark.parametrize("log", ["true", "false"])
def test_subscribers_get_what_outputs_get_with_or_without_the_log(site, log):
    with Sink() as sink:
        server = site(f"{hook(sink)}[visits]\nlog = {log}")
        with Subscriber(server.address) as subscriber:
            subscriber.receive(PATIENT)
            (door := Door(server)).show([1], name="Ann")
            door.empty()
            heard = [subscriber.receive_alert(PATIENT) for _ in range(3)]
        eventually(lambda: len(sink.alerts) == 3)
    assert [(alert.kind, alert.name) for alert in heard] == [("renamed", "Ann"), ("arrived", "Ann"), ("left", "Ann")]
    assert [alert.id for alert in heard] == [each["id"] for each in sink.alerts]
    assert (server.local.visitors_today() is None) == (log == "false")


def test_watch_shows_them(site):
    server = site(NEVER_LEAVE)
    with watching(server) as text, watching(server, "--json") as lines:
        Door(server).show([1], name="Ann\x1b[2J")
        assert text.readline().endswith("person 1 is named Ann\\x1b[2J\n")
        assert text.readline().endswith("door: person 1 (Ann\\x1b[2J) arrived, new\n")
        assert [json.loads(lines.readline())["kind"] for _ in range(2)] == ["renamed", "arrived"]


def test_someone_who_stays_through_a_restart_arrives_once_and_leaves_once(site):
    with Sink() as sink:
        server = site(hook(sink))
        (door := Door(server)).show([1, 2], name="Ann")
        server.stop()
        door.server = site(hook(sink))
        door.show([1])
        door.empty()
        eventually(lambda: kinds(sink).count("left") == 2)
    assert kinds(sink) == ["arrived", "arrived", "left", "left"]
    arrived, left = (
        {each["name"]: each for each in sink.alerts if each["kind"] == kind} for kind in ("arrived", "left")
    )
    assert {name: (each["arrival"], each["lost"]) for name, each in left.items()} == {
        "Ann": (arrived["Ann"]["id"], False),
        None: (arrived[None]["id"], True),
    }
    assert len({each["id"] for each in sink.alerts}) == len(sink.alerts)


def test_after_a_long_absence_everyone_has_left_once(site, monkeypatch):
    monkeypatch.setattr(announcer, "_BREAK", 0)
    with Sink() as sink:
        Door(server := site(hook(sink))).show([1])
        eventually(lambda: sink.alerts)
        for _ in range(2):
            server.stop()
            server = site(hook(sink))
            eventually(lambda: kinds(sink) == ["arrived", "left"])
        assert server.local.situation().in_view == []


def test_the_count_of_visitors_starts_again_at_midnight(site, monkeypatch):
    midnight = times.day_around(time.time(), None)[0]
    server = site(NEVER_LEAVE)
    door = Door(server, start=midnight - 5)
    door.show([1, 2])
    door.show([2], 4)
    assert server.local.report(midnight - 10, midnight).visitors == 2
    for moment, visitors in ((midnight - 1, 2), (midnight + 1, 1), (midnight + 100_000, 0)):
        monkeypatch.setattr(local_client, "time", type("Clock", (), {"time": lambda moment=moment: moment}))
        assert server.local.visitors_today() == visitors


def test_a_log_from_before_alerts_is_read_and_upgraded_whole(site, tmp_path):
    Door(server := site()).show([1, 2], name="Ann")
    visits = server.local.visits()
    server.stop()
    with closing(sqlite3.connect(tmp_path / "state" / schema.FILE_NAME)) as database:
        database.executescript("DROP TABLE present; PRAGMA user_version = 1")
    with read_folder(tmp_path / "state") as reader:
        assert list(reader.visits()) == visits
    assert site().local.visits() == visits != []


@pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")
def test_alerts_and_their_secrets_reach_a_ray_cluster_s_owner(tmp_path, mosquitto):
    with Sink() as sink, Listener(mosquitto.port, "streamreid/events") as listener:
        (tmp_path / "url").write_text(sink.url)
        (path := tmp_path / "site.toml").write_text(f"[mqtt]\nport = {mosquitto.port}\n[[webhooks]]\nurl.file = 'url'")
        with ServiceProcess(tmp_path / "state", "--config", path, "--ray", "local", "--workers", 1) as service:
            Door(service).show([1])
            eventually(lambda: sink.posts and listener.messages)
            assert service.stop() == 0
    assert sink.alerts[0]["kind"] == "arrived"
    assert listener.messages[0][1] == sink.posts[0].body


def test_a_third_party_s_output_has_a_table_of_its_own(installed, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setenv("PYTHONPATH", installed["PYTHONPATH"])
    (path := tmp_path / "site.toml").write_text("[diary]\nfile = 'diary.txt'")
    with ServiceProcess(tmp_path / "state", "--config", path) as service:
        Door(service).show([1], name="Ann")
        eventually(lambda: (tmp_path / "diary.txt").exists() and (tmp_path / "diary.txt").read_text())
        assert service.stop() == 0
    assert (tmp_path / "diary.txt").read_text() == "Ann came to door\n"
