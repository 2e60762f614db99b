"""`streamreid serve` in a process of its own, for the bench, the benchmarks and the tests."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Self

from streamreid.errors import StreamReidError

LISTENING = "listening on "
"""Begins the first line that `serve` prints, which ends with its address."""


class ServiceProcess:
    """It takes a free loopback port, and keeps that across restarts. `cores` are those that it may run on.

    Leaving its `with` block kills it, unless it has been stopped, and passes its log on to standard error.
    """

    def __init__(self, state: Path, *options: object, cores: set[int] | None = None) -> None:
        self.address = "tcp://127.0.0.1:0"
        self.startup = 0.0
        """Seconds that the latest start took."""
        self._options = ["--state", str(state), *map(str, options)]
        self._pin = partial(os.sched_setaffinity, 0, cores) if cores else None
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115

    def start(self) -> Self:
        """Returns once it listens."""
        command = [sys.executable, "-m", "streamreid", "serve", "--address", self.address, *self._options]
        began = time.monotonic()
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=self._log, text=True, preexec_fn=self._pin
        )
        assert self.process.stdout
        try:
            line = self.process.stdout.readline()
            if not line.startswith(LISTENING):
                raise StreamReidError(f"the service did not start: {line}{self.log()}".strip())
        except BaseException:
            self.stop()
            raise
        self.address, self.startup = line.removeprefix(LISTENING).strip(), time.monotonic() - began
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Returns its exit status."""
        self.process.send_signal(how)
        self.process.communicate()
        return self.process.returncode

    def log(self) -> str:
        """All that it has written to standard error."""
        self._log.seek(0)
        return self._log.read()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        if self.process.stdout:
            self.process.stdout.close()
        sys.stderr.write(self.log())
        self._log.close()
