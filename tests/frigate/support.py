import itertools

import numpy as np

from benchmarks.frigate_objects import FPS, LOST
from streamreid.synthetic.cards import HEIGHT, WIDTH, portrait

SIZES = {"door": (640, 240), "garden": (640, 240)}
ALICE, BOB = 101, 102
_TOP = 60


def picture(places):
    """`places` has each person's left edge. Returns the frame, and their boxes."""
    image, boxes = np.full((240, 640, 3), 110, np.uint8), {}
    for person, left in places.items():
        image[_TOP : _TOP + HEIGHT, left : left + WIDTH] = portrait(person)
        boxes[person] = left, _TOP, left + WIDTH, _TOP + HEIGHT
    return image, boxes


class Home:
    """People who walk past the stand-in's cameras. Each walk is a new track."""

    def __init__(self, rig):
        self.rig, self.objects, self._tracks = rig, rig.objects, itertools.count(1)

    @property
    def service(self):
        return self.rig.service

    def step(self, camera=None, places=None, tracks=None, score=0.8):
        image, boxes = picture(places or {})
        for name in SIZES:
            found = {tracks[person]: (box, score) for person, box in boxes.items()} if name == camera else {}
            self.objects.see(name, self.rig.now, image, found)
        self.rig.run_until(self.rig.now + 1 / FPS)

    def wait(self, seconds):
        for _ in range(round(seconds * FPS)):
            self.step()

    def walk(self, camera, *people, face=None, during=None, frames=12, start=20, wait=LOST + 9):
        """Returns the first person's event. `during` gets the number of each frame, their object and their track."""
        tracks = {person: next(self._tracks) for person in people}
        for frame in range(frames):
            places = {person: start + 150 * lane + 12 * min(frame, 12) for lane, person in enumerate(people)}
            self.step(camera, places, tracks, min(0.72 + 0.02 * frame, 0.99))
            one = self.objects.tracked[camera, tracks[people[0]]]
            if face and frame == 3:
                self.objects.recognise(camera, tracks[people[0]], face)
            if during:
                during(frame, one, tracks[people[0]])
        self.wait(wait)
        return one.id

    def label(self, event):
        return self.objects.stored[event]["sub_label"]

    def visits(self, event):
        return [visit for visit in self.service.visits() if event in visit.tracks]

    def identity(self, event):
        (identity,) = {visit.identity for visit in self.visits(event)}
        return identity

    def names(self):
        return sorted(person.name for person in self.service.people() if person.name)
