"""Video files, network cameras and USB devices, through OpenCV."""

import os
import re
import time
from collections.abc import Sequence
from urllib.request import url2pathname

import cv2
import numpy as np

from streamreid.cameras.passwords import shown
from streamreid.cameras.video import USUAL_FPS, Unreachable
from streamreid.errors import InputError

_TIMEOUT = 5  # seconds of silence after which a camera counts as lost
# Each decoding thread holds a live frame back, and OpenCV starts one for every core.
_LIVE_THREADS = 2
_STAMPED = ("rtsp", "rtmp", "srt")  # Motion JPEG has no clock, and FFmpeg makes one up
_DEVICE = re.compile(r"\d{1,3}|/dev/(?!shm/).+")
_HOST = re.compile(r"[^:]+://([^/?#]*@)?(\[[^\]]*\]|[^:/?#@]*)(:\d*)?([/?#].*)?", re.DOTALL)


class Capture:
    def __init__(self, location: str, fps: float | None = None) -> None:
        location = url2pathname(location[len("file://") :]) if location.startswith("file://") else location
        self._location = location
        self._rate_given = fps is not None
        is_device = _DEVICE.fullmatch(location) is not None
        if is_device:
            self._capture = cv2.VideoCapture(int(location) if location.isdecimal() else location)
        elif "://" in location:
            self._capture = _open_url(location)
        else:
            self._capture = _open_file(location)
            self._location = os.path.abspath(location)
        if not self._capture.isOpened():
            raise Unreachable(f"cannot open {'the device ' * is_device}{shown(location)}")
        stated = self._capture.get(cv2.CAP_PROP_FPS)
        self.fps = fps or (stated if 0 < stated <= 1000 else USUAL_FPS)
        # A web server can hold a finished file as well as a camera.
        is_download = location.lower().startswith("http") and self._capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1
        self.live = not is_download and (is_device or not os.path.isfile(location))
        self._times_out = self.live and not is_device

    @staticmethod
    def recognises(location: str) -> int:
        return 1

    @property
    def stamp(self) -> float | None:
        stamped = self._location.lower().startswith(_STAMPED)
        return self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 if stamped else None

    def times(self) -> Sequence[float]:
        """Not from the file's header, which can be wrong about its length and its rate."""
        from streamreid_plugins.sources.packets import frame_stamps

        stamped = frame_stamps(self._location, _TIMEOUT)
        steady = np.arange(len(stamped)) / self.fps
        # Stamps that crowd together are a broken recorder's.
        usable = not self._rate_given and len(stamped) > 1 and np.diff(stamped).mean() > 0.002
        varies = usable and np.abs(stamped - steady).max() > 1 / self.fps
        times: list[float] = (stamped if varies else steady).tolist()
        return times

    def grab(self) -> bool:
        # At each timeout OpenCV gives one of the old frames that its decoder still holds, and fails only after those.
        began = time.monotonic()
        return self._capture.grab() and not (self._times_out and time.monotonic() - began >= _TIMEOUT)

    def retrieve(self) -> np.ndarray:
        decoded, image = self._capture.retrieve()
        if not decoded:
            raise Unreachable(f"cannot decode a frame of {shown(self._location)}")
        return image

    def close(self) -> None:
        self._capture.release()


def _open_url(url: str) -> cv2.VideoCapture:
    if not _HOST.fullmatch(url):
        raise InputError(f"{shown(url)} is not a valid URL; in a password, write / as %2F, ? as %3F and # as %23")
    timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * _TIMEOUT, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * _TIMEOUT]
    return cv2.VideoCapture(url, cv2.CAP_FFMPEG, [*timeouts, cv2.CAP_PROP_N_THREADS, _LIVE_THREADS])


def _open_file(location: str) -> cv2.VideoCapture:
    if not os.path.exists(location):
        # "admin:secret@host/stream" is a URL that lost its scheme.
        raise InputError(f"there is no video {shown('://' + location).removeprefix('://')}")
    capture = cv2.VideoCapture(os.path.abspath(location), cv2.CAP_FFMPEG)  # or FFmpeg takes a:b.mp4 for a URL
    # FFmpeg plays a text file as ANSI art, which would hide that the video and the tracks were swapped.
    if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi"):
        raise InputError(f"{location} is not a video that OpenCV can read")
    return capture


SOURCE = Capture
