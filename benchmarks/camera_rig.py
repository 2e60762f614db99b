"""A real RTSP camera on loopback, and a relay that can stall it, for the long runs and tests of `feed` and `run`."""

import json
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np

from streamreid.synthetic.crossing import FPS, scene


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class RtspCamera:
    """mediamtx, with ffmpeg publishing `draw(number)` to it as H.264. Reading it takes a password."""

    PASSWORD = "sesame-42"

    def __init__(
        self, folder: Path, draw: Callable[[int], np.ndarray] = lambda number: scene(number)[0], coding: str = ""
    ) -> None:
        """`coding` holds options of ffmpeg that replace the usual ones."""
        self.draw, self._coding = draw, coding
        self.captured: list[float] = []
        """When each frame was handed to the encoder, on the wall clock."""
        self.port = free_port()
        self.url = f"rtsp://viewer:{self.PASSWORD}@127.0.0.1:{self.port}/door"
        self._config = folder / "mediamtx.yml"
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "viewer", "pass": self.PASSWORD, "permissions": [{"action": "read"}]},
        ]
        settings = {"rtspAddress": f"127.0.0.1:{self.port}", "rtspTransports": ["tcp"], "authInternalUsers": users}
        settings |= dict.fromkeys(("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback"), False)
        self._config.write_text(json.dumps(settings | {"logLevel": "error", "paths": {"door": {}}}))

    def start(self) -> Self:
        self._server = subprocess.Popen(["mediamtx", self._config], cwd=self._config.parent)
        while not self._listening():
            if self._server.poll() is not None:
                raise RuntimeError("mediamtx did not start")
            time.sleep(0.05)
        height, width = self.draw(0).shape[:2]
        command = (
            f"ffmpeg -loglevel quiet -f rawvideo -pix_fmt bgr24 -s {width}x{height} -r {FPS} -i - -threads 1 "
            f"-c:v libx264 -preset ultrafast -tune zerolatency -pix_fmt yuv420p -g {FPS // 2} {self._coding} "
            f"-f rtsp -rtsp_transport tcp rtsp://127.0.0.1:{self.port}/door"
        )
        self._encoder = subprocess.Popen(command.split(), stdin=subprocess.PIPE)
        self._publisher = threading.Thread(target=self._publish)
        self._publisher.start()
        return self

    def kill(self) -> None:
        for process in (self._server, self._encoder):
            process.kill()
            process.wait()
        self._publisher.join()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _publish(self) -> None:
        assert self._encoder.stdin
        began = time.monotonic() - len(self.captured) / FPS
        with suppress(BrokenPipeError), self._encoder.stdin as pipe:
            while True:
                pixels = self.draw(len(self.captured)).tobytes()
                time.sleep(max(0, began + len(self.captured) / FPS - time.monotonic()))
                self.captured.append(time.time())
                pipe.write(pixels)
                pipe.flush()


class Relay:
    """A TCP relay to a port on loopback, whose traffic can be held back as on a network that stalls."""

    def __init__(self, port: int) -> None:
        self._listener, self._target = socket.create_server(("127.0.0.1", 0)), port
        self.port = int(self._listener.getsockname()[1])
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self.flowing.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._target))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError), source:
            while data := source.recv(65536):
                self.flowing.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
