"""Every Ray here is confined to loopback. Each runs in other processes, so that the tests never import Ray."""

import contextlib
import importlib.util
import subprocess
import sys
import time

import psutil
import pytest

NEEDS_RAY = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")
COMMAND = [sys.executable, "-m", "streamreid"]


def streamreid(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def actors(root, name):
    found = []
    for process in psutil.Process(root.pid).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if process.cmdline()[:1] and process.cmdline()[0].startswith(f"ray::{name}"):
                found.append(process)
    return found


def files(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}
