"""A camera's process, as `run` sees it."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from multiprocessing import Pipe

from streamreid.feed.settings import STANDARD_INPUT
from streamreid.run.orders import Orders
from streamreid.text import printable

_PICTURE_WAIT = 0.5  # seconds to wait for the pipe, and again for the picture


class CameraProcess:
    """On Linux the process dies with the thread that started it."""

    def __init__(self, orders: Orders) -> None:
        self._pipe, far_end = Pipe()
        # -P keeps the working folder's modules from standing in for the installed ones.
        command = [sys.executable, "-P", "-m", "streamreid.run.worker", str(far_end.fileno())]
        with far_end:
            self._process = subprocess.Popen(
                [*command, printable(orders.camera)],
                stdin=None if orders.settings.tracks == STANDARD_INPUT else subprocess.DEVNULL,
                env={name: value for name, value in os.environ.items() if name != "STREAMREID_KEY"},  # it has its own
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C is for `run`, which stops its cameras before its service
            )
        with suppress(OSError):  # a process that is dead already is found so by `status`
            self._pipe.send(orders)
        self.started = time.monotonic()
        self._lock = threading.Lock()
        self._owed = False  # whether an answer is on its way

    def status(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    def picture(self) -> bytes | None:
        """From any thread."""
        if not self._lock.acquire(timeout=_PICTURE_WAIT):
            return None
        try:
            if self._owed and self._pipe.poll():  # it came too late for whoever asked, and may be old by now
                self._pipe.recv_bytes()
                self._owed = False
            if not self._owed:
                self._pipe.send_bytes(b"")
            self._owed = not self._pipe.poll(_PICTURE_WAIT)
            return None if self._owed else self._pipe.recv_bytes() or None
        except EOFError, OSError:
            return None
        finally:
            self._lock.release()

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def close(self, deadline: float = 0.0) -> None:
        """Kill the process, unless it ends by `deadline` on the clock of `time.monotonic`."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(max(0.0, deadline - time.monotonic()))
        self._process.kill()
        self._process.wait()
        with self._lock:
            self._pipe.close()
