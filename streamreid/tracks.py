"""A tracker's output, and what a plugin implements to read or make it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from msgspec import Struct

from streamreid.decisions import TrackId

Box = tuple[float, float, float, float]
"""x1, y1, x2, y2 in pixels."""


class Record(Struct, frozen=True, gc=False):
    """One line of a track file, or one JSON object, however many lines that takes."""

    text: str
    file: Path
    line: int

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"


class Row(Struct, gc=False):
    """One box, as its file gives it. It has a frame number, a time, or both."""

    track_id: TrackId | None
    """None for a detection that the tracker gave no id."""
    box: Box
    frame: int | None = None
    time: float | None = None
    """Seconds since the video began, or since 1970."""
    confidence: float | None = None
    label: str | int | None = None
    """The class, as a name if the file gives one, or else as a number that counts from 0 as COCO's do."""
    sensor: str | None = None
    """The camera, in a file that can hold several."""
    extra: Mapping[str, Any] | None = None
    """Fields that mean nothing here, which `feed` passes on."""
    record: Record | None = None
    """Where it was read. The reader fills this in."""

    @property
    def place(self) -> str:
        return self.record.place if self.record else "the tracker's output"


class ReadOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """What a user says about a track file where the file itself leaves it open."""

    format: str | None = None
    first_frame: int | None = None
    frame_column: str | None = None
    person_class: str | None = None
    sensor: str | None = None


class Format(Protocol):
    """A class in the entry point group `streamreid.formats`. One instance reads one file."""

    first_frame: int
    """The number of the video's first frame. A class that cannot be sure also sets `guesses_first_frame = True`."""

    def __init__(self, options: ReadOptions) -> None: ...

    @staticmethod
    def recognises(record: Record) -> int:
        """How sure it is of a file that starts so: 0 for not at all. The surest format reads the file."""

    def rows(self, record: Record) -> Iterable[Row]:
        """The boxes in the next record. A ValueError refuses it, and the reader adds the file and line."""


class Tracks(NamedTuple):
    """One frame's tracks, in the order that `update` takes them."""

    boxes: np.ndarray
    track_ids: list[TrackId]


class Tracker(Protocol):
    """Finds and follows people in one camera. `streamreid.trackers` names a `create(fps, detector: Path | None)`."""

    def update(self, image: np.ndarray, timestamp: float) -> Tracks: ...


def tracks_of(rows: Iterable[Row]) -> Tracks:
    """The tracked rows of one frame, sorted by id so that the order of a file's rows changes no decision."""
    boxes = {row.track_id: row.box for row in rows if row.track_id is not None}
    track_ids = sorted(boxes, key=lambda track_id: (isinstance(track_id, str), track_id))
    return Tracks(np.array([boxes[track_id] for track_id in track_ids], np.float64).reshape(-1, 4), track_ids)


def mot_line(frame: int, number: TrackId | None, row: Row) -> str:
    """`row` as MOTChallenge text, with `number` in the id column. Frames count from 1."""
    left, top, right, bottom = row.box
    values = (left, top, right - left, bottom - top, 1 if row.confidence is None else row.confidence)
    return f"{frame},{-1 if number is None else number},{','.join(f'{value:.10g}' for value in values)},-1,-1,-1"
