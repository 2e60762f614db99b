"""Cuts track files into records: lines, or whole JSON objects. Nothing is read ahead, so it suits a pipe."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from streamreid.cameras.folders import list_files
from streamreid.errors import InputError
from streamreid.tracks import Record

RECORD_LENGTH = 256 * 2**20  # characters; a whole recording's JSON can stand on one line

_STARTS_JSON = re.compile(r"[\s,\[]*+(\{|\]|$)")
_DECODER = json.JSONDecoder(object_hook=len)  # only the objects' ends are wanted, so none is kept
_FREE_DECODING = 2**20  # characters; an indented frame of a hundred boxes is still tried at each of its lines
_NO_CONTENT = ' \t\n,;"[]\ufeff\x1a'


def read_records(path: Path) -> Iterator[Record]:
    """The records of a file, or of a folder's .txt files in order."""
    try:
        for file in list_files(path) if path.is_dir() else [path]:
            with file.open("rb") as stream:
                yield from split_records(stream, file)
    except OSError as error:
        raise InputError(f"cannot read the tracks {path}: {error.strerror}") from error


def split_records(stream: IO[bytes], file: Path) -> Iterator[Record]:
    """The records in `stream`, less blank lines and comments. Closes it."""
    objects = _JsonObjects(file)
    with io.TextIOWrapper(stream, "utf-8-sig", errors="replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(RECORD_LENGTH + 1), ""), 1):
            if objects.length + len(line) > RECORD_LENGTH:
                raise InputError(f"{file}, line {number}: a record is longer than {RECORD_LENGTH:,} characters")
            if objects.length or _STARTS_JSON.match(line):
                yield from objects.add(line, number)
            elif line.strip(_NO_CONTENT):
                yield Record(line.strip("\n\ufeff"), file, number)
    yield from objects.take(ended=True)


class _JsonObjects:
    """Finds the outermost JSON objects in lines of text. Anything else is passed on, for a format to refuse."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lines: list[str] = []  # of an object that has not ended yet
        self._number = 0  # of the first of them
        self._wasted = 0  # characters decoded in tries that did not reach its end
        self.length = 0

    def add(self, line: str, number: int) -> Iterator[Record]:
        first = not self._lines
        self._number = number if first else self._number
        self._lines.append(line)
        self.length += len(line)
        # Each try starts from the object's beginning, so a long one is tried ever more rarely.
        if first or ("}" in line and self._wasted <= _FREE_DECODING + 4 * self.length):
            yield from self.take()

    def take(self, ended: bool = False) -> Iterator[Record]:
        """All that is complete or, once the input has `ended`, all that there is."""
        text, start = "".join(self._lines), 0
        while start < len(text) and (end := _piece_end(text, start) or ended * len(text)):
            if (piece := text[start:end]).strip(_NO_CONTENT):
                yield Record(piece.strip(), self._file, self._number)
            self._number += piece.count("\n")
            start, self._wasted = end, 0
        self.length = len(text) - start
        self._lines = [text[start:]] if self.length else []
        self._wasted += self.length


def _piece_end(text: str, start: int) -> int | None:
    """Where the object at `start` ends, or the text between two objects. None if the object needs more lines."""
    if text[start] != "{":
        return found if (found := text.find("{", start)) >= 0 else len(text)
    try:
        return _DECODER.raw_decode(text, start)[1]
    except json.JSONDecodeError as error:
        if error.pos == len(text):
            return None
        fault = error.pos
    except ValueError, RecursionError:  # a number of thousands of digits, or thousands of levels
        fault = start + 1
    # A line of JSON Lines that was cut short must not swallow the lines after it.
    return text.find("\n{", fault - 1) + 1 or len(text)
