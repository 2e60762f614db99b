"""Refuses a tracker's rows once its first ones show that they are not this camera's."""

from streamreid.cameras.alignment import Alignment
from streamreid.cameras.geometry import Geometry, Size
from streamreid.cameras.row_checks import check_boxes_fit, check_one_sensor
from streamreid.feed.frame import Frame
from streamreid.tracks import Row

SAMPLE = 200  # rows that are enough to tell that tracks are not this video's


class RowChecks:
    def __init__(self, geometry: Geometry, live: bool) -> None:
        self._geometry, self._live = geometry, live
        self._first_tracked: Row | None = None
        self._sample: list[Row] | None = []
        self._size: Size | None = None
        self._alignment: Alignment | None = None

    def check_sensor(self, rows: list[Row]) -> None:
        for row in rows:
            if row.track_id is not None:
                self._first_tracked = self._first_tracked or row
                check_one_sensor(self._first_tracked, row)

    def check_boxes(self, frame: Frame, rows: list[Row]) -> None:
        if self._alignment is None or frame.size != self._size:
            self._size, self._alignment = frame.size, Alignment(frame.size, self._geometry, self._live)
        if self._alignment.wants(frame.timestamp):
            self._alignment.add(frame.timestamp, frame.image, rows)
        if self._sample is not None:
            self._sample += rows
            if len(self._sample) >= SAMPLE:
                self.check_sample()

    def check_sample(self) -> None:
        sample, self._sample = self._sample, None
        if sample and self._size:
            check_boxes_fit(sample, self._geometry.size or self._size)
