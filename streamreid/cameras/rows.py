"""Turns records into rows of people, in whichever installed format they are."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from streamreid import limits, registry
from streamreid.cameras.video import FRAMES_OVER, nearest
from streamreid.errors import InputError
from streamreid.tracks import Format, ReadOptions, Record, Row

EPOCH_TIMES = 1e8  # seconds, three years; a later time is a date rather than a place in the video

_LAST_FRAME = 2**40
_TITLE_LINES = 50
_PEOPLE = re.compile(
    r"0|(person|pedestrian|human|adult|worker|customer|shopper|visitor|passenger|employee)s?|people|staff|man|woman"
    r"|child|person.sitting|person.on.vehicle|static.person"
)
_LABELS_REMEMBERED = 100
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's #DIV/0!


def is_person(label: object, person_class: str | int | None = None) -> bool:
    """Whether a class's name or number is the one asked for, or else a person's. What has no class is a person."""
    if label is None:
        return True
    name = str(label).casefold().removesuffix(".0")
    return bool(_PEOPLE.fullmatch(name.strip("."))) if person_class is None else name == str(person_class).casefold()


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


def check_frame_rows(rows: Sequence[Row]) -> None:
    """Refuse one frame's rows if they are too many, or repeat a track."""
    if len(rows) > limits.BOXES_PER_FRAME:
        raise InputError(f"{rows[limits.BOXES_PER_FRAME].place}: a frame has more than {limits.BOXES_PER_FRAME} boxes")
    seen: dict[int | str, Row] = {}
    for row in rows:
        if row.track_id is not None and (earlier := seen.setdefault(row.track_id, row)) is not row:
            raise InputError(f"{row.place}: track {row.track_id!r} already has a box in this frame ({earlier.place})")


def check_one_sensor(first: Row, row: Row) -> None:
    if row.sensor != first.sensor:
        raise InputError(
            f"{row.place}: the rows come from several cameras, {first.sensor!r:.40} and {row.sensor!r:.40}; "
            "choose one with --sensor"
        )


def check_boxes_fit(rows: Sequence[Row], size: tuple[int, int]) -> None:
    """Refuse boxes that were plainly not drawn on frames of `size`. People who stand across the edge are fine."""
    width, height = size
    if rows and all(max(row.box) <= 2 for row in rows) and any(0 < row.box[2] % 1 < 1 for row in rows):
        raise InputError(f"{rows[0].place}: the boxes are fractions of the frame; give them in pixels")
    outside = [row for row in rows if row.box[0] + row.box[2] > 2 * width or row.box[1] + row.box[3] > 2 * height]
    tracks, tracks_outside = ({row.track_id for row in some} for some in (rows, outside))
    if 4 * len(outside) > len(rows) and 2 * len(tracks_outside) > len(tracks):
        raise InputError(
            f"{outside[0].place}: this box lies outside the {width}x{height} frame, as {len(outside)} of {len(rows)} "
            "do; the tracks seem to belong to another video, or to another size of it, which --track-size states"
        )


def time_of(row: Row, by_date: bool) -> float | None:
    """The row's time, if that is what places it: where it has no frame number, or has a date and dates can be used."""
    return row.time if row.frame is None or (by_date and (row.time or 0) > EPOCH_TIMES) else None


def frame_index(row: Row, first_frame: int, times: list[float], fps: float, start: float | None) -> int:
    """The row's frame in a recording, from 0. `start` dates the first frame."""
    if (time := time_of(row, by_date=start is not None)) is None:
        index: int | None = (row.frame or 0) - first_frame
    else:
        if time > EPOCH_TIMES and start is None:
            raise InputError(f"{row.place}: the row has a date but no frame number; date the video with --start")
        index = nearest(times, time - (start if start and time > EPOCH_TIMES else 0), 1 / fps)
    if index is None or not 0 <= index < len(times) + FRAMES_OVER:
        when = f"frame {row.frame}" if time is None else f"time {time}"
        raise InputError(
            f"{row.place}: {when} is outside the video, which has {len(times)} frames; "
            "the tracks seem to belong to another video"
        )
    return index


def start_seconds(date: str | None) -> float | None:
    """A video's `start`, as seconds since 1970."""
    try:
        return None if date is None else datetime.fromisoformat(date).timestamp()
    except ValueError as error:
        raise InputError(f"the start is {date!r}, not a date such as 2026-04-30T14:37:50Z") from error
