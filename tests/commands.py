"""Two ways to run `streamreid` that spare a test the seconds which a new interpreter spends on imports."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from unittest.mock import patch

from streamreid.cli.main import main

_PRELOADED = ["pytest", __name__, "streamreid.run.worker", "streamreid.cameras.sources.video"]
_PRELOADED += ["streamreid_plugins.trackers.bytetrack"]


def called(*arguments):
    """Runs the command in this process, and returns what `subprocess.run` would."""
    out, errors, status = StringIO(), StringIO(), 0
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    command = ["streamreid", *map(str, arguments)]
    with patch.object(sys, "argv", command), patch.dict(os.environ), redirect_stdout(out), redirect_stderr(errors):
        try:
            main()
        except SystemExit as end:
            status = end.code or 0
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    if isinstance(status, str):
        print(status, file=errors)
        status = 1
    return subprocess.CompletedProcess(command, status, out.getvalue(), errors.getvalue())


class Forked:
    """A real process with pipes and signals, like a `Popen`, but forked from one that has `feed`'s imports."""

    def __init__(self, *arguments):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_PRELOADED)
        (their_in, our_in), (our_out, their_out), (our_errors, their_errors) = (context.Pipe(False) for _ in range(3))
        theirs = their_in, their_out, their_errors
        self._process = context.Process(target=_run, args=(list(map(str, arguments)), dict(os.environ), theirs))
        self._process.start()
        self.pid = self._process.pid
        self.stdin, self.stdout, self.stderr = map(_as_file, (our_in, our_out, our_errors), "wrr", strict=True)
        for end in theirs:
            end.close()

    @property
    def returncode(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        if self.returncode is None:
            raise TimeoutError(f"the command still runs after {timeout} seconds")

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def _as_file(end, mode):
    with end:
        return open(os.dup(end.fileno()), mode)


def _run(arguments, environment, ends):
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, end in enumerate(ends):
        with end:
            os.dup2(end.fileno(), descriptor)
    sys.stdin, sys.argv = open(0, closefd=False), ["streamreid", *arguments]  # noqa: SIM115
    main()
