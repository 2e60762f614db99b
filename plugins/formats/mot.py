"""MOTChallenge text: frame, id, left, top, width, height, then optionally confidence, class and more."""

from streamreid.tracks import ReadOptions, Record, Row
from streamreid_plugins.formats import values

_COLUMNS = ("the frame", "the track id", "left", "top", "the width", "the height")
_EXPECTED = "MOTChallenge rows are frame, id, left, top, width, height"
_TRUTH_PEOPLE = (1, 2, 7)  # pedestrian, person on a vehicle, static person


def _separator(text: str) -> str | None:
    """The separator under which most of the line's first cells are numbers."""
    for separator in values.SEPARATORS:
        if sum(map(values.is_number, values.split(text[:500], separator)[:6])) >= 4:
            return separator
    return None


class Mot:
    first_frame = 1

    def __init__(self, options: ReadOptions) -> None:
        self._names_class = options.person_class is not None
        self._cells: values.Cells | None = None
        self._is_truth: bool | None = None

    @staticmethod
    def recognises(record: Record) -> int:
        return int(_separator(record.text) is not None)

    def rows(self, record: Record) -> list[Row]:
        cells = self._cells(record.text) if self._cells else []
        if len(cells) < len(_COLUMNS):
            self._cells = values.Cells(_separator(record.text) or ",")
            cells = self._cells(record.text)
        if _is_yolo_label(cells):
            raise ValueError(
                "the file has no frame numbers: its rows look like Ultralytics labels (class, then centre and size "
                f"as fractions of the frame), but {_EXPECTED}"
            )
        if len(cells) < len(_COLUMNS):
            raise ValueError(f"{record.text[:80]!r} has too few columns; {_EXPECTED}")
        try:
            frame = values.whole(cells[0], _COLUMNS[0])
            track_id = values.track_id(cells[1])
            left, top, width, height = (values.number(cells[index], _COLUMNS[index]) for index in range(2, 6))
        except ValueError as error:
            raise ValueError(f"{error}; {_EXPECTED}") from error
        confidence = values.confidence(cells[6]) if len(cells) > 6 else None
        box = (left, top, left + width, top + height)
        return [Row(track_id, box, frame, confidence=confidence, label=self._label(cells, confidence))]

    def _label(self, cells: list[str], confidence: float | None) -> str | int | None:
        """Of ten columns the eighth is a world coordinate, and of eight or nine a class."""
        if len(cells) not in (8, 9) and not (self._names_class and len(cells) > 9):
            return None
        label = values.label(cells[7])
        if self._is_truth is None:
            # Ground truth has a 0 or 1 flag, a class from 1 and a visibility. Trackers number classes as COCO does.
            visible = len(cells) == 9 and 0 <= values.number(cells[8], "the last column") <= 1
            self._is_truth = visible and confidence in (0, 1) and label != 0 and not self._names_class
        if self._is_truth and label is not None:
            return "person" if label in _TRUTH_PEOPLE else f"MOTChallenge class {label}"
        return label


def _is_yolo_label(cells: list[str]) -> bool:
    return 5 <= len(cells) <= 7 and all(
        values.is_number(cell) and 0 < values.number(cell, "") < 1 for cell in cells[1:3]
    )


FORMAT = Mot
