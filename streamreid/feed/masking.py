"""Takes passwords out of all that the process prints. FFmpeg and OpenCV write to the descriptors directly."""

import os
import re
import sys
import threading
import time
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from typing import TextIO

from streamreid.cameras.passwords import masked

_REPEAT_AFTER = 60.0  # seconds before a library may say the same thing again
_REMEMBERED = 1000


@contextmanager
def masked_output(secrets: Set[str]) -> Iterator[TextIO]:
    """Send descriptors 1 and 2, masked, to standard error. Yields the real standard output, for results alone."""
    sys.stdout.flush()
    sys.stderr.flush()
    real_out, real_error = os.dup(1), os.dup(2)
    source, sink = os.pipe()
    thread = threading.Thread(target=_pump, args=(source, real_error, secrets), name="masking", daemon=True)
    thread.start()
    os.dup2(sink, 1)  # OpenCV prints its debugging there
    os.dup2(sink, 2)
    os.close(sink)
    try:
        with suppress(BrokenPipeError), open(real_out, "w", encoding="utf-8", closefd=False) as results:
            yield results
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os.dup2(real_out, 1)
        os.dup2(real_error, 2)
        os.close(real_out)
        thread.join(2)  # it ends now, unless a plugin's child process still holds the pipe


def _pump(source: int, target: int, secrets: Set[str]) -> None:
    said: dict[str, float] = {}
    with open(source, encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if line.startswith("["):  # a library's, which repeats at each try to reach a camera
                gist, now = re.sub(r"0x\w+|\d+", "", line), time.monotonic()
                if now < said.get(gist, now):
                    continue
                if len(said) >= _REMEMBERED:
                    said.clear()
                said[gist] = now + _REPEAT_AFTER
            with suppress(OSError):  # were this thread to end, every print would block
                os.write(target, masked(line, secrets).encode())
    os.close(target)
