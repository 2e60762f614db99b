"""Video files, network cameras and USB devices, through OpenCV."""

import os
import re
from collections.abc import Sequence
from urllib.request import url2pathname

import cv2
import numpy as np

from streamreid.errors import InputError
from streamreid.inputs.passwords import shown
from streamreid.inputs.video import USUAL_FPS, Unreachable

_TIMEOUT_MS = 5_000  # silence after which a camera counts as lost
# Each decoding thread holds a live frame back, and OpenCV starts one for every core.
_LIVE_THREADS = 2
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

    @staticmethod
    def recognises(location: str) -> int:
        return 1

    def times(self) -> Sequence[float]:
        """From the packets, without decoding them: a file's header can be wrong about its length and its rate."""
        packets = cv2.VideoCapture(self._location, cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])
        stamps = []
        while packets.grab():
            stamps.append(packets.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        packets.release()
        stamps.sort()
        stamped = np.array(stamps) - (stamps[0] if stamps else 0)
        steady = np.arange(len(stamps) or max(0, int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)))) / self.fps
        usable = len(stamps) > 1 and not self._rate_given and (np.diff(stamped) > 0).all()
        varies = usable and np.abs(stamped - steady).max() > 1 / self.fps
        times: list[float] = (stamped if varies else steady).tolist()
        return times

    def grab(self) -> bool:
        return self._capture.grab()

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
    timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _TIMEOUT_MS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, _TIMEOUT_MS]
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
