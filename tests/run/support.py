import os

import httpx
import psutil

from tests.feed.support import Feed
from tests.service.support import eventually


class Run(Feed):
    COMMAND = "run"

    def __init__(self, *arguments, env=os.environ):
        super().__init__(*arguments, env=env)
        self._http = httpx.Client(trust_env=False, timeout=30)  # one, as each loads the certificates

    def close(self):
        self._http.close()
        super().close()

    def printed(self, start):
        """The last word of the line that starts so."""
        return self.until(lambda: next((line.split()[-1] for line in self.lines[:] if line.startswith(start)), None))

    @property
    def address(self):
        eventually(lambda: self.lines or self.process.poll() is not None, 400)  # the first start compiles the kernels
        return self.printed("listening on")

    def get(self, path):
        return self._http.get(self.printed("console at") + path)

    def trouble(self):
        """What /health says, unless it answers 200."""
        health = self.get("/health")
        return health.text if health.status_code == 503 else ""

    def workers(self):
        return {child.cmdline()[-1]: child for child in psutil.Process(self.process.pid).children() if child.cmdline()}


def states(client):
    return {camera.camera: camera.state for camera in client.stats().cameras}


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
