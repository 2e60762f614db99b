"""The three steps from a container to a picture, each dearer than the one before: read, decode and convert."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

_TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}


def read_packets(
    container: av.container.InputContainer, stream: av.VideoStream, silence: float
) -> Iterator[av.Packet | None]:
    """The stream's packets, until the container ends, fails, or has given none for `silence` seconds.

    A last None asks the decoder for the frames that it still holds. After a silence those are old, and would pass for
    new.
    """
    asked = time.monotonic()
    with suppress(av.FFmpegError):
        for packet in container.demux():
            # The container's own timeout is content with sound, and at first only flushes out an old packet.
            if time.monotonic() - asked >= silence:
                return
            if packet.size and packet.stream_index == stream.index:
                yield packet
                asked = time.monotonic()
    if time.monotonic() - asked < silence:
        yield None


def decode(decoder: av.VideoCodecContext, packets: Iterable[av.Packet | None]) -> Iterator[av.VideoFrame]:
    """Damaged packets are passed over."""
    for packet in packets:
        with suppress(av.FFmpegError):
            yield from decoder.decode(packet)


class Converter:
    """Turns one stream's frames into upright BGR pictures of the first one's size, with OpenCV's pixels."""

    def __init__(self, first: av.VideoFrame) -> None:
        self._size, self._turn = (first.width, first.height), _TURNS.get(first.rotation % 360)
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        converted = self._reformatter.reformat(frame, *self._size, "bgr24", interpolation="BICUBIC", threads=1)
        # A frame that was BGR already is the decoder's own, and later frames may build on it.
        image: np.ndarray = converted.to_ndarray()
        image = image.copy() if converted is frame else np.ascontiguousarray(image)
        return image if self._turn is None else cv2.rotate(image, self._turn)
