import time

import numpy as np

from streamreid import Client
from streamreid.synthetic.cards import line_up
from tests.service.support import PATIENT

NEVER_LEAVE = "[alerts]\nleave_after = 100\n"
"""So that on a loaded machine nobody leaves before a test has sent them away."""


class Door:
    """A camera whose clock is the test's. People are numbers, each on a track of that id."""

    def __init__(self, server, name="door", start=None):
        self.server, self.name, self.now = server, name, start or time.time()

    def show(self, people, seconds=3.0, step=0.1, name=None):
        """With `name`, the first of them is enrolled in the meantime."""
        frame, boxes = line_up(people)
        with Client(self.server.address, timeout=PATIENT) as client:
            for count, _ in enumerate(np.arange(0, seconds, step)):
                self.now += step
                decisions = client.update(self.name, frame, boxes, people, self.now, run="tracker")
                if name and count == 2:
                    client.enroll_track(self.name, people[0], name)
        return decisions

    def empty(self):
        self.show([], 120, 10)
