"""Video files and network cameras, through PyAV."""

import math
import os
import re
from collections.abc import Sequence
from urllib.request import url2pathname

import av
import cv2
import numpy as np

from streamreid.cameras.passwords import shown
from streamreid.cameras.sources.chains import CHAIN_BYTES
from streamreid.cameras.sources.decoding import Pictures, read_packets
from streamreid.cameras.sources.stamps import frame_stamps
from streamreid.cameras.sources.tape import TapedImage
from streamreid.errors import InputError
from streamreid.inputs.lazy_image import LazyImage
from streamreid.inputs.video import Unreachable, believable_rate

_TIMEOUT = 5.0  # seconds of silence after which a camera counts as lost
_MOST_THREADS = 16
# Of a picture, for each decoding thread. On a small one a thread is mostly overhead, and each holds a live frame back.
_THREAD_PIXELS, _LIVE_THREAD_PIXELS = 640 * 480, 1920 * 1088
_STAMPED = ("rtsp", "rtmp", "srt")  # Motion JPEG has no clock, and FFmpeg makes one up
_HOST = re.compile(r"[^:]+://([^/?#]*@)?(\[[^\]]*\]|[^:/?#@]*)(:\d*)?([/?#].*)?", re.DOTALL)
_RTSP = {"rtsp_flags": "prefer_tcp", "allowed_media_types": "video"}  # over UDP, lost packets smear the picture


class Capture:
    def __init__(self, location: str, fps: float | None = None) -> None:
        location = url2pathname(location[len("file://") :]) if location.startswith("file://") else location
        is_url = "://" in location
        self._container = _open_url(location) if is_url else _open_file(location)
        self._location = location if is_url else os.path.abspath(location)
        stream = self._container.streams.video[0]
        self._rate_given = fps is not None
        self.fps = fps or believable_rate(float(stream.average_rate or stream.guessed_rate or 0))
        # A web server can hold a finished file as well as a camera.
        seconds = (self._container.duration or 0) / av.time_base
        is_download = is_url and location.lower().startswith("http") and max(stream.frames, seconds * self.fps) > 1.5
        self.live = not is_download and not os.path.isfile(location)
        pixels = stream.codec_context.width * stream.codec_context.height
        wanted = math.ceil(pixels / (_LIVE_THREAD_PIXELS if self.live else _THREAD_PIXELS))
        threads = max(1, min(cv2.getNumThreads(), wanted, _MOST_THREADS))
        packets = read_packets(self._container, stream, _TIMEOUT if self.live else math.inf)
        self._pictures = iter(Pictures(stream, packets, threads))
        self._image: LazyImage | None = None
        self._pts: int | None = None
        self._tick = float(stream.time_base or 0) if self._location.lower().startswith(_STAMPED) else None

    @staticmethod
    def recognises(location: str) -> int:
        return 1

    @property
    def stamp(self) -> float | None:
        return None if self._pts is None or self._tick is None else self._pts * self._tick

    def times(self) -> Sequence[float]:
        """Not from the file's header, which can be wrong about its length and its rate."""
        stamped = frame_stamps(self._location, _TIMEOUT)
        steady = np.arange(len(stamped)) / self.fps
        # Stamps that crowd together are a broken recorder's.
        usable = not self._rate_given and len(stamped) > 1 and np.diff(stamped).mean() > 0.002
        varies = usable and np.abs(stamped - steady).max() > 1 / self.fps
        times: list[float] = (stamped if varies else steady).tolist()
        return times

    def grab(self) -> bool:
        self._image, self._pts = next(self._pictures, (None, None))
        # Where key frames are very far apart, decode before the packets that a later frame builds on are dropped.
        if not self.live and isinstance(self._image, TapedImage) and self._image.undecoded()[1] > CHAIN_BYTES / 2:
            self._image.catch_up()
        return self._image is not None

    def retrieve(self) -> np.ndarray:
        return self.lazy_image().whole()

    def lazy_image(self) -> LazyImage:
        if self._image is None:
            raise Unreachable(f"cannot decode a frame of {shown(self._location)}")
        return self._image

    def close(self) -> None:
        self._pictures = iter(())
        self._container.close()


def _open_url(url: str) -> av.container.InputContainer:
    if not _HOST.fullmatch(url):
        raise InputError(f"{shown(url)} is not a valid URL; in a password, write / as %2F, ? as %3F and # as %23")
    try:
        container = av.open(url, timeout=_TIMEOUT, container_options=_RTSP if url.lower().startswith("rtsp") else None)
    except av.ProtocolNotFoundError:
        raise InputError(f"cannot open {shown(url)}: this FFmpeg does not know its protocol") from None
    except av.FFmpegError as error:  # whose own text holds the password
        cause = f"no answer within {_TIMEOUT:g} seconds" if isinstance(error, av.ExitError) else error.strerror
        raise Unreachable(f"cannot open {shown(url)}: {cause}") from None
    if not _has_video(container):
        container.close()
        raise Unreachable(f"cannot open {shown(url)}: it has no video that FFmpeg can decode")
    return container


def _open_file(location: str) -> av.container.InputContainer:
    if not os.path.exists(location):
        # "admin:secret@host/stream" is a URL that lost its scheme.
        raise InputError(f"there is no video {shown('://' + location).removeprefix('://')}")
    try:
        container = av.open(os.path.abspath(location))  # or FFmpeg takes a:b.mp4 for a URL
    except av.FFmpegError as error:
        raise InputError(f"{location} is not a video that FFmpeg can read: {error.strerror}") from error
    if not _has_video(container):
        container.close()
        raise InputError(f"{location} is not a video that FFmpeg can read")
    return container


def _has_video(container: av.container.InputContainer) -> bool:
    # FFmpeg plays a text file as ANSI art, which would hide that the video and the tracks were swapped.
    decoder = container.streams.video[0].codec_context if container.streams.video else None
    return decoder is not None and decoder.name != "ansi"
