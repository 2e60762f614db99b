"""One camera's process: `python -m streamreid.run.worker DESCRIPTOR CAMERA`. The name is there for `ps`."""

import ctypes
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

import cv2

from streamreid.cameras.passwords import secrets_in
from streamreid.feed.camera import CameraFeed
from streamreid.feed.masking import masked_output
from streamreid.feed.run import run_logged, start_logging
from streamreid.run.orders import Exit, Orders
from streamreid.run.picture import LatestPicture
from streamreid.service.logs import DATED
from streamreid.signals import stop_on_signal

_PR_SET_PDEATHSIG = 1


def main(parent: Connection) -> Exit:
    if sys.platform == "linux":  # this works even while the process hangs
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    stop = stop_on_signal()
    orders: Orders = parent.recv()
    cv2.setNumThreads(orders.threads)  # the decoder and the detector follow it
    picture = LatestPicture()
    threading.Thread(target=_answer, args=(parent, picture), name="pictures", daemon=True).start()
    start_logging(DATED)
    with masked_output(secrets_in(str(orders.settings.video))):
        feed = CameraFeed(orders.camera, orders.settings, orders.address, orders.key, viewer=picture)
        succeeded = run_logged(feed, stop)
    if feed.live is not False or stop.is_set():
        return Exit.RETRY
    return Exit.ENDED if succeeded else Exit.FAILED


def _answer(parent: Connection, picture: LatestPicture) -> None:
    with suppress(EOFError, OSError):
        while True:
            parent.recv_bytes()
            parent.send_bytes(picture.jpeg())
    os._exit(1)  # `run` is gone


if __name__ == "__main__":
    os._exit(main(Connection(int(sys.argv[1]))))  # without waiting for a thread that hangs in a library
