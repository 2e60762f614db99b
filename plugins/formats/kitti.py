"""DeepStream's KITTI folders: a file a frame, with rows of label, id, three zeros, left, top, right, bottom, ..."""

import re

from streamreid.tracks import ReadOptions, Record, Row
from streamreid_plugins.formats import values

_FILE_NAME = re.compile(r"(?:\d+_(?P<stream>\d+)_|.*?)(?P<frame>\d+)")  # APP_STREAM_FRAME, or any name and a number
_NUMBERS_WITH_ID = 16  # the detector's own output has the same rows, less the id
_FEWEST_NUMBERS = 14


def _cut(text: str) -> tuple[str, list[str]]:
    """The label, which may hold spaces, and the numbers after it."""
    cells = text[:1000].split()
    words = next((index for index, cell in enumerate(cells) if values.is_number(cell)), len(cells))
    return " ".join(cells[:words]), cells[words:]


class Kitti:
    first_frame = 0

    def __init__(self, options: ReadOptions) -> None: ...

    @staticmethod
    def recognises(record: Record) -> int:
        label, numbers = _cut(record.text)
        return 2 * (bool(label) and len(numbers) >= _FEWEST_NUMBERS and all(map(values.is_number, numbers)))

    def rows(self, record: Record) -> list[Row]:
        if not (name := _FILE_NAME.fullmatch(record.file.stem)):
            raise ValueError("KITTI rows have no frame numbers; give their folder, whose file names end in them")
        label, numbers = _cut(record.text)
        if len(numbers) < _FEWEST_NUMBERS:
            raise ValueError(f"{record.text[:80]!r} has too few columns for a KITTI row")
        # Where the id is left out, the first number is the truncation, written as 0.0.
        has_id = len(numbers) >= _NUMBERS_WITH_ID or numbers[0].isdecimal()
        track_id = values.track_id(numbers.pop(0)) if has_id else None
        left, top, right, bottom = (values.number(cell, "a side of the box") for cell in numbers[3:7])
        row = Row(track_id, (left, top, right, bottom), int(name["frame"]), label=label)
        row.confidence = values.confidence(numbers[14]) if len(numbers) > 14 else None
        row.sensor = str(int(name["stream"])) if name["stream"] else None
        return [row]
