"""Finds and follows the people of one camera that has no tracks of its own, detecting no more often than that needs."""

import math
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from streamreid import registry
from streamreid.cameras.change import glance, has_moved
from streamreid.inputs.lazy_image import Image, Undecodable
from streamreid.tracks import Row, Tracker

# Seconds. Each is a little short of a round number, so that it does not fall on a frame's time.
LOOK = 0.09  # between looks for motion, and so between detections while something moves
_WATCH = 0.19  # between looks at a still and empty view
_STANDING = 0.49  # between detections of people who stand still; ByteTrack forgets them after a second
_EMPTY = 2.95  # between detections in a still and empty view, for someone too faint to show as motion


@runtime_checkable
class PacedTracker(Tracker, Protocol):
    """A tracker that goes by the timestamps, and says whom it waits for. It is given only the pictures it needs."""

    lost: int
    """People whom it still follows, but did not find in the last picture."""
    unconfirmed: int
    """People whom it has found, but must find again before they get a track."""


class Tracking:
    def __init__(self, fps: float, detector: Path | None, tracker: str | None = None) -> None:
        """`tracker` names a plugin. With no `detector`, the built-in one finds people by their motion."""
        self._create = registry.load("trackers", tracker or "bytetrack")
        self._arguments = fps, detector
        self._last: tuple[tuple[int, ...], float] | None = None
        self.run = 0
        """Rises whenever the tracker starts afresh, after which its ids mean other people."""
        self.detections = 0
        """How many pictures the tracker has been given."""
        self._start()

    def _start(self) -> None:
        self._tracker: Tracker = self._create(*self._arguments)
        self._paced = self._tracker if isinstance(self._tracker, PacedTracker) else None
        self._reference: np.ndarray | None = None
        self._detected = self._looked = -math.inf
        self._rows: list[Row] = []
        self._before: tuple[float, list[Row]] = -math.inf, []

    def rows(self, image: Image, timestamp: float) -> list[Row] | None:
        """None for a picture that was not looked at, or is damaged."""
        # Old tracks mean nothing at a new size, and a tracker cannot go back in time with the clock.
        if self._last and (image.shape != self._last[0] or timestamp < self._last[1]):
            self._start()
            self.run += 1
        self._last = image.shape, timestamp
        try:
            if not self._paced:
                return self._detect(image, timestamp)
            if timestamp - self._looked < self._interval(self._paced):
                return None
            seen, before = glance(image), (self._looked, self._rows)
            if self._paced.lost or self._paced.unconfirmed or self._needs_detection(seen, timestamp):
                self._detect(image, timestamp)
                self._reference = seen
        except Undecodable:
            return None
        self._before, self._looked = before, timestamp
        return self._rows

    def foreseen(self, timestamp: float) -> list[Row]:
        """The rows of a picture that was not looked at, if everyone has kept their speed."""
        time, rows = self._before
        share = min(1.0, (timestamp - self._looked) / (self._looked - time)) if time < self._looked else 0.0
        return between(self._rows, rows, -share)

    def _interval(self, tracker: PacedTracker) -> float:
        if tracker.unconfirmed:  # whose speed is not known yet: a runner must be found before leaving the first box
            return 0.0
        return LOOK if self._rows or self._looked == self._detected else _WATCH

    def _needs_detection(self, seen: np.ndarray, timestamp: float) -> bool:
        """Motion is measured from the last detection, so that the slowest adds up."""
        overdue = timestamp - self._detected >= (_STANDING if self._rows else _EMPTY)
        return overdue or self._reference is None or has_moved(self._reference, seen)

    def _detect(self, image: Image, timestamp: float) -> list[Row]:
        boxes, track_ids = self._tracker.update(np.asarray(image), timestamp)
        self._rows = [Row(track_id, tuple(box)) for track_id, box in zip(track_ids, boxes.tolist(), strict=True)]
        self._detected = timestamp
        self.detections += 1
        return self._rows


def between(rows: list[Row], others: list[Row], share: float) -> list[Row]:
    """`rows`, each moved by `share` of the way to its track's row among `others`, if it has one."""
    boxes = {row.track_id: row.box for row in others}
    moved = []
    for row in rows:
        pairs = zip(row.box, boxes.get(row.track_id, row.box), strict=True)
        left, top, right, bottom = (own + share * (other - own) for own, other in pairs)
        moved.append(Row(row.track_id, (left, top, right, bottom)) if left < right and top < bottom else row)
    return moved
