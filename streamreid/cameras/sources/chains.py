"""Compressed packets, kept from a key frame on so that a later picture can still be decoded."""

from typing import NamedTuple

from streamreid.cameras.sources.headers import PacketHeader

CHAIN_BYTES = 32_000_000  # past this, with no key frame, the earliest packets are dropped


class StoredPacket(NamedTuple):
    order: tuple[int, int]
    """Of showing."""
    serial: int
    offset: int
    """Bytes in all the packets before it."""
    data: bytes
    header: PacketHeader
    key: bool
    pts: int | None
    shown: bool


class PacketChain:
    """The packets from one entry point on, as far as the pictures before the next one need."""

    def __init__(self, entry: StoredPacket) -> None:
        self.entry, self.order = entry.serial, entry.order
        self.first = entry
        """The earliest that is still there."""
        self.packets: dict[int, StoredPacket] = {}

    def add(self, packet: StoredPacket) -> None:
        self.packets[packet.serial] = packet
        while packet.offset - self.first.offset > CHAIN_BYTES:
            dropped, self.first = self.first, self.packets[self.first.serial + 1]
            del self.packets[dropped.serial]
