"""Turns records into rows of people, in whichever installed format they are."""

import re
from collections import Counter

from streamreid import limits, registry
from streamreid.cameras.classes import is_person
from streamreid.errors import InputError
from streamreid.tracks import Format, ReadOptions, Record, Row

_LAST_FRAME = 2**40
_TITLE_LINES = 50
_LABELS_REMEMBERED = 100
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's #DIV/0!


class RowReader:
    """Reads one tracker's output, record by record, and keeps count of what it leaves out."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._kind: type[Format] | None = registry.load("formats", options.format) if options.format else None
        self._format: Format | None = None
        self._titles: list[Record] = []
        self._has_frame_zero = False
        self._first_person: Row | None = None
        self._other_labels: Counter[str] = Counter()
        self._other_sensor: str | None = None
        self.tracked = 0
        self.not_people = 0

    @property
    def first_frame(self) -> int:
        """The number of the video's first frame, from what has been read so far."""
        if self._options.first_frame is not None:
            return self._options.first_frame
        if self._has_frame_zero or self._format is None:
            return 0
        return self._format.first_frame

    @property
    def first_frame_is_assumed(self) -> bool:
        """Whether only the name of a field tells it."""
        settled = self._options.first_frame is not None or self._has_frame_zero
        return not settled and getattr(self._format, "guesses_first_frame", False)

    @property
    def other_classes(self) -> str:
        """The commonest classes that were left out. `feed` asks while another thread reads."""
        return ", ".join(repr(label) for label, _ in self._other_labels.copy().most_common(5))

    def read(self, record: Record) -> list[Row]:
        """The people in one record. After an InputError, the next record can still be read."""
        if _COMMENT.match(record.text) and not self._recognised(record):
            return []
        if self._format is None:
            if not (kind := self._kind or self._recognised(record)):
                self._titles.append(record)
                if len(self._titles) > _TITLE_LINES:
                    raise self._unknown_format()
                return []
            self._format = kind(self._options)
        try:
            return [row for row in self._format.rows(record) if self._take(row, record)]
        except (ValueError, OverflowError) as error:
            raise InputError(f"{record.place}: {error}") from error

    def check_has_tracks(self) -> None:
        """Refuse input that said something, yet held no tracked person."""
        if self.tracked:
            return
        if self._first_person:
            raise InputError(
                f"{self._first_person.place}: no row has a track id, so these are detections rather than tracks; "
                "run a tracker on them first"
            )
        if self._other_labels:
            raise InputError(
                f"no row is a person: the classes are {self.other_classes}; choose one with --person-class"
            )
        if self._other_sensor is not None:
            raise InputError(f"no row is from sensor {self._options.sensor!r}; one is from {self._other_sensor!r:.40}")
        if self._format is None and self._titles:
            raise self._unknown_format()

    def _recognised(self, record: Record) -> type[Format] | None:
        if self._format is not None:
            return None
        kinds = [registry.load("formats", name) for name in registry.names("formats")]
        kind = max(kinds, key=lambda kind: kind.recognises(record))
        return kind if kind.recognises(record) else None

    def _unknown_format(self) -> InputError:
        first = self._titles[0]
        if "\0" in first.text:
            return InputError(f"{first.place}: this is not UTF-8 text; save the tracks as UTF-8")
        formats = ", ".join(registry.names("formats"))
        return InputError(f"{first.place}: {first.text[:80]!r} starts none of the track formats ({formats})")

    def _take(self, row: Row, record: Record) -> bool:
        row.record = record
        if row.frame is None and row.time is None:
            raise ValueError("the row has neither a frame number nor a time")
        if row.frame is not None and not 0 <= row.frame <= _LAST_FRAME:
            raise ValueError(f"{row.frame!s:.40} is not a frame number")
        if isinstance(row.track_id, str) and len(row.track_id) > limits.LABEL_LENGTH:
            raise ValueError(f"the track id is longer than {limits.LABEL_LENGTH} characters")
        if self._options.sensor is not None and row.sensor not in (None, self._options.sensor):
            self._other_sensor = row.sensor
            return False
        self._has_frame_zero |= row.frame == 0
        if not is_person(row.label, self._options.person_class):
            label = str(row.label)[:40]
            self.not_people += 1
            if label in self._other_labels or len(self._other_labels) < _LABELS_REMEMBERED:
                self._other_labels[label] += 1
            return False
        self._first_person = self._first_person or row
        self.tracked += row.track_id is not None
        return True
