"""Ctrl-C and SIGTERM, as an event."""

import signal
import threading


def stop_on_signal() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From a new thread: a handler that took the event's lock could interrupt its holder, and hang.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop
