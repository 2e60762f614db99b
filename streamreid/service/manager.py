"""The calls that read and manage the gallery and the log of visits, for `Client` and for the console alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

import numpy as np

from streamreid import crops
from streamreid.decisions import Duplicate, Enrolled, Match, Person, TrackId
from streamreid.errors import InputError
from streamreid.service import protocol
from streamreid.visits import times
from streamreid.visits.answers import Changes, Report, Visit
from streamreid.visits.places import Lines, Zones
from streamreid.visits.settings import AWAY

Moment = datetime | float | None
"""A number is seconds since 1970."""


def _plain(number: Any) -> Any:
    """msgpack packs no numpy scalars, and trackers give little else."""
    return number.item() if isinstance(number, np.generic) else int(number) if isinstance(number, Enrolled) else number


def _seconds(moment: Moment) -> float | None:
    return moment.timestamp() if isinstance(moment, datetime) else _plain(moment)


def _names(names: Sequence[str | int]) -> list[str]:
    return [names] if isinstance(names, str) else [str(_plain(name)) for name in names]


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

    def current(self, identity: int) -> int:
        """The number that an identity has now: another's if it was merged, and else its own."""
        return self._ask(protocol.GetCurrent(_plain(identity))).identity

    def confidence(self, identity: int, camera: str, track_id: TrackId) -> float | None:
        """The present chance that a track was this person; None if the gallery no longer holds it as theirs."""
        return self._ask(protocol.GetConfidence(_plain(identity), camera, _plain(track_id))).confidence

    def search(
        self,
        pictures: Iterable[np.ndarray] | np.ndarray,
        count: int = 10,
        *,
        start: Moment = None,
        end: Moment = None,
        cameras: Sequence[str] = (),
    ) -> list[Match]:
        """The people most like these pictures of one person, likeliest first.

        With a span or cameras, only those who were there then are ranked, and their `sightings` are those visits.
        """
        pixels, sizes = self._fitted(pictures)
        request = protocol.Search(pixels, _plain(count), sizes, _seconds(start), _seconds(end), _names(cameras))
        return self._ask(request).matches

    def duplicates(self, newest: int = 200) -> list[Duplicate]:
        """Pairs of identities that may be one person, of whom one is among the `newest`; the likeliest first."""
        numbers, found = [person.identity for person in self.people(newest)], list[Duplicate]()
        for at in range(0, len(numbers), protocol.EXAMINED):
            found += self._ask(protocol.GetDuplicates(numbers[at : at + protocol.EXAMINED])).duplicates
        pairs: dict[frozenset[int], Duplicate] = {}
        for each in sorted(found, key=lambda each: -each.confidence):
            pairs.setdefault(frozenset((each.one.identity, each.other.identity)), each)
        return list(pairs.values())

    def visits(
        self,
        start: Moment = None,
        end: Moment = None,
        *,
        cameras: Sequence[str] = (),
        identity: int | None = None,
        newest: int | None = None,
    ) -> list[Visit]:
        """The visits that touch a span, or only the `newest` of them, oldest first."""
        found = self.iter_visits(start, end, cameras=cameras, identity=identity, backwards=newest is not None)
        return list(found) if newest is None else list(islice(found, newest))[::-1]

    def iter_visits(
        self,
        start: Moment = None,
        end: Moment = None,
        *,
        cameras: Sequence[str] = (),
        identity: int | None = None,
        backwards: bool = False,
    ) -> Iterator[Visit]:
        """The same, fetched a page at a time."""
        request = protocol.GetVisits(_seconds(start), _seconds(end), _names(cameras), _plain(identity), None, backwards)
        while True:
            page = self._ask(request).visits
            yield from page
            if len(page) < request.count:
                return
            request.after = page[-1].first, page[-1].id

    def changes(self, cursor: str | None = None) -> Changes:
        """What has changed in the log since the answer that gave this cursor; with none, the log from its start."""
        return self._ask(protocol.GetChanges(cursor)).changes

    def report(
        self,
        start: Moment = None,
        end: Moment = None,
        *,
        time_zone: str | None = None,
        without_named: bool = False,
        without: Sequence[str | int] = (),
        away: float = AWAY,
    ) -> Report:
        """The figures of a span, which is today unless given. Its days are those of `time_zone`, or the service's."""
        span = times.completed(_seconds(start), _seconds(end), time_zone)
        return self._ask(protocol.GetReport(*span, time_zone, without_named, _names(without), _plain(away))).report

    def places(self) -> protocol.PlacesAre:
        """Every camera's zones and lines, as fractions of its picture."""
        return self._ask(protocol.GetPlaces())

    def set_places(self, camera: str, zones: Zones, lines: Lines) -> None:
        """Replace a camera's zones and lines, other than those of the settings file."""
        self._ask(protocol.SetPlaces(camera, zones, lines))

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

    def keep_apart(self, one: int, other: int) -> None:
        """Declare two identities different people, whom the engine then never merges."""
        self._ask(protocol.KeepApart(_plain(one), _plain(other)))

    def detach(self, visit: int) -> int:
        """Declare that a visit was not its person, and return the new number that it then has."""
        return self._ask(protocol.Detach(_plain(visit))).identity

    def forget(self, identity: int) -> None:
        """Erase a person and their visits from memory and from disk."""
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
