"""What the first bytes of an H.264, H.265 or JPEG packet say about it, without decoding it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

CODECS = ("h264", "hevc", "mjpeg")

_START_CODE = re.compile(b"\0\0\1")


class PacketHeader(NamedTuple):
    entry: bool
    """Whether decoding can begin here."""
    unreferenced: bool
    """Whether no other picture of its layer builds on it."""
    layer: int = 0
    """H.265's temporal layer. A higher one may build on any picture of a lower."""
    sequence: bytes = b""
    """The sequence parameter set, if the packet brings one. It holds the picture's size and its reordering."""
    settings: bytes = b""
    """All that comes before the picture, if parameter sets are among it."""


def read_header(codec: str, extradata: bytes | None, data: bytes) -> PacketHeader | None:
    """None if the packet holds no picture."""
    if codec == "mjpeg":
        return PacketHeader(True, True) if b"\xff\xd8" in data else None
    h264, sequence, has_settings = codec == "h264", b"", False
    length_bytes = _length_bytes(h264, extradata)
    sequence_at = None
    for frame_at, at in _units(data, length_bytes):
        if sequence_at is not None:
            sequence, sequence_at = data[sequence_at:frame_at].rstrip(b"\0"), None
        first, second = data[at], data[at + 1]
        kind = first & 31 if h264 else first >> 1 & 63
        settings = data[:frame_at] if has_settings else b""
        if h264 and 1 <= kind <= 5:
            # The two bit patterns begin an I slice at the top of the picture.
            return PacketHeader(
                kind == 5 or second == 0x88 or second >> 4 == 0xB, not first & 0x60, 0, sequence, settings
            )
        if not h264 and kind < 32:
            return PacketHeader(16 <= kind <= 21, kind < 16 and kind % 2 == 0, second & 7, sequence, settings)
        has_settings |= kind in ((7, 8) if h264 else (32, 33, 34))
        if kind == (7 if h264 else 33):
            sequence_at = at
    return None


def _length_bytes(h264: bool, extradata: bytes | None) -> int:
    """Of the length before each unit, as in MP4. 0 where units follow start codes, as in RTSP and MPEG-TS."""
    place = 4 if h264 else 21
    return (extradata[place] & 3) + 1 if extradata and extradata[0] == 1 and len(extradata) > place else 0


def _units(data: bytes, length_bytes: int) -> Iterator[tuple[int, int]]:
    """Where each NAL unit's framing begins, and where the unit does. Each has at least two bytes."""
    if not length_bytes:
        yield from (found.span() for found in _START_CODE.finditer(data, 0, len(data) - 2))
        return
    at = 0
    while at + length_bytes + 2 <= len(data) and (length := int.from_bytes(data[at : at + length_bytes])):
        yield at, at + length_bytes
        at += length_bytes + length
