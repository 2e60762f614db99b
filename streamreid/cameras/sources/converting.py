"""Turns decoded frames, or parts of them, into BGR."""

import threading
from functools import lru_cache

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from streamreid.inputs.lazy_image import LazyImage, Undecodable

_TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}
# In these, at an even size, a pixel's colour does not depend on its neighbours.
_PLANAR = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p")
_BLOCK = 16  # pixels that FFmpeg converts at once; it rounds a narrower picture in another way
# Setting FFmpeg up for a size costs more than converting a crop, so parts come in few sizes, whose set-ups are kept.
_STEP, _SIZES_KEPT = 64, 32


class Converter:
    """Gives one stream's frames as upright BGR pictures of the first one's size, with OpenCV's pixels."""

    def __init__(self, first: av.VideoFrame) -> None:
        self._size, self._turn = (first.width, first.height), _TURNS.get(first.rotation % 360)
        width, height = self._size if self._turn in (None, cv2.ROTATE_180) else self._size[::-1]
        self.shape = height, width, 3
        self._threads = threading.local()

    def is_plain(self, frame: av.VideoFrame) -> bool:
        """Whether the frame's planes lie as its picture does, so that a part of it can be converted alone."""
        even = not (frame.width % 2 or frame.height % 2)
        return (
            even and self._turn is None and (frame.width, frame.height) == self._size and frame.format.name in _PLANAR
        )

    def whole(self, frame: av.VideoFrame) -> np.ndarray:
        image = self._bgr(frame, *self._size)
        return image if self._turn is None else cv2.rotate(image, self._turn)

    def part(self, frame: av.VideoFrame, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        """Of a frame that `is_plain`."""
        x, y = max(0, min(left, frame.width - _BLOCK)) // _BLOCK * _BLOCK, top - top % 2
        width, height = (
            min(right + (x - right) % _STEP, frame.width) - x,
            min(bottom + (y - bottom) % _STEP, frame.height) - y,
        )
        piece = av.VideoFrame(width, height, frame.format.name)
        piece.colorspace, piece.color_range = frame.colorspace, frame.color_range
        for source, target in zip(frame.planes, piece.planes, strict=True):
            across, down = frame.width // source.width, frame.height // source.height
            _pixels(target)[:] = _pixels(source)[y // down :, x // across :][: target.height, : target.width]
        return self._bgr(piece, width, height)[top - y : bottom - y, left - x : right - x]

    def _bgr(self, frame: av.VideoFrame, width: int, height: int) -> np.ndarray:
        if not hasattr(self._threads, "reformatter"):
            self._threads.reformatter = lru_cache(_SIZES_KEPT)(lambda *_: VideoReformatter())
        try:
            bgr = self._threads.reformatter(width, height).reformat(
                frame, width, height, "bgr24", interpolation="BICUBIC", threads=1
            )
        except av.FFmpegError as error:
            raise Undecodable(f"a frame cannot be converted: {error.strerror}") from error
        # A frame that was BGR already is the decoder's own, and later frames may build on it.
        image: np.ndarray = bgr.to_ndarray()
        return image.copy() if bgr is frame else np.ascontiguousarray(image)


def _pixels(plane: av.video.plane.VideoPlane) -> np.ndarray:
    return np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]


class DecodedImage(LazyImage):
    """A frame that is converted only as far as it is asked for."""

    def __init__(self, frame: av.VideoFrame, converter: Converter) -> None:
        self.shape, self.nbytes = converter.shape, sum(plane.buffer_size for plane in frame.planes)
        self._frame, self._converter = frame, converter
        self._converted: np.ndarray | None = None

    def whole(self) -> np.ndarray:
        return self._converter.whole(self._frame)

    def part(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        if self._converter.is_plain(self._frame):
            return self._converter.part(self._frame, left, top, right, bottom)
        return self._kept_whole()[top:bottom, left:right]

    def brightness(self) -> np.ndarray:
        return _pixels(self._frame.planes[0]) if self._converter.is_plain(self._frame) else self._kept_whole()

    def _kept_whole(self) -> np.ndarray:
        if self._converted is None:
            self._converted = self.whole()
        return self._converted
