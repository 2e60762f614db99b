"""Plays generated people past an engine."""

import numpy as np

from streamreid import Engine, Settings
from streamreid.identity.history import History
from streamreid.synthetic.figures import draw_person, person_picture

_BACKDROP = np.random.default_rng(0).integers(110, 130, (200, 640, 3), np.uint8)
CAST = {1: 0, 2: 1, 3: 2, 4: 3}


def pictures(engine, person):
    crops = np.array([person_picture(person, engine.describer.size, phase / 6) for phase in range(6)])
    return engine.describer.describe(crops, engine.people.tone)


def picture(placed, time=0.0):
    """A frame and its boxes, for pairs of a person and their left edge."""
    frame = _BACKDROP.copy()
    boxes = [(left, 30.0, left + 60.0, 170.0) for _, left in placed]
    for (person, _), box in zip(placed, boxes, strict=True):
        draw_person(frame, box, person, time * 1.3)
    return frame, boxes


class Stage:
    def __init__(self, engine=None, **settings):
        self.engine = engine or Engine(Settings(**settings))
        self.history, self.events, self.time = History(), [], 1000.0

    def frame(self, tracks, camera="door", alter=lambda frame: frame, **options):
        """One frame a tenth of a second after the last. `tracks` maps a track id to a person and their left edge."""
        self.time += 0.1
        frame, boxes = picture(list(tracks.values()), self.time)
        options.setdefault("timestamp", self.time)
        decisions = self.engine.update(camera, alter(frame), boxes, list(tracks), **options)
        events = self.engine.take_events()
        self.history.record(camera, options["timestamp"], decisions)
        self.history.apply(events)
        self.events += events
        return {decision.track_id: decision for decision in decisions}

    def walk(self, people, frames=30, **options):
        """`people` maps a track id to a person. Returns the last frame's decisions."""
        for step in range(frames):
            tracks = {track: (person, 10 + 100 * n + step % 40) for n, (track, person) in enumerate(people.items())}
            decisions = self.frame(tracks, **options)
        return decisions

    def wait(self, seconds, camera="door"):
        for _ in range(int(seconds)):
            self.time += 0.9
            self.frame({}, camera)

    def kinds(self):
        return [event.kind for event in self.events]


def numbers(decisions):
    return [decision.identity for decision in decisions.values()]
