"""A real MQTT broker on loopback, and a listener to it, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

PROGRAM = shutil.which("mosquitto", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))


class Mosquitto:
    """It keeps nothing between starts. `lines` are added to its configuration at each start."""

    def __init__(self, folder: Path):
        self.folder, self.lines, self.process = folder, ["allow_anonymous true"], None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def require_login(self, username, password):
        """From its next start."""
        subprocess.run(["mosquitto_passwd", "-b", "-c", self.folder / "passwords", username, password], check=True)
        self.lines = ["allow_anonymous false", f"password_file {self.folder / 'passwords'}"]

    def start(self):
        config = self.folder / "mosquitto.conf"
        # As root it would change to a user who cannot read the folder. For anyone else that line does nothing.
        config.write_text("\n".join(["user root", f"listener {self.port} 127.0.0.1", *self.lines, ""]))
        with (self.folder / "mosquitto.log").open("ab") as log:
            self.process = subprocess.Popen([PROGRAM, "-c", config], stdout=log, stderr=log)
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.01)
        raise RuntimeError((self.folder / "mosquitto.log").read_text())

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self):
        self.kill()
        return self.start()


class Listener:
    """Subscribed once it is made, and again whenever the broker is back."""

    def __init__(self, port, topic="#", login=None):
        from paho.mqtt.client import CallbackAPIVersion, Client

        self.messages = []
        """Topic, payload and the time of arrival."""
        self.latest = {}
        self.subscribed = threading.Event()
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe(topic)
        client.on_subscribe = lambda *_: self.subscribed.set()
        client.on_disconnect = lambda *_: self.subscribed.clear()
        client.on_message = self._note
        client.reconnect_delay_set(0.05, 0.05)
        if login:
            client.username_pw_set(*login)
        client.connect("127.0.0.1", port)
        client.loop_start()
        assert self.subscribed.wait(30)

    def publish(self, topic, payload, retain=False):
        self.client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(30)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _note(self, _client, _data, message):
        self.messages.append((message.topic, message.payload, time.time()))
        self.latest[message.topic] = message.payload.decode(errors="replace")
