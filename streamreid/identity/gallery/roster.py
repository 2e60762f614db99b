"""The identities: their numbers and names, who has changed, and who is due to expire."""

import heapq
from collections import deque
from itertools import islice

from streamreid.errors import InputError
from streamreid.identity.gallery.stays import Identity
from streamreid.identity.tracking.clock import SiteClock
from streamreid.names import plain
from streamreid.settings import Settings

NAMED = 10_000
_UNTAKEN = 100_000  # removals kept for a caller who never takes them


class Roster(dict[int, Identity]):
    def __init__(self, settings: Settings, clock: SiteClock) -> None:
        self._settings, self._clock = settings, clock
        self.next_number = 1
        self.expired = 0
        self.named: dict[int, Identity] = {}
        self._plain_names: dict[int, list[str]] = {}  # kept, as a search would otherwise normalise every name
        self.changed: dict[int, None] = {}
        self.removed: deque[int] = deque(maxlen=settings.max_identities + _UNTAKEN)
        self._by_age: list[tuple[float, int]] = []  # a heap, in which a person's `seen` may be out of date

    @property
    def ever(self) -> int:
        """All who were ever in the gallery, but for those merged or forgotten."""
        return len(self) + self.expired

    def add(self, seen: float, number: int | None = None) -> Identity:
        identity = Identity(number or self.next_number, seen)
        self.next_number = max(self.next_number, identity.number + 1)
        self[identity.number], self.changed[identity.number] = identity, None
        self._queue(identity)
        return identity

    def remove(self, identity: Identity) -> None:
        for other in identity.apart:
            other.apart.discard(identity)
            self.touch(other)
        del self[identity.number]
        self.named.pop(identity.number, None)
        self._plain_names.pop(identity.number, None)
        self.changed.pop(identity.number, None)
        self.removed.append(identity.number)
        identity.name, identity.past, identity.apart = None, [], set()

    def keep_apart(self, one: Identity, other: Identity) -> None:
        for person, from_whom in ((one, other), (other, one)):
            person.apart.add(from_whom)
            self.touch(person)

    def take_number(self) -> int:
        """For someone who is not in the gallery."""
        self.next_number += 1
        return self.next_number - 1

    def find(self, number: int) -> Identity:
        if number not in self:
            raise InputError(f"there is no person {number!r} in the gallery")
        return self[number]

    def touch(self, identity: Identity, seen: float = 0.0) -> None:
        """Note that a person has changed, and was `seen` then at the earliest."""
        identity.seen = max(identity.seen, seen)
        self.changed[identity.number] = None

    def take_changes(self, limit: int | None) -> tuple[list[int], list[int]]:
        changed, removed = list(islice(self.changed, limit)), list(self.removed)
        for number in changed:
            del self.changed[number]
        self.removed.clear()
        return changed, removed

    def called(self, name: str) -> Identity | None:
        """The first person to have been given a name, whatever its letter case and spacing."""
        wanted = plain(name)
        return next((self[number] for number, words in self._plain_names.items() if words == wanted), None)

    def check_room_for_name(self) -> None:
        if len(self.named) >= NAMED:
            raise InputError(f"the gallery holds {NAMED} named people, which is the limit")

    def set_name(self, identity: Identity, name: str | None) -> None:
        identity.name = name
        self.changed[identity.number] = None
        if name is not None:
            self.named[identity.number], self._plain_names[identity.number] = identity, plain(name)
        elif self.named.pop(identity.number, None):
            del self._plain_names[identity.number]
            identity.seen = self._clock.age
            self._queue(identity)

    def _queue(self, identity: Identity) -> None:
        heapq.heappush(self._by_age, (identity.seen, identity.number))
        if len(self._by_age) > 2 * len(self) + 100:
            self._by_age = sorted((person.seen, person.number) for person in self.values())

    def horizon(self, ahead: float) -> float:
        """Those last seen before this will have expired `ahead` seconds from now, unless they are `lasting`."""
        return self._clock.age + ahead - self._settings.max_age

    @property
    def may_expire(self) -> bool:
        """False if `next_to_go` would surely find nobody."""
        queue, settings = self._by_age, self._settings
        return bool(queue) and (self._clock.age - queue[0][0] > settings.max_age or len(self) > settings.max_identities)

    def next_to_go(self) -> Identity | None:
        """The unnamed person seen longest ago, if they are too old or there are too many."""
        queue, age = self._by_age, self._clock.age
        crowded = len(self) - len(self.named) > self._settings.max_identities
        while queue and (queue[0][0] < age if crowded else age - queue[0][0] > self._settings.max_age):
            seen, number = heapq.heappop(queue)
            if (person := self.get(number)) is None or person.name is not None:
                continue
            if any(stay.live for stay in person.stays):
                person.seen = age
            if person.seen == seen:
                self.expired += 1
                return person
            heapq.heappush(queue, (person.seen, number))
        return None
