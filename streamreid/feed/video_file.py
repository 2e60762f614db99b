"""Writes pictures that each have their own time as H.264."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

SUFFIXES = (".mp4", ".mov", ".mkv")  # containers whose frames may come at any times

_TICKS = 90_000  # in a second
_LONGEST_GAP = 5.0  # seconds of an outage that are kept
_KEY_FRAME_SECONDS = 2


class VideoFile:
    """Its methods raise `av.FFmpegError` or `OSError`. What was written stays playable if the process is killed."""

    def __init__(self, path: Path, fps: float) -> None:
        path.open("wb").close()  # FFmpeg would find out only at the first frame
        # An MP4 file is otherwise indexed only as it is closed.
        options = {} if path.suffix.lower() == ".mkv" else {"movflags": "frag_keyframe+hybrid_fragmented"}
        self._container = av.open(path.absolute(), "w", container_options=options | {"flush_packets": "1"})
        self._fps = fps
        self._stream: av.VideoStream | None = None
        self._timestamp = self._position = 0.0

    def write(self, image: np.ndarray, timestamp: float) -> None:
        """Later pictures are scaled to the size of the first."""
        if self._stream is None:
            self._stream = self._add_stream(image.shape[1], image.shape[0])
        else:
            self._position += min(max(timestamp - self._timestamp, 0.001), max(_LONGEST_GAP, 2 / self._fps))
        self._timestamp = timestamp
        frame = av.VideoFrame.from_ndarray(image, "bgr24")
        frame.pts, frame.time_base = round(self._position * _TICKS), Fraction(1, _TICKS)
        self._mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            if self._stream:
                self._mux(self._stream.encode(None))

    def _add_stream(self, width: int, height: int) -> av.VideoStream:
        rate = Fraction(self._fps).limit_denominator(1001)
        stream = self._container.add_stream("h264", rate, {"preset": "superfast", "tune": "zerolatency"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        encoder.time_base, encoder.gop_size = Fraction(1, _TICKS), max(1, round(_KEY_FRAME_SECONDS * self._fps))
        return stream

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            packet.duration = round(_TICKS / self._fps)  # or players leave out the last frame
            self._container.mux(packet)
