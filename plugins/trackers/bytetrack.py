"""The built-in tracker: ByteTrack from the `trackers` package, on a YOLO detector or on background subtraction."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from supervision import Detections
from trackers import ByteTrackTracker

from streamreid.tracks import Tracks
from streamreid_plugins.detectors.motion import MotionDetector
from streamreid_plugins.trackers import adapters

Detector = Callable[[np.ndarray, float], tuple[np.ndarray, np.ndarray]]
"""A BGR image and its time to its people's (n, 4) boxes and (n,) scores."""


class ByteTrack:
    """A `PacedTracker`."""

    def __init__(self, detect: Detector, fps: float) -> None:
        self._detect = detect
        # The library's 0.7 and 0.6 suit large detectors. The small ones that run on a CPU score people lower.
        # Lower still, scraps of people at the picture's edge start tracks: see benchmarks/builtin_tracker.py.
        self._tracker = ByteTrackTracker(frame_rate=fps, track_activation_threshold=0.6, high_conf_det_threshold=0.5)
        self.lost = self.unconfirmed = 0

    def update(self, image: np.ndarray, timestamp: float) -> Tracks:
        boxes, scores = self._detect(image, timestamp)
        tracks = adapters.supervision(self._tracker.update(Detections(boxes, confidence=scores), timestamp=timestamp))
        self.unconfirmed = sum(track.tracker_id == -1 for track in self._tracker.tracks)
        self.lost = len(self._tracker.tracks) - self.unconfirmed - len(tracks.track_ids)
        return tracks


def create(fps: float, detector: Path | None) -> ByteTrack:
    if detector is None:
        return ByteTrack(MotionDetector(fps), fps)
    from streamreid_plugins.detectors.yolo import YoloDetector  # motion needs no onnxruntime

    yolo = YoloDetector(detector)
    return ByteTrack(lambda image, _: yolo(image), fps)
