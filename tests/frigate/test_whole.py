"""The plugin's own threads, with a real broker and the real clock."""

import itertools
import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest

from benchmarks.frigate_objects import Objects
from benchmarks.frigate_server import FrigateServer
from benchmarks.mosquitto import Listener
from streamreid import Client
from streamreid.errors import InputError
from streamreid.service.config import read_config
from streamreid.service.server import Server
from streamreid_plugins.frigate import labels, plugin
from tests.frigate.support import ALICE, BOB, SIZES, picture
from tests.service.support import PATIENT, eventually, walk


class Site:
    def __init__(self, stack, mosquitto, folder):
        self.mqtt = stack.enter_context(Listener(mosquitto.port, "streamreid/events"))
        self.objects = Objects(lambda topic, payload: self.mqtt.publish(f"home/nvr/{topic}", payload))
        self.frigate = stack.enter_context(FrigateServer(self.objects, SIZES))
        self.frigate.users = {"admin": ("hunter2", "admin")}
        self.say("online")
        self.settings, self._tracks = folder / "site.toml", itertools.count()
        self.settings.write_text(
            f'[service]\naddress = "tcp://127.0.0.1:0"\nstate = "{folder / "state"}"\n[mqtt]\nport = {mosquitto.port}\n'
            f'[frigate]\nurl = "{self.frigate.url}"\ntopic_prefix = "home/nvr"\n'
            'username = "admin"\npassword = "hunter2"'
        )

    def say(self, availability):
        self.mqtt.publish("home/nvr/available", availability, retain=True)

    def enter(self, camera, person, service=None):
        """With a `service`, each of three better pictures waits until it has been taken."""
        track = next(self._tracks)
        for step in range(4):
            crops = service and service.stats().crops
            image, boxes = picture({person: 20 + 40 * step})
            self.objects.see(camera, time.time(), image, {track: (boxes[person], 0.72 + 0.06 * step)})
            if service and step:
                eventually(lambda crops=crops: service.stats().crops > crops)
        return track, self.objects.tracked[camera, track].id

    def leave(self, camera):
        self.objects.see(camera, time.time() + 6, None, {})

    def label(self, event):
        self.objects.apply_labels()
        return self.objects.stored[event]["sub_label"]


@pytest.fixture
def site(mosquitto, tmp_path):
    with ExitStack() as stack:
        yield Site(stack, mosquitto, tmp_path)


def states(service):
    return {camera.camera: camera.state for camera in service.stats().cameras if camera.camera in SIZES}


@contextmanager
def following(site):
    with Server(read_config(site.settings)) as server:
        eventually(lambda: states(server.local) == dict.fromkeys(SIZES, "live"))
        yield server


def test_a_face_at_the_door_labels_the_garden_across_a_restart_of_the_broker(site, mosquitto, monkeypatch, caplog):
    monkeypatch.setattr(labels, "_SURE", 0.3)
    monkeypatch.setattr(labels, "_SETTLE", 0.5)
    caplog.set_level("DEBUG")
    with following(site) as server:
        service = server.local
        site.enter("garden", BOB, service)
        site.leave("garden")
        site.objects.recognise("door", site.enter("door", ALICE, service)[0], "Alice")
        site.leave("door")
        eventually(lambda: any(person.name == "Alice" for person in service.people()))
        mosquitto.kill()
        eventually(lambda: "camera door is failing: the broker cannot be reached" in service.health()[1])
        mosquitto.start()
        eventually(lambda: "nothing has come from Frigate" in service.health()[1])
        assert site.mqtt.subscribed.wait(PATIENT)
        site.say("online")
        eventually(lambda: service.health()[0])
        _, event = site.enter("garden", ALICE, service)
        site.leave("garden")
        eventually(lambda: site.label(event) == "Alice")
    assert site.frigate.tokens and not any(secret in caplog.text for secret in ("hunter2", *site.frigate.tokens))


def test_health_tells_what_is_wrong_with_frigate(site, monkeypatch):
    monkeypatch.setattr(plugin, "_CHECKING", 0.1)
    with following(site) as server:
        site.mqtt.publish("home/nvr/door/status/detect", "offline")
        site.mqtt.publish("home/nvr/garden/status/detect", "disabled")
        site.mqtt.publish("home/nvr/events", "{")
        eventually(lambda: states(server.local) == {"door": "stalled", "garden": "ended"})
        eventually(lambda: "frigate: 1 dropped" in server.local.health()[1])
        site.say("offline")
        site.frigate.down = True
        problems = "camera garden is failing: Frigate is not running", "answered with status 502"
        eventually(lambda: all(problem in server.local.health()[1] for problem in problems))


def test_a_frigate_that_hangs_holds_up_neither_other_cameras_nor_the_stop(site):
    with following(site) as server, Client(server.address, timeout=PATIENT) as client:
        site.frigate.answering.clear()
        for _ in range(5):
            site.enter("door", ALICE)
        eventually(lambda: sum("snapshot" in path for _, path in site.frigate.asked) >= 3)
        started = time.monotonic()
        assert walk(client, [BOB], camera="hall", frames=5)[0].identity
    assert time.monotonic() - started < 4, "that is under one request's timeout"


def test_run_needs_no_cameras_and_no_detector(site, tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMREID_MODELS", str(tmp_path / "models"))
    command = [sys.executable, "-m", "streamreid", "run", site.settings, "--no-web"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with Client(process.stdout.readline().split()[-1]) as client:
                eventually(lambda: states(client) == dict.fromkeys(SIZES, "live"))
                site.objects.recognise("door", site.enter("door", ALICE, client)[0], "Alice")
                eventually(lambda: any(json.loads(each[1])["name"] == "Alice" for each in list(site.mqtt.messages)))
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0 and not (tmp_path / "models").exists()


@pytest.mark.parametrize(
    ("lines", "cause"), [("", "needs an .mqtt"), ("[mqtt]\n[visits]\nlog = false", "log of visits")]
)
def test_frigate_names_what_else_it_needs(mosquitto, tmp_path, lines, cause):
    lines = lines.replace("[mqtt]", f"[mqtt]\nport = {mosquitto.port}")
    (tmp_path / "site.toml").write_text(f"[frigate]\n{lines}")
    with pytest.raises(InputError, match=cause):
        Server(read_config(tmp_path / "site.toml", address="tcp://127.0.0.1:0", save=False)).start()
