"""Finds and follows the people of one camera that has no tracks of its own."""

from pathlib import Path

import numpy as np

from streamreid import registry
from streamreid.tracks import Row, Tracker


class Tracking:
    def __init__(self, fps: float, detector: Path | None, tracker: str | None = None) -> None:
        """`tracker` names a plugin. With no `detector`, the built-in one finds people by their motion."""
        self._create = registry.load("trackers", tracker or "bytetrack")
        self._arguments = fps, detector
        self._tracker: Tracker = self._create(*self._arguments)
        self._last: tuple[tuple[int, ...], float] | None = None
        self.run = 0
        """Rises whenever the tracker starts afresh, after which its ids mean other people."""

    def rows(self, image: np.ndarray, timestamp: float) -> list[Row]:
        # Old tracks mean nothing at a new size, and a tracker cannot go back in time with the clock.
        if self._last and (image.shape != self._last[0] or timestamp < self._last[1]):
            self._tracker = self._create(*self._arguments)
            self.run += 1
        self._last = image.shape, timestamp
        boxes, track_ids = self._tracker.update(image, timestamp)
        return [Row(track_id, tuple(box)) for track_id, box in zip(track_ids, boxes.tolist(), strict=True)]
