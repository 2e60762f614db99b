"""The calls that read and manage the gallery, for `Client` and for the console alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from streamreid import crops
from streamreid.decisions import Enrolled, Match, Person, TrackId
from streamreid.errors import InputError
from streamreid.service import protocol


def _plain(number: Any) -> Any:
    """msgpack packs no numpy scalars, and trackers give little else."""
    return number.item() if isinstance(number, np.generic) else int(number) if isinstance(number, Enrolled) else number


class Manager(ABC):
    """Each call waits for the service, and raises `StreamReidError` if refused. A change that returns is on disk."""

    @abstractmethod
    def _ask(self, request: protocol.Message) -> Any:
        """The reply to `request`."""

    def stats(self) -> protocol.Stats:
        return self._ask(protocol.GetStats())

    def snapshot(self) -> protocol.Snapshot:
        """The tracks in view."""
        return self._ask(protocol.GetSnapshot())

    def people(self, newest: int | None = None) -> list[Person]:
        """Everyone in the gallery, or only the `newest` highest numbers, in ascending order."""
        found: list[Person] = []
        while newest is None or len(found) < newest:
            count = protocol.PAGE if newest is None else min(protocol.PAGE, newest - len(found))
            page = self._ask(protocol.GetPeople(found[-1].identity if found else None, count)).people
            found += page
            if len(page) < count:
                break
        return found[::-1]

    def person(self, identity: int) -> Person:
        return self._ask(protocol.GetPerson(_plain(identity))).people[0]

    def search(self, pictures: Iterable[np.ndarray] | np.ndarray, count: int = 10) -> list[Match]:
        """The people most like these pictures of one person, likeliest first."""
        pixels, sizes = self._fitted(pictures)
        return self._ask(protocol.Search(pixels, _plain(count), sizes)).matches

    def enroll(self, name: str, pictures: Iterable[np.ndarray] | np.ndarray) -> Enrolled:
        """Give BGR or grey crops of any size to the person of that name, and return their identity."""
        done = self._ask(protocol.Enroll(name, *self._fitted(pictures)))
        return Enrolled(done.identity, done.outcome)

    def enroll_track(self, camera: str, track_id: TrackId, name: str) -> Enrolled:
        """Name the person on a live track, and return their identity."""
        done = self._ask(protocol.EnrollTrack(name, camera, _plain(track_id)))
        return Enrolled(done.identity, done.outcome)

    def rename(self, identity: int, name: str | None) -> None:
        """Name a person, who then never expires. None takes the name away."""
        self._ask(protocol.Rename(_plain(identity), name))

    def merge(self, source: int, target: int) -> None:
        """Declare two identities one person, who keeps the number `target`."""
        self._ask(protocol.Merge(_plain(source), _plain(target)))

    def forget(self, identity: int) -> None:
        """Erase a person from memory and from disk."""
        self._ask(protocol.Forget(_plain(identity)))

    def _fitted(self, pictures: Iterable[np.ndarray] | np.ndarray) -> tuple[bytes, list[tuple[int, int]]]:
        """The pictures' pixels at the service's crop size, and the sizes that they had."""
        if isinstance(pictures, np.ndarray) and (pictures.ndim == 2 or (pictures.ndim == 3 and pictures.shape[2] <= 4)):
            pictures = [pictures]
        size = self._ask(protocol.Hello()).crop_size
        fitted: list[bytes] = []
        sizes = []
        for picture in pictures:
            if len(fitted) == protocol.PICTURES:
                raise InputError(f"at most {protocol.PICTURES} pictures are taken at once")
            image = crops.checked_portrait(picture, f"picture {len(fitted) + 1}")
            fitted.append(crops.fit(image, size).tobytes())
            sizes.append((image.shape[1], image.shape[0]))
        return b"".join(fitted), sizes
