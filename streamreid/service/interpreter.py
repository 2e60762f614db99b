"""Settings of the whole Python process that keep pauses out of the loop. Only a process that is the service's own
should call these."""

import gc
import sys
import threading
import time

_FULL_COLLECTION = 3_600.0  # seconds between the full collections that the service's process then makes itself


def shorten_pauses() -> None:
    """Call once the service has started."""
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
