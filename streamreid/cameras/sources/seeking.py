"""Decodes a chain of packets as far as one picture, going on from the last picture where it can."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import av

from streamreid.cameras.sources.chains import PacketChain, StoredPacket
from streamreid.inputs.lazy_image import Undecodable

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


class SeekingDecoder:
    def __init__(self, coding: Coding) -> None:
        self._coding = coding
        self._context: av.VideoCodecContext | None = None
        self._entry = self._next = -1  # the entry point of the chain that it began in, and the packet to take next
        self._inside: dict[int, StoredPacket] = {}  # taken in, and not yet given back
        self._ready: dict[int, tuple[StoredPacket, av.VideoFrame]] = {}
        self._shown = (-1, 0)

    def has(self, packet: StoredPacket) -> bool:
        return packet.serial in self._inside or packet.serial in self._ready

    def start(self, chain: PacketChain, wanted: StoredPacket) -> StoredPacket:
        """The first packet that it would have to take, or else the wanted one."""
        return chain.packets.get(self._next, wanted) if self._reaches(chain, wanted) else chain.first

    def frame(
        self, chain: PacketChain, wanted: StoredPacket, is_unneeded: Callable[[StoredPacket], bool]
    ) -> av.VideoFrame:
        if not self._reaches(chain, wanted):
            self._begin(chain, wanted)
        self._ready = {serial: pair for serial, pair in self._ready.items() if pair[0].order >= wanted.order}
        while wanted.serial not in self._ready and self._shown <= wanted.order and self._next >= 0:
            packet = chain.packets.get(self._next)
            if packet is None:  # the stream has ended, or a later packet was damaged
                self._next = -1
                self._take(None, wanted)
                break
            self._next += 1
            if packet.order >= wanted.order or not is_unneeded(packet):
                self._take(packet, wanted)
        if wanted.serial not in self._ready:
            raise Undecodable("its picture is damaged")
        return self._ready[wanted.serial][1]

    def _reaches(self, chain: PacketChain, wanted: StoredPacket) -> bool:
        """Whether it can reach the picture without starting again from a key frame."""
        on_the_way = self._entry <= chain.entry and chain.first.serial <= self._next
        ahead = wanted.serial >= self._next or wanted.serial in self._inside
        return wanted.serial in self._ready or (on_the_way and ahead)

    def _begin(self, chain: PacketChain, wanted: StoredPacket) -> None:
        first = chain.first.serial
        if first != chain.entry:  # a stream without key frames may still mark where it starts to refresh itself
            kept = (chain.packets.get(serial) for serial in range(first, wanted.serial + 1))
            if (first := next((packet.serial for packet in kept if packet and packet.key), -1)) < 0:
                raise Undecodable("the key frame that its picture builds on has left the buffer")
        self._context = self._context or self._coding.decoder()
        self._context.flush_buffers()
        self._entry, self._next, self._inside, self._ready, self._shown = chain.entry, first, {}, {}, (-1, 0)

    def _take(self, packet: StoredPacket | None, wanted: StoredPacket) -> None:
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
