"""A service that follows the stand-in for Frigate, on a clock that the caller moves."""

import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.frigate_objects import Objects
from benchmarks.frigate_server import FrigateServer
from streamreid import Client
from streamreid.service.config import Config, ServiceSettings
from streamreid.service.link_status import LinkStatus
from streamreid.service.server import Server
from streamreid_plugins.frigate.api import Api
from streamreid_plugins.frigate.bridge import Bridge
from streamreid_plugins.frigate.faces import Faces
from streamreid_plugins.frigate.labels import Labels
from streamreid_plugins.frigate.ledger import Ledger
from streamreid_plugins.frigate.plugin import LABELLING, TICK
from streamreid_plugins.frigate.settings import FrigateSettings


class Rig:
    """The plugin's parts take turns on one thread, and messages reach them with no broker. All else is as in use."""

    def __init__(self, sizes: dict, version: int = 18, state: Path | None = None, model: str | None = None) -> None:
        self.sizes, self.now, self.connected = sizes, float(round(time.time()) - 3600), True
        self.objects = Objects(self._publish)
        self.frigate = FrigateServer(self.objects, sizes, version)
        folder = str(state) if state else None
        self._settings = ServiceSettings("tcp://127.0.0.1:0", state=folder, save=bool(state), model=model)
        self._state, self._labelled = state, 0.0
        self._start()

    def restart(self) -> None:
        """Our side only."""
        self._stack.close()
        self._start()

    def run_until(self, then: float, step: float = TICK) -> None:
        while self.now < then - 1e-3:
            self.now = round(self.now + step, 3)
            self.bridge.take_messages(self.now)
            while self.bridge.fetch(0):
                pass
            self.bridge.send_frames(self.now, self.connected)
            if self.now - self._labelled >= LABELLING:
                self._labelled = self.now
                self.labels.work(self.sizes, self.now)
                self.objects.apply_labels()

    def __enter__(self) -> Rig:
        return self

    def __exit__(self, *_) -> None:
        self._stack.close()
        self.frigate.__exit__()

    def _publish(self, topic: str, payload: str) -> None:
        if self.connected:
            self.bridge.hear(topic, payload.encode(), self.now)

    def _start(self) -> None:
        self._stack = stack = ExitStack()
        server = stack.enter_context(Server(Config(self._settings)))
        self.service, self.status = server.local, LinkStatus("frigate")
        api, self.ledger = Api(FrigateSettings(self.frigate.url)), Ledger(self._state)
        stack.callback(api.close)
        stack.callback(self.ledger.close)
        self.faces, client = Faces(self.service, self.ledger), stack.enter_context(Client(server.address, timeout=30))
        self.bridge = Bridge(client, self.service, api, self.faces, self.status)
        self.bridge.configure(api.config(), self.sizes)
        self.bridge.hear("available", b"online", self.now)
        self.labels = Labels(self.service, api, self.ledger, self.status, 30 * 86_400)
