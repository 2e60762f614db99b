"""What the service's long runs and tests share: a synthetic crowd to send it."""

import cv2
import numpy as np

from streamreid.service.process import ServiceProcess

WIDTH, HEIGHT = 48, 128  # of one person, in pixels
_PITCH = WIDTH + 16


Service = ServiceProcess  # until the last importers have moved


def portrait(person: int) -> np.ndarray:
    """Patches of colour that depend on the number alone."""
    patches = np.random.default_rng(person).integers(20, 236, (6, 2, 3), np.uint8)
    return cv2.resize(patches, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)


def line_up(people: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """A frame with these people side by side, and their boxes."""
    frame = np.full((HEIGHT + 32, _PITCH * len(people) + 16, 3), 110, np.uint8)
    boxes = np.array([[16 + _PITCH * slot, 16, _PITCH * (slot + 1), 16 + HEIGHT] for slot in range(len(people))])
    for person, (left, top, right, bottom) in zip(people, boxes, strict=True):
        frame[top:bottom, left:right] = portrait(person)
    return frame, boxes.reshape(-1, 4).astype(float)


class Crowd:
    """One camera's view: `size` people, each of whom gives way to another, on a new track, after `stay` frames.

    Half of the newcomers are among `regulars` who come back; the rest are seen once.
    """

    def __init__(self, seed: int, size: int = 10, stay: int = 50, regulars: int = 200) -> None:
        self._random = np.random.default_rng(seed)
        self._stay, self._regulars = stay, regulars
        self._people = [self._stranger() for _ in range(size)]
        self._frame, self._boxes = line_up(self._people)
        self._ids = list(range(size))
        self._count = 0
        self.tracks = size

    def next(self) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """The frame (which the next call draws over), boxes and track ids."""
        self._count += 1
        for slot, (left, top, right, bottom) in enumerate(self._boxes.astype(int).tolist()):
            if (self._count + slot * self._stay // len(self._ids)) % self._stay == 0:
                person = int(self._random.integers(2 * self._regulars))
                if person >= self._regulars or person in self._people:
                    person = self._stranger()
                self._people[slot], self._ids[slot] = person, self.tracks
                self._frame[top:bottom, left:right] = portrait(person)
                self.tracks += 1
        return self._frame, self._boxes, list(self._ids)

    def _stranger(self) -> int:
        return int(self._random.integers(10**6, 10**12))


def report(figures: dict[str, float]) -> None:
    for name, value in figures.items():
        print(f"{name:48}{value:>12,}" if isinstance(value, int) else f"{name:48}{value:>12,.2f}")
