"""MOTChallenge text: frame, id, left, top, width, height, then optionally confidence, class and more."""

import re
from contextlib import suppress
from pathlib import Path

from streamreid.cameras.folders import LABELS_FILE
from streamreid.cameras.records import read_records
from streamreid.tracks import ReadOptions, Record, Row
from streamreid_plugins.formats import values

_COLUMNS = ("the frame", "the track id", "left", "top", "the width", "the height")
_EXPECTED = "MOTChallenge rows are frame, id, left, top, width, height"
_TRUTH_PEOPLE = (1, 2, 7)  # pedestrian, person on a vehicle, static person
_SCORE = re.compile(r"\b0\.\d{6}$")


def _separator(text: str) -> str | None:
    """The separator under which most of the line's first cells are numbers."""
    fitting = (one for one in values.SEPARATORS if sum(map(values.is_number, values.split(text[:500], one)[:6])) >= 4)
    return next(fitting, None)


class Mot:
    first_frame = 1

    def __init__(self, options: ReadOptions) -> None:
        self._asked = options.person_class or ""
        self._cells = values.Cells(",")
        self._counts_from: int | None = None  # a tracker's classes count from 0, and ground truth's from 1
        self._names: list[str] | None = None

    @staticmethod
    def recognises(record: Record) -> int:
        return int(_separator(record.text) is not None)

    def rows(self, record: Record) -> list[Row]:
        if len(cells := self._cells(record.text)) < len(_COLUMNS):
            self._cells = values.Cells(_separator(record.text) or ",")
            cells = self._cells(record.text)
        if 5 <= len(cells) <= 7 and all(re.fullmatch(r"0\.0*[1-9]\d*", cell) for cell in cells[1:3]):
            raise ValueError(f"the file has no frame numbers: its rows look like Ultralytics labels, but {_EXPECTED}")
        if len(cells) < len(_COLUMNS):
            raise ValueError(f"{record.text[:80]!r} has too few columns; {_EXPECTED}")
        try:
            frame, track_id = values.whole(cells[0], _COLUMNS[0]), values.track_id(cells[1])
            left, top, width, height = (values.number(cells[index], _COLUMNS[index]) for index in range(2, 6))
        except ValueError as error:
            raise ValueError(f"{error}; {_EXPECTED}") from error
        row = Row(track_id, (left, top, left + width, top + height), frame)
        row.confidence = values.confidence(cells[6]) if len(cells) > 6 else None
        if 13 <= len(cells) <= 16 and re.fullmatch(r"\d+([.,]0+)?", cells[10]):  # DeepStream's track dump
            row.label = values.label(cells[10])
        elif len(cells) in (8, 9):
            label = values.label(cells[7])
            row.label = self._named(label, record) if isinstance(label, int) else label
            if row.confidence == 1 and self._counts_from != 1 and cells[-1].startswith(("0.", "0,")):
                row.confidence = values.confidence(cells[-1]) or 1.0  # BoxMOT 13 to 15 write it last
        elif len(cells) > 9 and (self._asked or cells[7][:1].isalpha()):  # otherwise a world coordinate
            row.label = values.label(cells[7])
        return [row]

    def _named(self, number: int, record: Record) -> str | int:
        """The class's name in ground truth, and otherwise its number. A file is judged whole, and a pipe so far."""
        if self._names is None:
            self._names = self._read_ahead(record.file) if record.file.is_file() else []
        if self._asked.isdecimal() or (not self._names and self._first_class(record) != 1):
            return number
        if not self._names:
            return "person" if number in _TRUTH_PEOPLE else f"MOTChallenge class {number}"
        if not 1 <= number <= len(self._names):
            raise ValueError(
                f"class {number} is not a line of the {LABELS_FILE} beside it, which has {len(self._names)}"
            )
        return self._names[number - 1].strip()

    def _read_ahead(self, file: Path) -> list[str]:
        """Look at all the file's rows, and give the names of its classes if a list of them belongs to it."""
        is_trackers = any(self._first_class(record) == 0 for record in read_records(file))
        listed = (labels := file.with_name(LABELS_FILE)).is_file() and (file.stem == "gt" or not is_trackers)
        return labels.read_text("utf-8-sig", "replace").splitlines() if listed else []

    def _first_class(self, record: Record) -> int | None:
        """1 if the rows so far look like ground truth, 0 if like a tracker's, and None if that is still open.

        Ground truth ends in a flag, a class from 1 and a visibility. One row that does not settles it.
        """
        with suppress(ValueError):
            flag, number = (values.number(cell, "") for cell in values.split(record.text, self._cells.separator)[6:8])
            if number == 0 or (number > 0 and flag not in (0, 1)):
                self._counts_from = 0
            # Class 1 is a pedestrian, unless BoxMOT's confidence of six decimals follows: then it is a bicycle.
            elif self._counts_from is None and (flag == 0 or (number == 1 and not _SCORE.search(record.text))):
                self._counts_from = 1
        return self._counts_from
