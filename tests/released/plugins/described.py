"""The kinds of plugin that the manual of version 0.1.0 described without a whole example."""

import numpy as np

from streamreid import InputError
from streamreid.inputs.video import Video
from streamreid.tracks import Tracks


class Noise(Video):
    live = False

    def __init__(self, location, fps=None):
        self.fps, self._left = fps or 100.0, 20

    @staticmethod
    def recognises(location):
        return 10 if location == "noise" else 0

    def times(self):
        return [index / self.fps for index in range(20)]

    def grab(self):
        self._left -= 1
        return self._left >= 0

    def retrieve(self):
        return np.random.default_rng(0).integers(0, 256, (120, 150, 3), np.uint8)

    def close(self):
        pass


def keyed(boxes):
    return Tracks(np.array(list(boxes.values()), float), list(boxes))


def refuse(cause: str) -> None:
    raise InputError(cause)
