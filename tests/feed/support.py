import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from streamreid.feed.camera import CameraFeed
from streamreid.feed.live import LiveFrames
from streamreid.feed.settings import CameraSettings
from streamreid.service.config import Config, ServiceSettings
from streamreid.service.server import Server
from streamreid.synthetic.crossing import FPS, scene
from tests.commands import Forked
from tests.service.support import PATIENT, eventually

FRAMES = 100


def needs(*programs):
    absent = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(absent), reason=f"not on PATH: {', '.join(absent)}")


def empty_service():
    """A real service on a thread of this process, for a test that does not kill it."""
    return Server(Config(ServiceSettings("tcp://127.0.0.1:0", save=False)))


@contextmanager
def piped_feed(service, tmp_path, video, sink=None, **settings):
    """A feed in this process, so that a test sees which picture each row met."""
    os.mkfifo(tmp_path / "pipe")
    results, stop = [], threading.Event()
    settings = CameraSettings(video, str(tmp_path / "pipe"), **settings)
    camera = CameraFeed(tmp_path.name, settings, service.address, sinks=[results.append, *filter(None, [sink])])
    thread = threading.Thread(target=camera.run, args=(stop,))
    thread.start()
    try:
        with (tmp_path / "pipe").open("w", buffering=1) as pipe:
            yield pipe, results
    finally:
        stop.set()
        thread.join()


class Feed:
    """A `streamreid feed` process, whose output is collected as it comes."""

    COMMAND = "feed"

    def __init__(self, *arguments, env=None):
        """Only an `env` of its own needs a new interpreter."""
        if env is None:
            self.process = Forked(self.COMMAND, *arguments)
        else:
            command = [sys.executable, "-m", "streamreid", self.COMMAND, *map(str, arguments)]
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            self.process = subprocess.Popen(command, text=True, env=env, **pipes)
        self.lines, self._errors = [], []
        pairs = ((self.process.stdout, self.lines), (self.process.stderr, self._errors))
        self._threads = [threading.Thread(target=kept.extend, args=(pipe,)) for pipe, kept in pairs]
        for thread in self._threads:
            thread.start()

    @property
    def rows(self):
        return [json.loads(line) for line in self.lines[:]]

    @property
    def log(self):
        return "".join(self._errors)

    def write(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def until(self, condition):
        try:
            return eventually(condition)
        except AssertionError as error:
            raise AssertionError(f"it never happened; the feed said:\n{self.log}") from error

    def finish(self):
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        self.process.wait(PATIENT)
        for thread in self._threads:
            thread.join()
        return self.process.returncode

    def close(self):
        self.process.kill()
        self.finish()
        self.process.stdout.close()
        self.process.stderr.close()


class WebCamera(ThreadingHTTPServer):
    """The scene as Motion JPEG over HTTP. Each viewer sees it from frame 0."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Stream)
        self.url = f"http://127.0.0.1:{self.server_port}/door.mjpg"
        self.draw = lambda number: scene(number)[0]
        self.sent = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def hang_up(self):
        self.sent = []

    def __exit__(self, *details):
        self.hang_up()
        self.shutdown()
        super().__exit__(*details)


class _Stream(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        sent = self.server.sent = []
        with suppress(ConnectionError):
            while self.server.sent is sent:
                jpeg = cv2.imencode(".jpg", self.server.draw(len(sent)))[1].tobytes()
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                sent.append(time.time())
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                time.sleep(1 / FPS)

    def log_message(self, *_):
        pass


def watch_frames(monkeypatch):
    """A list that gets the buffer of each live feed in this process."""
    made = []

    class Watched(LiveFrames):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            made.append(self)

    monkeypatch.setattr("streamreid.feed.camera.LiveFrames", Watched)
    return made
