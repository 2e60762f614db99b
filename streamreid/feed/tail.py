"""The records of a pipe, or of a file or folder that is still growing."""

import io
import os
import re
import select
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from streamreid.cameras.folders import list_files
from streamreid.cameras.records import read_records, split_records
from streamreid.errors import InputError
from streamreid.feed.settings import STANDARD_INPUT
from streamreid.tracks import Record

_POLL = 0.01  # seconds between looks at a file
_QUIET_AFTER, _QUIET_POLL = 5.0, 0.1  # seconds for which it has not grown, and between looks from then on
_FOLDER_POLL = 0.05
_ENDS_JSON = (b"}", b"]")  # what is complete must not wait for a newline
_LAST_BYTES = 4096
_LINE_PAUSE = 1.0  # seconds after which a last line without a newline is taken as complete
_APPEAR = 10.0  # seconds for which a tracker that starts alongside may take to create its file


class Tail:
    """`drained` is called whenever all that has been written so far has been read."""

    def __init__(self, location: str, drained: Callable[[], None]) -> None:
        self._piped = location == STANDARD_INPUT
        self._path = Path("standard input" if self._piped else location)
        self._drained = drained
        self._stop = threading.Event()
        self._last_bytes = b""
        self._as_found = True
        self.endless = False
        """True for a file or folder, whose end cannot be told from a pause."""
        self.replaced = False
        """Whether the last `records` ended because the file was truncated or replaced."""

    def finish(self) -> None:
        """Take the present end of a file or folder for its end."""
        self._stop.set()

    def records(self) -> Iterator[Record]:
        self.replaced = False
        try:
            if self._piped:
                yield from self._stream(sys.stdin.fileno())
                return
            deadline = time.monotonic() + _APPEAR * self._path.parent.is_dir()
            while not self._path.exists() and time.monotonic() < deadline and not self._stop.wait(_POLL):
                pass
            if self._path.is_dir():
                yield from self._folder()
            else:
                with self._path.open("rb", buffering=0) as file:
                    yield from self._stream(file.fileno())
        except OSError as error:
            raise InputError(f"cannot read the tracks {self._path}: {error.strerror}") from error

    def _stream(self, descriptor: int) -> Iterator[Record]:
        self.endless = not self._piped and stat.S_ISREG(os.fstat(descriptor).st_mode)
        read = self._read_file if self.endless else self._read_pipe

        def chunk(size: int) -> bytes:
            data = read(descriptor, size)
            self._last_bytes = (self._last_bytes + data)[-_LAST_BYTES:]
            return data

        return split_records(io.BufferedReader(_Bytes(chunk)), self._path)

    def _read_pipe(self, descriptor: int, size: int) -> bytes:
        if os.name != "posix" or not select.select([descriptor], [], [], 0)[0]:  # Windows cannot poll a pipe
            if self._last_bytes.endswith(_ENDS_JSON):
                return b"\n"
            self._drained()
        return os.read(descriptor, size)

    def _read_file(self, descriptor: int, size: int) -> bytes:
        quiet = time.monotonic() + _QUIET_AFTER
        while not (chunk := os.read(descriptor, size)):
            if self._last_bytes.endswith(_ENDS_JSON):
                return b"\n"
            if self._as_found and _looks_whole(self._last_bytes):
                # Probably a finished file that lacks its last newline.
                if abs(time.time() - os.fstat(descriptor).st_mtime) > _LINE_PAUSE:
                    return b"\n"
            else:
                self._as_found = False
                self._drained()
            if self._stop.wait(_POLL if time.monotonic() < quiet else _QUIET_POLL):
                break
            if self._was_replaced(descriptor):
                self.replaced = True
                break
        return chunk

    def _was_replaced(self, descriptor: int) -> bool:
        try:
            named = self._path.stat()
        except FileNotFoundError:
            return False
        return not os.path.samestat(named, os.fstat(descriptor)) or named.st_size < os.lseek(descriptor, 0, os.SEEK_CUR)

    def _folder(self) -> Iterator[Record]:
        self.endless = True
        read: set[Path] = set()
        while not self._stop.is_set():
            began = time.monotonic()
            files = list_files(self._path)
            listing = time.monotonic() - began
            read &= set(files)
            for file in files:
                # The newest file may be half written.
                if file not in read and (file != files[-1] or _is_finished(file)):
                    read.add(file)
                    yield from read_records(file)
            self._drained()
            self._stop.wait(max(_FOLDER_POLL, 10 * listing))  # a folder of a million files must not take a core


def _looks_whole(tail: bytes) -> bool:
    """Whether an unfinished last line has as many cells as the line before it."""
    before, last = (b"\n" + tail).split(b"\n")[-2:]
    return bool(last) and len(re.split(rb"[,;\s]+", last.strip())) == len(re.split(rb"[,;\s]+", before.strip()))


def _is_finished(file: Path) -> bool:
    status = file.stat()
    return status.st_size > 0 and abs(time.time() - status.st_mtime) > _FOLDER_POLL


class _Bytes(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)
