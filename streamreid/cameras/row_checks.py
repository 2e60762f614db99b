"""Refuses rows that cannot be one camera's tracks."""

from collections.abc import Sequence

from streamreid import limits
from streamreid.errors import InputError
from streamreid.tracks import Row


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
