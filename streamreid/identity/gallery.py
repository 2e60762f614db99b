"""The rolling gallery: who is known, where they have been, and who must go."""

from collections import OrderedDict, deque
from collections.abc import Iterator
from math import exp, inf, nextafter

from streamreid.decisions import Decision, Event, TrackId
from streamreid.errors import InputError
from streamreid.identity.bags import Bags
from streamreid.identity.clock import SiteClock
from streamreid.identity.metric import Metric
from streamreid.identity.tracks import Identity, Stay
from streamreid.settings import Settings

_STAYS = 32  # kept for each person
_SPARE_SLOTS = 20_000  # people in view are never dropped, and named people are not counted
_NAMED = 10_000
_EVENTS = 100_000  # kept for a caller who never takes them
_LATELY = 500.0  # crops


class Gallery:
    def __init__(self, settings: Settings, clock: SiteClock, parts: tuple[int, ...]) -> None:
        self._settings, self.clock = settings, clock
        self.identities: dict[int, Identity] = {}
        self.by_slot: dict[int, Identity] = {}
        self._unnamed: OrderedDict[int, Identity] = OrderedDict()  # the longest unseen first
        self.next_number = 1
        self.next_stay = 1
        self._crops = 0.0
        self.changed: dict[int, None] = {}
        self.removed: deque[int] = deque(maxlen=settings.max_identities + _EVENTS)
        self.events: deque[Event] = deque(maxlen=_EVENTS)
        self.timestamp = 0.0
        """Of the latest frame, for events."""
        self._apart: dict[tuple[str, str], float] = {}
        for group in settings.apart:
            for pair in ((one, other) for one in group.cameras for other in group.cameras if one != other):
                self._apart[pair] = max(group.seconds, self._apart.get(pair, 0.0))
        self._longest_walk = max(self._apart.values(), default=0.0)
        self.reshape(parts)

    def reshape(self, parts: tuple[int, ...], at_least: int = 0) -> None:
        """Start on vectors of these lengths. Only for an empty gallery."""
        self._slots = max(self._settings.max_identities, at_least) + _NAMED + _SPARE_SLOTS
        self.metric = Metric(parts)
        try:
            self.bags = Bags(self.metric, self._slots)
        except MemoryError as error:
            wanted = self._settings.max_identities
            raise InputError(f"this machine has too little memory for max_identities = {wanted:,}") from error

    def new_stay(self, camera: str, start: float, first: float, track: tuple[str, TrackId] | None) -> Stay:
        self.next_stay += 1
        return Stay(self.next_stay - 1, camera, start, start, first, first, track)

    def has_room(self) -> bool:
        return len(self.identities) < self._slots

    def create(self, number: int | None = None) -> Identity:
        identity = Identity(number or self.next_number, self.bags.take_slot(), self.clock.age)
        self.next_number = max(self.next_number, identity.number + 1)
        self.identities[identity.number] = self.by_slot[identity.slot] = self._unnamed[identity.number] = identity
        self.changed[identity.number] = None
        self.metric.people += 1
        return identity

    def find(self, number: int) -> Identity:
        if number not in self.identities:
            raise InputError(f"there is no identity {number!r} in the gallery")
        return self.identities[number]

    def touch(self, identity: Identity) -> None:
        """Note that a person was seen now, or changed."""
        identity.seen = self.clock.age
        self.changed[identity.number] = None
        if identity.name is None:
            self._unnamed.move_to_end(identity.number)

    def presence(self, identity: Identity) -> float:
        """The person's share of the crops seen lately."""
        return self._faded(identity) / (1 + _LATELY * (1 - exp(-self._crops / _LATELY)))

    def _faded(self, identity: Identity) -> float:
        return identity.presence * exp((identity.presence_at - self._crops) / _LATELY)

    def add_presence(self, identity: Identity, crops: float) -> None:
        identity.presence = self._faded(identity) + crops
        identity.presence_at = self._crops = self._crops + crops

    def check_room_for_name(self) -> None:
        if len(self.identities) - len(self._unnamed) >= _NAMED:
            raise InputError(f"the gallery holds {_NAMED} named people, which is the limit")

    def set_name(self, identity: Identity, name: str | None) -> None:
        identity.name = name
        self._unnamed.pop(identity.number, None)
        if name is None:
            self._unnamed[identity.number] = identity
        self.touch(identity)

    def join(self, stay: Stay, identity: Identity) -> None:
        stay.identity = identity
        identity.stays.append(stay)
        self._trim_stays(identity)
        self.touch(identity)

    def close(self, stay: Stay) -> None:
        stay.live = stay.in_view = False
        if stay.identity:
            self._trim_stays(stay.identity)
            self.touch(stay.identity)

    def leave(self, stay: Stay) -> None:
        """Take a stay, and the appearances that it brought, from its identity."""
        if identity := stay.identity:
            identity.stays.remove(stay)
            if identity.founder is stay:
                identity.founder = None
            self.bags.withdraw(identity.slot, stay.number)
            self.changed[identity.number] = None
            stay.identity = None

    def _trim_stays(self, identity: Identity) -> None:
        identity.stays.sort(key=lambda stay: (stay.live, stay.end))
        for stay in [stay for stay in identity.stays[:-_STAYS] if not stay.live]:
            identity.stays.remove(stay)
            identity.horizon = max(identity.horizon, stay.end)

    def clashes(self, stay: Stay, identity: Identity) -> Iterator[Stay]:
        """The identity's stays that one person cannot have made together with this one."""
        for other in reversed(identity.stays):
            if not other.live and other.end < stay.start - self._longest_walk:
                return
            walk = 0.0 if other.camera == stay.camera else self._apart.get((other.camera, stay.camera))
            if (
                walk is not None
                and other is not stay
                and stay.start - walk <= other.end
                and other.start - walk <= stay.end
            ):
                yield other

    def brief_clashes(self, one: Identity, other: Identity, brief: float) -> int | None:
        """How often two identities were seen together briefly, as two boxes on one person are; None if longer."""
        if min(one.horizon, other.horizon) > -1 or any(
            stay.start <= b.horizon for a, b in ((one, other), (other, one)) for stay in a.stays
        ):
            return None  # too long ago to tell
        count = 0
        for stay in one.stays:
            for clash in self.clashes(stay, other):
                if min(stay.end, clash.end) - max(stay.start, clash.start) >= brief or not _yielding(stay, clash):
                    return None
                count += 1
        return count

    def _retract(self, stay: Stay, keeper: Stay) -> None:
        """Leave undecided the frames that a closed stay shares with another."""
        person = stay.identity
        if person and stay.track:
            run, track_id = stay.track
            since, until = max(stay.first, keeper.first), min(stay.last, keeper.last)
            self.events.append(
                Event(
                    "retracted",
                    self.timestamp,
                    None,
                    person.number,
                    None,
                    stay.camera,
                    run,
                    Decision(track_id),
                    since,
                    None,
                    until,
                )
            )
            if stay.start < keeper.start:
                stay.end, stay.last = nextafter(keeper.start, -inf), nextafter(keeper.first, -inf)
            elif stay.end > keeper.end:
                stay.start, stay.first = nextafter(keeper.end, inf), nextafter(keeper.last, inf)
            else:
                self.leave(stay)
            self._trim_stays(person)

    def merge(self, source: Identity, target: Identity) -> None:
        for stay in list(source.stays):
            for clash in list(self.clashes(stay, target)):
                if stay.identity and (pair := _yielding(stay, clash)):
                    self._retract(*pair)
        self.bags.pour(source.slot, target.slot)
        for stay in source.stays:
            stay.identity = target
        target.stays += source.stays
        target.presence, target.presence_at = self._faded(target) + self._faded(source), self._crops
        target.horizon = max(target.horizon, source.horizon)
        source.stays = []
        self._trim_stays(target)
        self.set_name(target, target.name or source.name)
        self._delete(source)
        self.metric.people -= 1
        self.events.append(Event("merged", self.timestamp, target.number, source.number, target.name))

    def drop(self, identity: Identity, forgotten: bool = False) -> None:
        self._delete(identity)
        self.events.append(Event("forgotten" if forgotten else "expired", self.timestamp, identity.number))

    def _delete(self, identity: Identity) -> None:
        for stay in identity.stays:
            stay.identity = None
        del self.identities[identity.number], self.by_slot[identity.slot]
        self._unnamed.pop(identity.number, None)
        self.changed.pop(identity.number, None)
        self.removed.append(identity.number)
        self.bags.release(identity.slot)
        identity.alive, identity.name, identity.stays, identity.founder = False, None, [], None

    def expire(self, most: int) -> None:
        """Drop unnamed people who are too old or too many: a few at a time, so that no frame waits long."""
        for _ in range(min(most, len(self._unnamed))):
            oldest = next(iter(self._unnamed.values()))
            if not self.overdue(oldest) and len(self._unnamed) <= self._settings.max_identities:
                return
            if any(stay.live for stay in oldest.stays):
                self.touch(oldest)
            else:
                self.drop(oldest)

    def overdue(self, identity: Identity, ahead: float = 0.0) -> bool:
        return identity.name is None and self.clock.age + ahead - identity.seen > self._settings.max_age


def _yielding(one: Stay, other: Stay) -> tuple[Stay, Stay] | None:
    """Of two stays that overlap in one camera: the one that can give way, then the other."""
    for stay, keeper in sorted(((one, other), (other, one)), key=lambda pair: pair[0].end - pair[0].start):
        surrounds = stay.start < keeper.start and stay.end > keeper.end
        if stay.camera == keeper.camera and stay.track and not stay.live and not surrounds:
            return stay, keeper
    return None
