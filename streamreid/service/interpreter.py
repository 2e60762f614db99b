"""Settings of the whole Python process that keep pauses out of the loop."""

import gc
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_FULL_COLLECTION = 3_600.0  # seconds between the full collections that the service's process then makes itself


@contextmanager
def collector_paused() -> Iterator[None]:
    """For making many objects that all last: the collector would walk them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def shorten_pauses() -> None:
    """Call once the service has started, and only in a process that is its own."""
    # Each kernel gives up the GIL, and would wait the default 5 ms to get it back from a busy console or saver.
    sys.setswitchinterval(0.0002)
    # A full collection walks every module and identity, for tens of milliseconds. What exists now is set aside for
    # good, and only young objects are collected automatically, a few hundred at a time.
    gc.freeze()
    gc.set_threshold(300, 2, 2**30)
    threading.Thread(target=_collect_now_and_then, name="streamreid-collector", daemon=True).start()


def _collect_now_and_then() -> None:
    while True:
        time.sleep(_FULL_COLLECTION)
        gc.collect()
