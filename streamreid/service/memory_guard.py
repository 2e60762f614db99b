"""Hangs up on a peer whose unfinished message takes too much memory.

ZeroMQ limits each part of a message but not their number, and shows nothing of it before the last. So this watches
from outside: whenever the process has grown, it charges the connections that have been sending without finishing a
message. While the process does not grow, that costs one look at its size.
"""

import os
import select
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import psutil

from streamreid.service import protocol
from streamreid.service.logs import QuietLog

HELD_BYTES = 4 * protocol.MESSAGE_BYTES
_GROWTH = 8 * 2**20  # bytes between two looks at the connections
_SWELLING = 64  # the most memory that a byte on the wire is charged for: an empty part has two, and takes 64
_RECEIVED = struct.Struct("128xQ")  # tcpi_bytes_received, in Linux's struct tcp_info
_RESET = struct.pack("ii", 1, 0)  # a linger of 0, without which a peer that only writes would wait for a minute


class _Account(NamedTuple):
    received: int
    charged: int


class MemoryGuard:
    def __init__(self, addresses: list[str], log: QuietLog) -> None:
        """`addresses` are those that the service listens on."""
        self.finished: set[int] = set()
        """Add the descriptor of each message's connection."""
        self._ends = [_end(address) for address in addresses]
        self._log, self._process = log, psutil.Process()
        self._size = self._process.memory_info().rss
        self._accounts: dict[int, _Account] = {}  # by inode, as descriptors are used again

    def watch(self) -> None:
        size = self._process.memory_info().rss
        if (growth := size - self._size) < _GROWTH:
            self._size = min(size, self._size)
            return
        accounts = {}
        for connection in self._connections():
            with suppress(OSError):  # it has just closed
                inode = os.fstat(connection.fileno()).st_ino
                accounts[inode] = self._charge(connection, self._accounts.get(inode, _Account(0, 0)), growth)
        self._size, self._accounts = size, accounts
        self.finished.clear()

    def _charge(self, connection: socket.socket, account: _Account, growth: int) -> _Account:
        if sys.platform == "linux" and connection.family != socket.AF_UNIX:
            (received,) = _RECEIVED.unpack(connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _RECEIVED.size))
            sent = received - account.received
            charge = max(sent, min(growth, _SWELLING * sent))
        else:  # nothing counts its bytes, so it has to be caught in the act
            received, charge = 0, growth if _has_unread(connection) else 0
        charged = 0 if connection.fileno() in self.finished else account.charged + charge
        if charged <= HELD_BYTES:
            return _Account(received, charged)
        self._log.warn("hung up on a peer", f"its unfinished message took more than {HELD_BYTES:,} bytes")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET)
        connection.shutdown(socket.SHUT_RDWR)
        return _Account(received, 0)

    def _connections(self) -> Iterator[socket.socket]:
        """ZeroMQ's own connections, each on loan until the next is asked for."""
        for name in os.listdir("/dev/fd") if os.path.isdir("/dev/fd") else ():
            try:
                borrowed = socket.socket(fileno=int(name))
            except OSError:  # not a socket
                continue
            try:
                if self._is_ours(borrowed):
                    yield borrowed
            finally:
                borrowed.detach()

    def _is_ours(self, connection: socket.socket) -> bool:
        try:
            connection.getpeername()  # a listener has none
            name = connection.getsockname()
        except OSError:
            return False
        end = name[1] if isinstance(name, tuple) else os.fsdecode(name).replace("\0", "@")
        return connection.type == socket.SOCK_STREAM and end in self._ends


def _end(address: str) -> int | str:
    """The port or the path."""
    return address.removeprefix("ipc://") if address.startswith("ipc://") else int(address.rpartition(":")[2])


def _has_unread(connection: socket.socket) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))
