"""The service and a real mosquitto that keeps nothing between starts."""

import json
import re
import signal
import time

from hypothesis import given
from hypothesis import strategies as st

from benchmarks.mosquitto import Listener
from streamreid.service.process import ServiceProcess
from streamreid_plugins.mqtt.topics import key
from tests.alerts.support import NEVER_LEAVE, Door
from tests.service.support import eventually

ZONE = "[zones.door]\nmat = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]\n"


def settings(mosquitto, more=""):
    return f"{NEVER_LEAVE}{ZONE}[mqtt]\nport = {mosquitto.port}\n{more}"


def retained(mosquitto):
    """What a new subscriber is given."""
    with Listener(mosquitto.port) as listener:
        listener.publish("end", "of what is retained")
        eventually(lambda: listener.latest.pop("end", None))
        return {topic: payload for topic, payload in listener.latest.items() if not topic.endswith(("/events", "/run"))}


def state(listener, topic):
    return json.loads(listener.latest.get(f"streamreid/{topic}") or "{}")


def events(listener):
    return [json.loads(payload) for topic, payload, _ in listener.messages if topic == "streamreid/events"]


def test_events_and_state_through_a_restart_of_the_broker_and_of_home_assistant(site, mosquitto):
    with Listener(mosquitto.port) as listener:
        server = site(settings(mosquitto))
        (door := Door(server)).show([1, 2], name="Ann")
        eventually(lambda: state(listener, "visitors") == 2 and state(listener, "people/ann").get("present"))
        assert server.local.report().visitors == 2
        assert state(listener, "cameras/door")["people"] == 2
        assert state(listener, "cameras/door/zones/mat") == {"camera": "door", "zone": "mat", "people": 1}
        arrivals = {(each["name"], each["camera"]) for each in events(listener) if each["kind"] == "arrived"}
        assert arrivals == {("Ann", "door"), (None, "door")}
        configs = {topic: json.loads(text) for topic, text in retained(mosquitto).items() if topic.endswith("/config")}
        assert sorted(config["name"] for config in configs.values()) == [
            "Ann", "Ann last camera", "Visitors today", "door mat people", "door people", "door problem",
        ]  # fmt: skip
        assert {config["state_topic"] for config in configs.values()} <= set(retained(mosquitto))

        mosquitto.kill()
        eventually(lambda: "mqtt: the broker at 127.0.0.1" in server.local.health()[1])
        door.empty()
        mosquitto.start()
        eventually(lambda: retained(mosquitto).get("streamreid/status") == "online")
        held = retained(mosquitto)
        assert set(configs) <= set(held)
        ann = json.loads(held["streamreid/people/ann"])
        assert (ann["present"], ann["camera"]) == (False, "door")
        assert json.loads(held["streamreid/cameras/door"])["people"] == 0
        eventually(lambda: server.local.health() == (True, "ok"))
        eventually(lambda: server.local.stats().links[0].handled == 7)  # with the three that had to wait

    with Listener(mosquitto.port) as listener:
        eventually(lambda: len(listener.latest) >= len(held))
        listener.latest.clear()
        listener.publish("homeassistant/status", "online")
        eventually(lambda: set(held) <= set(listener.latest))


def test_topics_of_the_forgotten_and_renamed_are_cleared_even_after_an_absence(site, mosquitto):
    server = site(settings(mosquitto))
    for person, name in enumerate(["Ann", "Bea", "a/+/#\n{{ 1 }}"], 1):
        (door := Door(server, f"camera{person}")).show([person], name=name)
    ann, bea, odd = (person.identity for person in server.local.people() if person.name)
    eventually(lambda: sum("/people/" in topic for topic in retained(mosquitto)) == 3)
    shapes = r"streamreid/(people/[\w-]+|cameras/[\w-]+(/zones/mat)?|status|visitors)|homeassistant(/[\w-]+){3}/config"
    assert all(re.fullmatch(shapes, topic) for topic in retained(mosquitto))
    with Listener(mosquitto.port) as listener:
        server.local.forget(odd)
        eventually(lambda: sum(not payload for _, payload, _ in listener.messages) == 3)
        cleared = [topic.split("/")[0] for topic, payload, _ in listener.messages if not payload]
    assert cleared == ["homeassistant", "homeassistant", "streamreid"]
    assert "{{ 1 }}" not in str(retained(mosquitto))
    door.empty()
    server.stop()
    assert retained(mosquitto)["streamreid/status"] == "offline"

    server = site()
    server.local.forget(ann)
    server.local.rename(bea, "Cleo")
    server.stop()
    assert "Ann" in str(retained(mosquitto))
    site(settings(mosquitto))
    eventually(lambda: (held := str(retained(mosquitto))) and "Cleo" in held and not re.search("Ann|Bea", held))
    held = retained(mosquitto)
    assert json.loads(held["streamreid/people/cleo"])["camera"] == "camera2"
    assert json.loads(held["streamreid/cameras/camera3"])["state"] == "connecting"


def test_two_services_keep_apart_by_their_topics_and_say_so_if_they_share_one(site, mosquitto):
    one, two = site(settings(mosquitto)), site(settings(mosquitto, "topic = 'streamreid/shed'"), "two")
    Door(one).show([1], name="Ann")
    Door(two).show([2], name="Ann")
    eventually(lambda: {"streamreid/people/ann", "streamreid/shed/people/ann"} <= set(retained(mosquitto)))
    ids = [json.loads(text)["unique_id"] for topic, text in retained(mosquitto).items() if topic.endswith("/config")]
    assert len(set(ids)) == 12
    assert one.local.health()[0]
    third = site(settings(mosquitto, "discovery = false"), "three")
    eventually(lambda: "another service publishes under streamreid" in one.local.health()[1])
    third.stop()
    eventually(lambda: one.local.health()[0] and retained(mosquitto).get("streamreid/status") == "online")
    assert "streamreid/people/ann" in retained(mosquitto)


def test_a_frozen_broker_holds_up_neither_frames_nor_the_stop(site, mosquitto):
    server = site(settings(mosquitto))
    eventually(lambda: retained(mosquitto).get("streamreid/status") == "online")
    mosquitto.process.send_signal(signal.SIGSTOP)
    started = time.monotonic()
    assert not any(decision.stale for decision in Door(server).show([1, 2, 3]))
    server.stop()
    assert time.monotonic() - started < 15  # the broker is only given up after 20 seconds


def test_a_killed_service_goes_offline_and_logs_no_password(mosquitto, tmp_path, monkeypatch):
    mosquitto.require_login("reid", "hush-hush")
    mosquitto.restart()
    monkeypatch.setenv("BROKER", "hush-hush")
    (path := tmp_path / "site.toml").write_text(settings(mosquitto, "username = 'reid'\npassword.env = 'BROKER'"))
    with (
        Listener(mosquitto.port, login=("reid", "hush-hush")) as listener,
        ServiceProcess(tmp_path, "--config", path) as service,
    ):
        eventually(lambda: listener.latest.get("streamreid/status") == "online")
        service.stop(signal.SIGKILL)
        eventually(lambda: listener.latest["streamreid/status"] == "offline")
        assert "hush" not in service.log()


@given(st.text(min_size=1, max_size=200), st.text(min_size=1, max_size=200))
def test_any_text_is_one_level_of_a_topic_and_its_own(one, other):
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,60}", key(one))
    assert (key(one) == key(other)) == (one == other)
    assert key(one) == one or key(key(one)) != key(one)
