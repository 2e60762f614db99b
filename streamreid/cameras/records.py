"""Cuts track files into records: lines, or whole JSON objects. Nothing is read ahead, so it suits a pipe."""

import io
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import IO

from streamreid.errors import InputError
from streamreid.tracks import Record

RECORD_LENGTH = 256 * 2**20  # characters; a whole recording's JSON can stand on one line
LABELS_FILE = "labels.txt"  # the names of classes, which CVAT saves beside its tracks

_STARTS_JSON = re.compile(r"[\s,\[]*+(\{|\]|$)")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}]')
_NO_CONTENT = ' \t\n,;"[]\ufeff\x1a'


def _natural_order(path: Path) -> list[str]:
    """A sort key under which 2.txt comes before 10.txt."""
    return [part.zfill(20) if part.isdigit() else part.casefold() for part in re.split(r"(\d+)", path.name)]


def list_files(folder: Path, suffixes: Container[str] = (".txt",)) -> list[Path]:
    """A folder's files of some kinds, in the order of the numbers in their names."""
    files = (file for file in folder.iterdir() if file.suffix.lower() in suffixes and not file.name.startswith("."))
    return sorted((file for file in files if file.name != LABELS_FILE), key=_natural_order)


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
    objects = _Objects(file)
    with io.TextIOWrapper(stream, "utf-8-sig", errors="replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(RECORD_LENGTH + 1), ""), 1):
            if objects.length + len(line) > RECORD_LENGTH:
                raise InputError(f"{file}, line {number}: a record is longer than {RECORD_LENGTH:,} characters")
            if objects.depth or _STARTS_JSON.match(line):
                yield from objects.add(line, number)
            elif line.strip(_NO_CONTENT):
                yield Record(line.strip("\n\ufeff"), file, number)
    yield from objects.flush()


class _Objects:
    """Finds outermost JSON objects by counting braces. Whether they are valid is for the format to say."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._parts: list[str] = []
        self._line = 0
        self.depth = 0
        self.length = 0

    def add(self, line: str, number: int) -> Iterator[Record]:
        if self.depth and line.startswith("{") and not self._parts[-1].rstrip().endswith(("[", ",", ":")):
            yield from self.flush()  # a line of JSON Lines was cut short, and must not swallow the rest
        start = 0
        for token in _STRING_OR_BRACE.finditer(line):
            if token[0] == "{":
                if not self.depth:
                    yield from self._stray(line[start : token.start()], number)
                    start, self._line = token.start(), number
                self.depth += 1
            elif token[0] == "}" and self.depth:
                self.depth -= 1
                if not self.depth:
                    self._parts.append(line[start : token.end()])
                    start = token.end()
                    yield from self.flush()
        if not self.depth:
            yield from self._stray(line[start:], number)
        elif line.strip():
            self._parts.append(line[start:])
            self.length += len(line) - start

    def flush(self) -> Iterator[Record]:
        parts, self._parts, self.depth, self.length = self._parts, [], 0, 0
        if parts:
            yield Record("".join(parts), self._file, self._line)

    def _stray(self, text: str, number: int) -> Iterator[Record]:
        if text.strip(_NO_CONTENT):
            yield Record(text.strip(), self._file, number)
