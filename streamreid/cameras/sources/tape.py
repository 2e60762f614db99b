"""Keeps a stream's pictures compressed, and decodes one only when its pixels are asked for.

- Packets come in the order of decoding. A picture is given out once a decoder would have shown it.
- Each picture holds the stretch of packets that leads to it, so any thread can decode it, at any later time.
- Each thread has a decoder of its own. A viewer that runs ahead therefore costs the tracker's crops nothing.
- A decoded frame is known by the serial number of its packet, never by counting, so damage shifts nothing.
"""

import heapq
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import av
import numpy as np

from streamreid.cameras.sources.converting import Converter, DecodedImage
from streamreid.cameras.sources.headers import Header
from streamreid.inputs.lazy_image import PackedImage, Undecodable

STRETCH_BYTES = 32_000_000  # past this, with no key frame, the earliest packets are dropped

_PIXELS, _BYTES = 1920 * 1080, 50_000  # of the frame in which work is counted
_LONG_AGO = 2**62
GIVEN = -_LONG_AGO
_MOST_INSIDE = 64  # packets; no decoder holds back so many, so the earliest was damaged


class Coding(NamedTuple):
    codec: str
    extradata: bytes | None
    depth: int
    """Frames by which decoding runs ahead of showing."""
    threads: int

    def decoder(self) -> av.VideoCodecContext:
        decoder = av.CodecContext.create(self.codec, "r")
        assert isinstance(decoder, av.VideoCodecContext)
        decoder.extradata, decoder.reorder_depth = self.extradata, self.depth
        decoder.thread_type, decoder.thread_count = "AUTO", self.threads
        return decoder


def padded(data: bytes, pts: int | None) -> av.Packet:
    """A packet with the padding that decoders read into, which one that is made from bytes lacks."""
    packet = av.Packet(len(data))
    packet.update(data)
    packet.pts = pts
    return packet


class _Packet(NamedTuple):
    order: tuple[int, int]
    """Of showing."""
    serial: int
    offset: int
    """Bytes in all the packets before it."""
    data: bytes
    header: Header
    key: bool
    pts: int | None
    shown: bool


class _Stretch:
    """The packets from one entry point on, as far as the pictures before the next one need."""

    def __init__(self, entry: _Packet) -> None:
        self.entry, self.order = entry.serial, entry.order
        self.first = entry
        """The earliest that is still there."""
        self.packets: dict[int, _Packet] = {}

    def add(self, packet: _Packet) -> None:
        self.packets[packet.serial] = packet
        while packet.offset - self.first.offset > STRETCH_BYTES:
            dropped, self.first = self.first, self.packets[self.first.serial + 1]
            del self.packets[dropped.serial]


class Tape:
    """One thread adds the packets, from an entry point on and for as long as their coding stays the same."""

    def __init__(self, coding: Coding, converter: Converter, settings: bytes) -> None:
        """`settings` are the parameter sets that the stream has sent so far."""
        self.coding, self.converter, self._settings = coding, converter, settings
        # Packets that a decoder takes in before it gives the first one's frame.
        self._delay = coding.depth + (coding.threads - 1) * (coding.codec != "mjpeg")
        self._serial = self._offset = self._epoch = self._top_layer = 0
        self._waiting: list[_Packet] = []
        self._stretches: list[_Stretch] = []
        self._given = (-1, 0)
        self._threads = threading.local()

    @property
    def decoder(self) -> "_Decoder":
        """The calling thread's."""
        if not hasattr(self._threads, "decoder"):
            self._threads.decoder = _Decoder(self.coding)
        decoder: _Decoder = self._threads.decoder
        return decoder

    def add(self, source: av.Packet, data: bytes, header: Header) -> Iterator["TapedImage"]:
        """Takes a packet that it `can_place`, and yields the pictures that are then due."""
        entry = self._is_entry(source, header)
        if entry and not header.sequence:  # some cameras send their parameter sets only once
            data = self._settings + data
        self._settings = header.settings if header.sequence else self._settings
        self._top_layer = max(self._top_layer, header.layer)
        order = self._order(source.pts, entry)
        packet = _Packet(
            order, self._serial, self._offset, data, header, source.is_keyframe, source.pts, not source.is_discard
        )
        self._serial, self._offset = self._serial + 1, self._offset + len(data)
        if entry:
            self._stretches.append(_Stretch(packet))
        for stretch in self._stretches:
            stretch.add(packet)
        heapq.heappush(self._waiting, packet)
        return self._give(self._delay)

    def end(self) -> Iterator["TapedImage"]:
        """Yields the pictures that were still waiting."""
        return self._give(0)

    def can_place(self, source: av.Packet, header: Header) -> bool:
        """Whether the packet's stamp tells where among the others it is shown."""
        if not self.coding.depth or not self._serial or (source.pts is not None and self._is_entry(source, header)):
            return True
        if source.pts is None or (order := (self._epoch, source.pts)) <= self._given:
            return False
        return all(order != packet.order for packet in self._waiting)

    def rest(self) -> Iterator[av.Packet]:
        """In place of `end`: the packets from which a new decoder takes over. Those given out are stamped `GIVEN`."""
        waiting = {packet.serial for packet in self._waiting if packet.shown}
        for packet in self._stretches[0].packets.values() if self._stretches else ():
            yield padded(packet.data, packet.pts if packet.serial in waiting else GIVEN)

    def is_unneeded(self, packet: _Packet) -> bool:
        """Whether all other pictures can do without it."""
        return packet.header.unreferenced and packet.header.layer == self._top_layer and not packet.header.settings

    def _is_entry(self, source: av.Packet, header: Header) -> bool:
        return not self._serial or (header.entry and source.is_keyframe)

    def _order(self, pts: int | None, entry: bool) -> tuple[int, int]:
        if not self.coding.depth:
            return 0, self._serial
        if pts is None:  # as FFmpeg leaves the first packet over RTSP
            return 0, -_LONG_AGO
        if entry and (self._epoch, pts) <= max((packet.order for packet in self._waiting), default=self._given):
            self._epoch += 1  # the stream's clock has started again
        return self._epoch, pts

    def _give(self, kept: int) -> Iterator["TapedImage"]:
        while len(self._waiting) > kept:
            packet = heapq.heappop(self._waiting)
            # A picture that follows a key frame but is shown before it builds on the stretch before, if there is one.
            while len(self._stretches) > 1 and self._stretches[1].order <= packet.order:
                del self._stretches[0]
            self._given = packet.order
            if packet.shown and self._stretches[0].order <= packet.order:
                yield TapedImage(self, self._stretches[0], packet)


class TapedImage(PackedImage):
    def __init__(self, tape: Tape, stretch: _Stretch, packet: _Packet) -> None:
        self.shape, self.nbytes, self.pts = tape.converter.shape, len(packet.data), packet.pts
        self._tape, self._stretch, self._packet = tape, stretch, packet
        self._kept: DecodedImage | None = None

    @property
    def earlier_bytes(self) -> int:
        return max(0, self._packet.offset - self._stretch.first.offset)

    @property
    def backlog(self) -> float:
        frames, size = self.undecoded()
        return max(frames * self.shape[0] * self.shape[1] / _PIXELS, size / _BYTES)

    @property
    def avoidable(self) -> bool:
        """Not so for JPEG, where the next picture costs just as much."""
        tape = self._tape
        return bool(tape.coding.depth) and tape.is_unneeded(self._packet) and not tape.decoder.has(self._packet)

    def undecoded(self) -> tuple[int, int]:
        """The packets that lie between this thread's decoder and the picture, and their bytes."""
        if self._kept:
            return 0, 0
        start = self._tape.decoder.start(self._stretch, self._packet)
        return max(0, self._packet.serial - start.serial), max(0, self._packet.offset - start.offset)

    def catch_up(self) -> None:
        with suppress(Undecodable):
            self._keep()

    def whole(self) -> np.ndarray:
        # Not kept, or a viewer would fill the buffer with decoded frames.
        return (self._kept or self._decode()).whole()

    def part(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        return self._keep().part(left, top, right, bottom)

    def brightness(self) -> np.ndarray:
        return self._keep().brightness()

    def _keep(self) -> DecodedImage:
        self._kept = self._kept or self._decode()
        return self._kept

    def _decode(self) -> DecodedImage:
        return DecodedImage(self._tape.decoder.frame(self._tape, self._stretch, self._packet), self._tape.converter)


class _Decoder:
    def __init__(self, coding: Coding) -> None:
        self._coding = coding
        self._context: av.VideoCodecContext | None = None
        self._entry = self._next = -1  # the entry point of the stretch that it began in, and the packet to take next
        self._inside: dict[int, _Packet] = {}  # taken in, and not yet given back
        self._ready: dict[int, tuple[_Packet, av.VideoFrame]] = {}
        self._shown = (-1, 0)

    def has(self, packet: _Packet) -> bool:
        return packet.serial in self._inside or packet.serial in self._ready

    def start(self, stretch: _Stretch, wanted: _Packet) -> _Packet:
        """The first packet that it would have to take, or else the wanted one."""
        return stretch.packets.get(self._next, wanted) if self._reaches(stretch, wanted) else stretch.first

    def frame(self, tape: Tape, stretch: _Stretch, wanted: _Packet) -> av.VideoFrame:
        if not self._reaches(stretch, wanted):
            self._begin(stretch, wanted)
        self._ready = {serial: pair for serial, pair in self._ready.items() if pair[0].order >= wanted.order}
        while wanted.serial not in self._ready and self._shown <= wanted.order and self._next >= 0:
            if (
                packet := stretch.packets.get(self._next)
            ) is None:  # the stream has ended, or a later packet was damaged
                self._next = -1
                self._take(None, wanted)
                break
            self._next += 1
            if packet.order >= wanted.order or not tape.is_unneeded(packet):
                self._take(packet, wanted)
        if wanted.serial not in self._ready:
            raise Undecodable("its picture is damaged")
        return self._ready[wanted.serial][1]

    def _reaches(self, stretch: _Stretch, wanted: _Packet) -> bool:
        """Whether it gets there by going on."""
        on_the_way = self._entry <= stretch.entry and stretch.first.serial <= self._next
        ahead = wanted.serial >= self._next or wanted.serial in self._inside
        return wanted.serial in self._ready or (on_the_way and ahead)

    def _begin(self, stretch: _Stretch, wanted: _Packet) -> None:
        first = stretch.first.serial
        if first != stretch.entry:  # a stream without key frames may still mark where it starts to refresh itself
            kept = (stretch.packets.get(serial) for serial in range(first, wanted.serial + 1))
            if (first := next((packet.serial for packet in kept if packet and packet.key), -1)) < 0:
                raise Undecodable("the key frame that its picture builds on has left the buffer")
        self._context = self._context or self._coding.decoder()
        self._context.flush_buffers()
        self._entry, self._next, self._inside, self._ready, self._shown = stretch.entry, first, {}, {}, (-1, 0)

    def _take(self, packet: _Packet | None, wanted: _Packet) -> None:
        """None asks for the frames that it still holds, after which it has to begin again."""
        assert self._context
        source = None
        if packet:
            source, self._inside[packet.serial] = padded(packet.data, packet.serial), packet
        with suppress(av.FFmpegError):
            for frame in self._context.decode(source):
                if frame.pts is not None and (own := self._inside.pop(frame.pts, None)):
                    self._shown = max(self._shown, own.order)
                    if own.order >= wanted.order:
                        self._ready[own.serial] = own, frame
        if len(self._inside) > _MOST_INSIDE:
            del self._inside[next(iter(self._inside))]
