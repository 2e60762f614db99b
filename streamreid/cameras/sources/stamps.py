"""Lists a recording's frames from its packets, which takes a hundredth of the time of decoding them."""

import math
from collections.abc import Iterator
from contextlib import suppress

import av
import numpy as np

from streamreid.cameras.passwords import shown
from streamreid.errors import InputError

_REORDERED = 32  # packets; a frame that needs what a cut removed comes no later after the first that decodes
_TICK = 0.001  # seconds between frames that share a stamp


def frame_stamps(location: str, timeout: float) -> np.ndarray:
    """The rising time of each frame that decodes, in seconds from the first. All are NaN if the file has none."""
    try:
        with av.open(location, timeout=timeout) as container:
            stamps, undecodable = _read(container)
    except (av.FFmpegError, IndexError) as error:
        raise InputError(f"cannot list the frames of {shown(location)}") from error
    rising = np.sort(stamps)[undecodable:]
    if not np.isfinite(rising).all():
        return np.full(len(rising), np.nan)
    ticks = _TICK * np.arange(len(rising))
    times: np.ndarray = np.maximum.accumulate(rising - rising[:1] - ticks) + ticks
    return times


def stamps_in_display_order(container: av.container.Container) -> bool:
    """AVI stamps only the order of decoding."""
    return container.format.name != "avi"


def _read(container: av.container.InputContainer) -> tuple[list[float], int]:
    """The packets' stamps, and how many of the earliest give no frame because the clip was cut before a key frame."""
    decoder = container.streams.video[0].codec_context
    has_order = stamps_in_display_order(container)
    stamps: list[float] = []
    tried = decoded = 0
    earliest, whole = math.inf, False
    for packet, stamp in _stamped(container):
        shown_to_viewers = not packet.is_discard  # an MP4 file keeps what lies before a cut, and marks it
        if decoded < _REORDERED and not whole:
            tried += shown_to_viewers
            earliest = min(earliest, -math.inf if packet.pts is None or not has_order else packet.pts)
            with suppress(av.FFmpegError):
                frames = decoder.decode(packet)
                whole = any(frame.pts == earliest and frame.key_frame for frame in frames)
                decoded += len(frames)
        if shown_to_viewers:
            stamps.append(stamp)
    with suppress(av.FFmpegError):
        decoded += len(decoder.decode(None))
    return stamps, max(0, tried - decoded)


def _stamped(container: av.container.InputContainer) -> Iterator[tuple[av.Packet, float]]:
    """Each packet and when it is shown, or -inf. Where the clock starts again, as in joined files, time goes on."""
    stream = container.streams.video[0]
    unit = float(stream.time_base or 0)
    has_order = stamps_in_display_order(container)
    last, step, offset = None, 0, 0
    with suppress(av.InvalidDataError, av.EOFError):  # a file that was cut short ends there
        for packet in container.demux(stream):
            if not packet.size:
                continue
            if packet.dts is not None:
                if last is not None and (last - packet.dts) * unit > 1:
                    offset += last + step - packet.dts
                elif last is not None:
                    step = packet.dts - last
                last = packet.dts
            stamp = packet.pts if has_order and packet.pts is not None else packet.dts
            yield packet, -np.inf if stamp is None else (stamp + offset) * unit
