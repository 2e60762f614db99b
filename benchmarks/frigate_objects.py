"""Half of a stand-in for Frigate: which objects it tracks, what it publishes about them, and what it stores.

It follows the behaviour of Frigate's source at 0.16.4, 0.17.2 and the 0.18 beta, in camera/state.py,
track/tracked_object.py, track/object_processing.py and events/maintainer.py. It has no clock: frames carry the time.
"""

import json
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

import numpy as np

FPS = 5
LOST = 5.0  # seconds for which an object that is no longer detected is still tracked
_THRESHOLD = 0.7  # the median score from which an object is no false positive
_STATIONARY = 10 * FPS  # frames without motion
_RECOGNISED = 0.9  # the score from which a face becomes a sub-label


@dataclass
class Best:
    """An object's best picture so far."""

    frame_time: float
    box: list[int]
    score: float
    image: np.ndarray


@dataclass
class Tracked:
    id: str
    camera: str
    label: str
    start_time: float
    frame_time: float
    box: list[int]
    best: Best
    scores: list[float]
    false_positive: bool = True
    motionless: int = 0
    end_time: float | None = None
    sub_label: tuple | None = None
    attributes: dict = field(default_factory=dict)
    path: list = field(default_factory=list)
    tried_faces: bool = False
    published: float = 0.0
    previous: dict = field(default_factory=dict)

    def described(self, has_snapshot: bool) -> dict:
        best = self.best
        return {
            "id": self.id,
            "camera": self.camera,
            "frame_time": self.frame_time,
            "snapshot": {"frame_time": best.frame_time, "box": best.box, "area": _area(best.box), "score": best.score},
            "label": self.label,
            "sub_label": self.sub_label,
            "false_positive": self.false_positive,
            "start_time": self.start_time,
            "end_time": self.end_time,
            "score": self.scores[-1],
            "box": self.box,
            "area": _area(self.box),
            "active": self.motionless <= _STATIONARY,
            "stationary": self.motionless > _STATIONARY,
            "motionless_count": self.motionless,
            "current_zones": [],
            "has_snapshot": has_snapshot and not self.false_positive,
            "attributes": self.attributes,
            "path_data": self.path,
        }


class Objects:
    """`publish` takes a topic below Frigate's prefix, and a payload. Hold `lock` to read `tracked` or `stored`."""

    def __init__(self, publish: Callable[[str, str], None]) -> None:
        self.publish = publish
        self.snapshots = True
        """`snapshots.enabled`. Without it, and with no recording, no event is stored."""
        self.tracked: dict[tuple[str, object], Tracked] = {}
        self.stored: dict[str, dict] = {}
        self.saved: dict[str, Best] = {}
        self.lock = threading.RLock()
        self._labels: list[tuple[str, str | None, float | None]] = []

    def see(self, camera: str, now: float, image: np.ndarray, found: dict, label: str = "person") -> None:
        """One detect frame. `found` has the box and score of each of a tracker's tracks."""
        with self.lock:
            self.apply_labels()
            for track, (box, score) in found.items():
                box = np.clip(np.round(box), 0, [image.shape[1] - 1, image.shape[0] - 1] * 2).astype(int).tolist()
                if one := self.tracked.get((camera, track)):
                    self._update(one, Best(now, box, score, image))
                else:
                    best = Best(now, box, score, image)
                    one = Tracked(f"{now}-{camera[-3:]}{track}", camera, label, now, now, box, best, [score])
                    one.previous, self.tracked[camera, track] = one.described(False), one
            for key, one in list(self.tracked.items()):
                if one.camera == camera and now - one.frame_time > LOST:
                    one.end_time = now
                    if not one.false_positive:
                        self._announce(one, "end")
                    del self.tracked[key]

    def recognise(self, camera: str, track: object, name: str | None, score: float = 0.95) -> None:
        """One attempt at a face. Frigate makes none on an object that was given a sub-label in another way."""
        with self.lock:
            one = self.tracked[camera, track]
            if one.sub_label and not one.tried_faces:
                return
            one.tried_faces = True
            update = {"type": "face", "name": name, "score": score, "id": one.id, "camera": camera}
            self.publish("tracked_object_update", json.dumps(update | {"timestamp": one.frame_time}))
            if score >= _RECOGNISED:
                self.label(one.id, name, score)

    def label(self, event: str, name: str | None, score: float | None) -> None:
        """This takes effect with the next frame, and publishes nothing by itself."""
        with self.lock:
            self._labels.append((event, name, score))

    def apply_labels(self) -> None:
        with self.lock:
            for event, name, score in self._labels:
                if one := self.live(event):
                    one.sub_label = name, score
                if row := self.stored.get(event):
                    row["sub_label"] = name
                    if name is None or score is not None:  # a new name with no score keeps the old score
                        row["data"]["sub_label_score"] = score
            self._labels.clear()

    def live(self, event: str) -> Tracked | None:
        return next((one for one in self.tracked.values() if one.id == event), None)

    def restart(self) -> None:
        """Objects are dropped with no `end`, and their stored events are closed at the next start."""
        with self.lock:
            self.tracked.clear()
            for row in self.stored.values():
                row["end_time"] = row["end_time"] or row["start_time"] + 30

    def _update(self, one: Tracked, seen: Best) -> None:
        height, width = seen.image.shape[:2]
        one.scores = [*one.scores[-9:], seen.score]
        one.false_positive &= median(one.scores) < _THRESHOLD
        moved = max(abs(new - old) for new, old in zip(seen.box, one.box, strict=True)) > 1
        one.frame_time, one.box, one.motionless = seen.frame_time, seen.box, 0 if moved else one.motionless + 1
        if one.false_positive:
            return
        if _is_better(seen, one.best, width, height):
            one.best = seen
        feet = (seen.box[0] + seen.box[2]) / 2 / width, seen.box[3] / height
        stride = 0.05 * math.hypot(width, height) / max(width, height)
        walked = len(one.path) < 2 or math.dist(one.path[-1][0], feet) >= stride
        if walked:
            one.path = [*one.path, (feet, seen.frame_time)]
        # A better picture is served at once, but by itself it is announced only every five seconds.
        if (
            walked
            or (one.best.frame_time > one.published and seen.frame_time - one.published > 5)
            or one.previous["stationary"] != (one.motionless > _STATIONARY)
            or seen.frame_time - one.previous["frame_time"] > 60
        ):
            self._announce(one, "new" if one.previous["false_positive"] else "update")

    def _announce(self, one: Tracked, kind: str) -> None:
        after = one.described(self.snapshots)
        if self.snapshots:
            name, score = one.sub_label or (None, None)
            row = {key: after[key] for key in ("id", "camera", "label", "start_time", "end_time")}
            self.stored[one.id] = row | {"sub_label": name, "data": {"sub_label_score": score} if name else {}}
            if kind == "end":
                self.saved[one.id] = one.best
        self.publish("events", json.dumps({"before": one.previous, "after": after, "type": kind}))
        one.previous, one.published = after, one.frame_time


def _area(box: list[int]) -> int:
    return (box[2] - box[0] + 1) * (box[3] - box[1] + 1)


def _is_better(new: Best, old: Best, width: int, height: int) -> bool:
    def at_edge(box: list[int]) -> bool:
        return 0 in box[:2] or box[2] == width - 1 or box[3] == height - 1

    if at_edge(new.box) and not at_edge(old.box):
        return False
    return new.score > old.score + 0.05 or _area(new.box) > 1.1 * _area(old.box)
