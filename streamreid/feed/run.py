"""Runs each camera on a thread, until all have ended or the user stops them."""

import logging
import signal
import threading
from collections.abc import Mapping
from contextlib import ExitStack, closing

import cv2

from streamreid.cameras.passwords import secrets_in
from streamreid.errors import InputError, StreamReidError
from streamreid.feed.camera import CameraFeed
from streamreid.feed.masking import masked_output
from streamreid.feed.output import Output
from streamreid.feed.settings import CameraSettings, with_detector_file
from streamreid.feed.viewer import Viewer
from streamreid.service.addresses import checked_address
from streamreid.service.connection import KeyPath
from streamreid.text import printable

_log = logging.getLogger("streamreid")


def run_feeds(cameras: Mapping[str, CameraSettings], address: str, key: KeyPath, form: str | None, show: bool) -> bool:
    """False if a camera failed. The others go on when one does."""
    if form == "mot" and len(cameras) > 1:
        raise InputError("MOTChallenge rows cannot tell cameras apart; use --output csv or jsonl")
    address = checked_address(address)
    start_logging()
    cameras = {name: with_detector_file(camera) for name, camera in cameras.items()}
    stop = threading.Event()
    failed: list[str] = []

    def run(feed: CameraFeed) -> None:
        if not run_logged(feed, stop):
            failed.append(feed.name)

    with ExitStack() as stack:
        viewer = stack.enter_context(closing(Viewer(cameras))) if show else None
        secrets = {secret for camera in cameras.values() for secret in secrets_in(str(camera.video))}
        output = Output(stack.enter_context(masked_output(secrets)), form, stop.set)
        feeds = [CameraFeed(name, camera, address, key, [output], viewer) for name, camera in cameras.items()]
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: _stop_gently(stop)))
        threads = [threading.Thread(target=run, args=(feed,), name=feed.name, daemon=True) for feed in feeds]
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                if viewer and not stop.is_set() and not viewer.refresh():
                    stop.set()
                thread.join(0.001 if viewer else 0.5)
    return not failed


def start_logging(form: str = "%(message)s") -> None:
    logging.basicConfig(format=form)
    _log.setLevel(logging.INFO)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # it warns at each try to open a device


def run_logged(feed: CameraFeed, stop: threading.Event) -> bool:
    """False if the feed failed."""
    try:
        feed.run(stop)
    except Exception as error:
        unexpected = not isinstance(error, StreamReidError)
        _log.error("error: %s", printable(f"{feed.name}: {error}"), exc_info=unexpected)
        return False
    return True


def _stop_gently(stop: threading.Event) -> None:
    """A second signal ends the process at once, without waiting for a camera that hangs."""
    stop.set()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
