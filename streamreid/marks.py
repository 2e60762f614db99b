"""Empty files that stand for erasures which a full disk has no room to write."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


class Marks:
    def __init__(self, folder: Path, prefix: str) -> None:
        self._folder, self._prefix = folder, prefix

    def numbers(self) -> list[int]:
        numbers = (mark.name.removeprefix(self._prefix) for mark in self._folder.glob(f"{self._prefix}*"))
        return sorted(int(number) for number in numbers if number.isdecimal())

    def add(self, identities: Iterable[int]) -> None:
        if missing := [mark for mark in map(self._path, identities) if not mark.exists()]:
            for mark in missing:
                mark.touch(mode=0o600)
            self._sync()

    def remove(self, identities: Iterable[int]) -> None:
        for identity in identities:
            with suppress(OSError):  # a mark that is left does no harm, as no number is given twice
                self._path(identity).unlink()

    def _path(self, identity: int) -> Path:
        return self._folder / f"{self._prefix}{identity}"

    def _sync(self) -> None:
        """Make the folder's new entries outlast a power cut, where the system can."""
        with suppress(OSError):
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
