"""One recorded camera: its video's timeline, with the tracker's rows placed on it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from streamreid.cameras.alignment import Alignment
from streamreid.cameras.frame_reader import RecordedVideo
from streamreid.cameras.geometry import Geometry, Size, resized
from streamreid.cameras.passwords import shown
from streamreid.cameras.records import read_records
from streamreid.cameras.row_checks import check_boxes_fit, check_frame_rows, check_one_sensor
from streamreid.cameras.rows import RowReader
from streamreid.cameras.timeline import FramePosition, Timeline
from streamreid.cameras.video import Cursor, open_video
from streamreid.crops import checked_label
from streamreid.errors import InputError
from streamreid.tracks import ReadOptions, Row


@dataclass(frozen=True)
class Recording:
    camera: str
    video: str
    fps: float
    size: tuple[int, int]
    """Width and height."""
    times: list[float]
    """Each frame's seconds since the first."""
    rows: dict[int, list[Row]]
    """By the frame's index from 0, in the file's order, with boxes in the video's pixels."""
    notes: list[str]
    """What was assumed or left out, for the user."""
    numbers: Sequence[int] = range(1, 2**40)
    """What each frame is called in results."""
    unpictured: dict[FramePosition, list[Row]] = field(default_factory=dict)
    """The rows of frames that a folder of pictures lacks."""
    track_size: Size | None = None
    """Of the picture that the tracker saw, if the user stated it."""

    def pictures(self, anywhere: bool = False) -> RecordedVideo:
        """`anywhere` makes the path absolute, for a process that runs in another folder."""
        path = os.path.abspath(self.video) if anywhere else self.video
        return RecordedVideo(self.camera, path, self.size, len(self.times))


def load_recording(
    camera: str,
    video: str,
    tracks: Path,
    options: ReadOptions | None = None,
    *,
    fps: float | None = None,
    start: float | None = None,
    geometry: Geometry | None = None,
) -> Recording:
    """Read the tracks and check them against the video. `start` dates its first frame, in seconds since 1970."""
    options, geometry = options or ReadOptions(), geometry or Geometry()
    with _opened(camera, video, fps, start, counted=options.first_frame is not None) as (timeline, cursor, size):
        reader = RowReader(options)
        rows = [geometry.cornered(row) for record in read_records(tracks) for row in reader.read(record)]
        reader.check_has_tracks()
        rows = _of_one_sensor(rows, camera)
        places = _placed(rows, timeline, reader.first_frame)
        frames = {place.frame: together for place, together in places.items() if place.pictured}
        times = timeline.times + [
            timeline.times[-1] + over / timeline.fps
            for over in range(1, max(frames, default=0) + 2 - len(timeline.times))
        ]
        _check_alignment(Alignment(size, geometry), cursor, frames, times)
    check_boxes_fit(rows, geometry.size or size)
    if geometry.size:
        frames = {index: [resized(row, geometry.size, size) for row in frames[index]] for index in frames}
    unpictured = {place: together for place, together in places.items() if not place.pictured}

    notes = [] if rows else [f"{tracks} holds no rows"]
    if unpictured:
        count, number = sum(map(len, unpictured.values())), min(unpictured).number
        notes.append(
            f"{count:,} rows have no picture with their frame's number, first in frame {number}; "
            f"if the tracker counted the pictures one by one, give --first-frame {reader.first_frame}"
        )
    if reader.not_people:
        notes.append(f"left out {reader.not_people:,} rows that are not people: {reader.other_classes}")
    if reader.first_frame_is_assumed and any(row.frame is not None for row in rows):
        notes.append(f"took frame numbers to count from {reader.first_frame}; if they do not, give --first-frame")
    return Recording(
        camera, video, timeline.fps, size, times, frames, notes, timeline.numbers, unpictured, geometry.size
    )


def load_untracked(camera: str, video: str, fps: float | None = None) -> Recording:
    """A recording that has no rows yet."""
    with _opened(camera, video, fps, None, counted=False) as (timeline, _, size):
        return Recording(camera, video, timeline.fps, size, timeline.times, {}, [], timeline.numbers)


@contextmanager
def _opened(
    camera: str, video: str, fps: float | None, start: float | None, counted: bool
) -> Iterator[tuple[Timeline, Cursor, Size]]:
    checked_label(camera, "a camera's name")
    with closing(open_video(video, fps)) as source:
        if source.live:
            raise InputError(f"{shown(video)} is a live source; use `streamreid feed` for it")
        timeline, cursor = Timeline(source, start, counted), Cursor(source)
        if (first := cursor.lazy_image(0)) is None or not timeline.times:
            raise InputError(f"the video {shown(video)} has no frame that can be decoded")
        yield timeline, cursor, (first.shape[1], first.shape[0])


def _placed(rows: list[Row], timeline: Timeline, first_frame: int) -> dict[FramePosition, list[Row]]:
    timeline.check_numbering(rows, first_frame)
    places: dict[FramePosition, list[Row]] = defaultdict(list)
    for row in rows:
        places[timeline.place(row, first_frame)].append(row)
    for together in places.values():
        check_frame_rows(together)
    return places


def _check_alignment(alignment: Alignment, cursor: Cursor, frames: dict[int, list[Row]], times: list[float]) -> None:
    for index in sorted(frames):
        if alignment.wants(times[index]) and (image := cursor.lazy_image(index)) is not None:
            alignment.add(times[index], image, frames[index])


def _of_one_sensor(rows: list[Row], camera: str) -> list[Row]:
    """Where a file holds several cameras, the camera's name can choose among them."""
    rows = [row for row in rows if row.sensor == camera] or rows
    tracked = [row for row in rows if row.track_id is not None]
    for row in tracked:
        check_one_sensor(tracked[0], row)
    return [row for row in rows if row.sensor == tracked[0].sensor] if tracked else rows
