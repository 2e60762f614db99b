"""Keeps a stream's pictures compressed, and decodes one only when its pixels are asked for.

- Packets come in the order of decoding. A picture is given out once a decoder would have shown it.
- Each picture holds the chain of packets that leads to it, so any thread can decode it, at any later time.
- Each thread has a decoder of its own. A viewer that runs ahead therefore costs the tracker's crops nothing.
- A decoded frame is known by the serial number of its packet, never by counting, so damage shifts nothing.
"""

import heapq
import threading
from collections.abc import Iterator
from contextlib import suppress

import av
import numpy as np

from streamreid.cameras.sources.chains import PacketChain, StoredPacket
from streamreid.cameras.sources.converting import Converter, DecodedImage
from streamreid.cameras.sources.headers import PacketHeader
from streamreid.cameras.sources.seeking import Coding, SeekingDecoder, padded
from streamreid.inputs.lazy_image import PackedImage, Undecodable

_PIXELS, _BYTES = 1920 * 1080, 50_000  # of the frame in which work is counted
_LONG_AGO = 2**62
GIVEN = -_LONG_AGO  # the stamp of a packet whose picture has been given out already


class Tape:
    """One thread adds the packets, from an entry point on and for as long as their coding stays the same."""

    def __init__(self, coding: Coding, converter: Converter, settings: bytes) -> None:
        """`settings` are the parameter sets that the stream has sent so far."""
        self.coding, self.converter, self._settings = coding, converter, settings
        # Packets that a decoder takes in before it gives the first one's frame.
        self._delay = coding.depth + (coding.threads - 1) * (coding.codec != "mjpeg")
        self._serial = self._offset = self._epoch = self._top_layer = 0
        self._waiting: list[StoredPacket] = []
        self._chains: list[PacketChain] = []
        self._given = (-1, 0)
        self._threads = threading.local()

    @property
    def decoder(self) -> SeekingDecoder:
        """The calling thread's."""
        if not hasattr(self._threads, "decoder"):
            self._threads.decoder = SeekingDecoder(self.coding)
        decoder: SeekingDecoder = self._threads.decoder
        return decoder

    def add(self, source: av.Packet, data: bytes, header: PacketHeader) -> Iterator[TapedImage]:
        """Takes a packet that it `can_place`, and yields the pictures that are then due."""
        entry = self._is_entry(source, header)
        if entry and not header.sequence:  # some cameras send their parameter sets only once
            data = self._settings + data
        self._settings = header.settings if header.sequence else self._settings
        self._top_layer = max(self._top_layer, header.layer)
        order = self._order(source.pts, entry)
        packet = StoredPacket(
            order, self._serial, self._offset, data, header, source.is_keyframe, source.pts, not source.is_discard
        )
        self._serial, self._offset = self._serial + 1, self._offset + len(data)
        if entry:
            self._chains.append(PacketChain(packet))
        for chain in self._chains:
            chain.add(packet)
        heapq.heappush(self._waiting, packet)
        return self._give(self._delay)

    def end(self) -> Iterator[TapedImage]:
        """Yields the pictures that were still waiting."""
        return self._give(0)

    def can_place(self, source: av.Packet, header: PacketHeader) -> bool:
        """Whether the packet's stamp tells where among the others it is shown."""
        if not self.coding.depth or not self._serial or (source.pts is not None and self._is_entry(source, header)):
            return True
        if source.pts is None or (order := (self._epoch, source.pts)) <= self._given:
            return False
        return all(order != packet.order for packet in self._waiting)

    def rest(self) -> Iterator[av.Packet]:
        """In place of `end`: the packets from which a new decoder takes over. Those given out are stamped `GIVEN`."""
        waiting = {packet.serial for packet in self._waiting if packet.shown}
        for packet in self._chains[0].packets.values() if self._chains else ():
            yield padded(packet.data, packet.pts if packet.serial in waiting else GIVEN)

    def is_unneeded(self, packet: StoredPacket) -> bool:
        """Whether all other pictures can do without it."""
        return packet.header.unreferenced and packet.header.layer == self._top_layer and not packet.header.settings

    def _is_entry(self, source: av.Packet, header: PacketHeader) -> bool:
        return not self._serial or (header.entry and source.is_keyframe)

    def _order(self, pts: int | None, entry: bool) -> tuple[int, int]:
        if not self.coding.depth:
            return 0, self._serial
        if pts is None:  # as FFmpeg leaves the first packet over RTSP
            return 0, -_LONG_AGO
        if entry and (self._epoch, pts) <= max((packet.order for packet in self._waiting), default=self._given):
            self._epoch += 1  # the stream's clock has started again
        return self._epoch, pts

    def _give(self, kept: int) -> Iterator[TapedImage]:
        while len(self._waiting) > kept:
            packet = heapq.heappop(self._waiting)
            # A picture that follows a key frame but is shown before it builds on the chain before, if there is one.
            while len(self._chains) > 1 and self._chains[1].order <= packet.order:
                del self._chains[0]
            self._given = packet.order
            if packet.shown and self._chains[0].order <= packet.order:
                yield TapedImage(self, self._chains[0], packet)


class TapedImage(PackedImage):
    def __init__(self, tape: Tape, chain: PacketChain, packet: StoredPacket) -> None:
        self.shape, self.nbytes, self.pts = tape.converter.shape, len(packet.data), packet.pts
        self._tape, self._chain, self._packet = tape, chain, packet
        self._kept: DecodedImage | None = None

    @property
    def earlier_bytes(self) -> int:
        return max(0, self._packet.offset - self._chain.first.offset)

    @property
    def backlog(self) -> float:
        frames, size = self.undecoded()
        return max(frames * self.shape[0] * self.shape[1] / _PIXELS, size / _BYTES)

    @property
    def avoidable(self) -> bool:
        """False for JPEG, where the next picture would cost just as much."""
        tape = self._tape
        return bool(tape.coding.depth) and tape.is_unneeded(self._packet) and not tape.decoder.has(self._packet)

    def undecoded(self) -> tuple[int, int]:
        """The packets that lie between this thread's decoder and the picture, and their bytes."""
        if self._kept:
            return 0, 0
        start = self._tape.decoder.start(self._chain, self._packet)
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
        frame = self._tape.decoder.frame(self._chain, self._packet, self._tape.is_unneeded)
        return DecodedImage(frame, self._tape.converter)
