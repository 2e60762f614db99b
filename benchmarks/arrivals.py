"""Alerts against the truth of annotated scenes: how many arrivals, and how soon.

    python -m benchmarks.arrivals SCENES_FOLDER

A true pass is one person's annotated boxes in one camera, with no gap of over so many seconds. `leave_after` is set to
the same number. The delays are in the footage's time, from the first frame in which a track was confirmed.
"""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import scenes
from streamreid.alerts.alert import Alert
from streamreid.alerts.announcer import Announcer
from streamreid.alerts.settings import AlertSettings
from streamreid.alerts.writer import AlertWriter
from streamreid.visits.places import Places
from streamreid.visits.recorder import VisitRecorder
from streamreid.visits.stretches import GAP

_TICK = 0.05  # seconds, as in the service


def true_passes(scene: list[scenes.Camera], gap: float) -> int:
    passes = 0
    for camera in scene:
        for person in np.unique(camera.truth[:, 1]):
            frames = np.unique(camera.truth[camera.truth[:, 1] == person, 0])
            passes += 1 + int((np.diff(frames) / camera.fps > gap).sum())
    return passes


class Announcing(VisitRecorder):
    """A recorder with an announcer, whose service's clock is that of the footage."""

    def __init__(self, settings: AlertSettings | None = None, places: Places | None = None) -> None:
        super().__init__(places or Places(), 0.0)
        self.now = 0.0
        self.writer = AlertWriter("run", {})
        self.listener = Announcer(settings or AlertSettings(), self.writer, lambda: self.now, lambda: self.now)
        self.alerts: list[Alert] = []
        self.delays: list[float] = []
        """For each arrival whose track had been confirmed by then, the seconds since it first was."""
        self._confirmed = {}

    def record(self, plan, size, decisions) -> None:
        self.wait(plan.timestamp - self.now)
        for decision in decisions:
            if decision.status == "confirmed":
                self._confirmed.setdefault((plan.camera, decision.track_id, decision.identity), plan.timestamp)
        super().record(plan, size, decisions)

    def apply(self, events) -> None:
        super().apply(events)
        self.listener.look()
        self.collect()

    def wait(self, seconds: float) -> None:
        end = self.now + seconds
        while self.now + _TICK < end:
            self.now += _TICK
            self.listener.note_silence()
            self.listener.look()
            self.collect()
        self.now = max(self.now, end)

    def collect(self) -> None:
        for alert in self.writer.take():
            self.alerts.append(alert)
            if arrival := next((each for each in self.listener.present() if each.id == alert.id), None):
                since = self._confirmed.get((alert.camera, arrival.pieces[0].track[1], alert.identity))
                self.delays += [] if since is None else [self.now - since]


class _Both:
    def __init__(self, recorders: list[VisitRecorder]) -> None:
        self._recorders = recorders

    def record(self, *frame) -> None:
        for recorder in self._recorders:
            recorder.record(*frame)

    def apply(self, events) -> None:
        for recorder in self._recorders:
            recorder.apply(events)


@dataclass(frozen=True)
class Result:
    gap: float
    passes: int
    kinds: Counter
    delays: list[float]

    @property
    def error(self) -> float:
        return self.kinds["arrived"] / self.passes - 1


def measure(scene: list[scenes.Camera]) -> list[Result]:
    """With the gap that ends a visit in the log, and with the default."""
    recorders = {gap: Announcing(AlertSettings(gap)) for gap in (GAP, AlertSettings().leave_after)}
    scenes.run(scene, scenes.Witness(), _Both(list(recorders.values())))
    for recorder in recorders.values():
        recorder.wait(60)
    return [
        Result(gap, true_passes(scene, gap), Counter(alert.kind for alert in recorder.alerts), recorder.delays)
        for gap, recorder in recorders.items()
    ]


def main(folder: Path) -> None:
    print("scene      gap  passes  arrivals  error  withdrawn  corrected  confirmed  within 1 s  median s  longest s")
    for path in sorted(each for each in folder.iterdir() if each.is_dir()):
        for result in measure(scenes.load(path)):
            kinds, delays = result.kinds, np.array(result.delays)
            print(
                f"{path.name:10} {result.gap:3g} {result.passes:7} {kinds['arrived']:9} {result.error:+6.0%} "
                f"{kinds['withdrawn']:10} {kinds['corrected']:10} {len(delays):10} {(delays <= 1).sum():11} "
                f"{np.median(delays):9.2f} {delays.max():10.2f}"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
