"""The built-in tracker: ByteTrack from the `trackers` package, on a YOLO detector or on background subtraction."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from supervision import Detections
from trackers import ByteTrackTracker

from streamreid.tracks import Tracks
from streamreid_plugins.trackers import adapters
from streamreid_plugins.trackers.motion import MotionDetector
from streamreid_plugins.trackers.yolo import YoloDetector

Detector = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""A BGR image to its people's (n, 4) boxes and (n,) scores."""


class ByteTrack:
    def __init__(self, detect: Detector, fps: float) -> None:
        self._detect = detect
        # The library's 0.7 and 0.6 suit large detectors. The small ones that run on a CPU score people lower.
        # Lower still, scraps of people at the picture's edge start tracks: see benchmarks/builtin_tracker.py.
        self._tracker = ByteTrackTracker(frame_rate=fps, track_activation_threshold=0.6, high_conf_det_threshold=0.5)

    def update(self, image: np.ndarray, timestamp: float) -> Tracks:
        boxes, scores = self._detect(image)
        return adapters.supervision(self._tracker.update(Detections(boxes, confidence=scores), timestamp=timestamp))


def create(fps: float, detector: Path | None) -> ByteTrack:
    return ByteTrack(YoloDetector(detector) if detector else MotionDetector(fps), fps)
