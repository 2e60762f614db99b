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
from streamreid.feed.annotating import annotated
from streamreid.feed.camera import CameraFeed
from streamreid.feed.masking import masked_output
from streamreid.feed.run import run_logged, start_logging
from streamreid.feed.sender import Result
from streamreid.inputs.lazy_image import Undecodable
from streamreid.run.orders import Exit, Orders
from streamreid.service.logs import DATED
from streamreid.signals import stop_on_signal

_WIDEST, _QUALITY = 1280, 80  # of a picture
_PR_SET_PDEATHSIG = 1


class LatestPicture:
    """A sink that only keeps the newest result. Nothing is drawn or encoded until someone asks."""

    def __init__(self) -> None:
        self._newest: Result | None = None
        self._encoded: tuple[Result | None, bytes] = None, b""

    def __call__(self, result: Result) -> None:
        if result.frame and not result.unread:
            self._newest = result

    def jpeg(self) -> bytes:
        """Empty before the first frame, and for a damaged one."""
        if (result := self._newest) and result is not self._encoded[0]:
            try:
                image = annotated(result)
            except Undecodable:
                return b""
            if (scale := _WIDEST / image.shape[1]) < 1:
                image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            self._encoded = result, cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
        return self._encoded[1]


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
