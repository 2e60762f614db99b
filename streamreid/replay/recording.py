"""One recorded camera: its video's timeline, with the tracker's rows placed on it."""

from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from streamreid.crops import checked_label
from streamreid.errors import InputError
from streamreid.inputs.passwords import shown
from streamreid.inputs.records import read_records
from streamreid.inputs.rows import (
    RowReader,
    check_boxes_fit,
    check_frame_rows,
    check_one_sensor,
    frame_index,
)
from streamreid.inputs.video import Cursor, open_video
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
    """By the frame's index from 0, in the file's order."""
    notes: list[str]
    """What was assumed or left out, for the user."""


def load_recording(
    camera: str,
    video: str,
    tracks: Path,
    options: ReadOptions | None = None,
    *,
    fps: float | None = None,
    start: float | None = None,
) -> Recording:
    """Read the tracks and check them against the video. `start` dates its first frame, in seconds since 1970."""
    checked_label(camera, "a camera's name")
    options = options or ReadOptions()
    with closing(open_video(video, fps)) as source:
        if source.live:
            raise InputError(f"{shown(video)} is a live source; use `streamreid feed` for it")
        fps, times, first = source.fps, list(source.times()), Cursor(source).image(0)
    if first is None or not times:
        raise InputError(f"the video {shown(video)} has no frame that can be decoded")
    size = (first.shape[1], first.shape[0])

    reader = RowReader(options)
    rows = [row for record in read_records(tracks) for row in reader.read(record)]
    reader.check_has_tracks()
    rows = _of_one_sensor(rows, camera)
    frames: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        frames[frame_index(row, reader.first_frame, times, fps, start)].append(row)
    check_boxes_fit(rows, size)
    for together in frames.values():
        check_frame_rows(together)
    while len(times) <= max(frames, default=0):
        times.append(times[-1] + 1 / fps)

    notes = [] if rows else [f"{tracks} holds no rows"]
    if reader.not_people:
        notes.append(f"left out {reader.not_people:,} rows that are not people: {reader.other_classes}")
    if reader.first_frame_is_assumed and any(row.frame is not None for row in rows):
        notes.append(f"took frame numbers to count from {reader.first_frame}; if they do not, give --first-frame")
    return Recording(camera, video, fps, size, times, dict(frames), notes)


def _of_one_sensor(rows: list[Row], camera: str) -> list[Row]:
    """Where a file holds several cameras, the camera's name can choose among them."""
    rows = [row for row in rows if row.sensor == camera] or rows
    tracked = [row for row in rows if row.track_id is not None]
    for row in tracked:
        check_one_sensor(tracked[0], row)
    return [row for row in rows if row.sensor == tracked[0].sensor] if tracked else rows
