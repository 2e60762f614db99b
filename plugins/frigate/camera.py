"""Turns one camera's few, irregular messages into steady frames for the engine. It has no clock and does no I/O.

The rules:
- A person is in every frame, at their last known box, from Frigate's first message to its last. That keeps their
  track alive, and keeps people who are in view together apart.
- A frame holds at most one picture, and only the box that belongs to it is cropped. Each picture is used once.
- Frigate reports an end five seconds after it last saw someone, and may meanwhile find them again under a new id. So
  whoever fell silent just before a newcomer appeared on their spot is left out, for as long as their track can bear it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamreid.decisions import Decision
from streamreid.errors import InputError
from streamreid.identity.tracking.following import TIMEOUT
from streamreid_plugins.frigate.messages import Box, Change, Tracked
from streamreid_plugins.frigate.snapshots import Wanted

_BEAT, _EMPTY_BEAT = 0.25, 1.0  # seconds between frames, with and without people
_SILENCE = 75.0  # seconds after which an end was missed: Frigate reports every object at least once a minute
_GIVE_WAY = TIMEOUT - 0.6  # seconds for which someone is left out for a newcomer
_SAME_SPOT, _FOUND_AGAIN = 0.5, 2.5  # box heights and seconds within which a newcomer may be someone who was lost
_HOLD = 1.0  # seconds for which a box waits for its picture, which is of an earlier place, so that nobody steps back
_LINGER = 3.0  # seconds for which someone who has gone waits for their last picture
_RETRY = 2.0  # seconds after which a picture that failed is asked for again
_MOST_PEOPLE = 200


@dataclass(slots=True, eq=False)
class TrackedPerson:
    tracked: Tracked
    """Frigate's latest word."""
    began: float
    first_box: Box
    box: Box
    """As last sent."""
    heard: float
    ended: bool = False
    replaced: bool = False
    """They ended while a newcomer had their spot. One more frame of them would keep the two apart."""
    in_doubt: bool = False
    """Messages may have been lost since the last one."""
    asked: Wanted | None = None
    asked_at: float = -math.inf
    fetching: bool = False
    picture: tuple[np.ndarray, Box] | None = None
    used: float | None = None
    """The frame time of the last picture that came."""
    decision: Decision | None = None

    def wanted(self) -> Wanted | None:
        tracked = self.tracked
        if (
            not tracked.snapshot
            or tracked.snapshot.frame_time == self.used
            or (self.ended and not tracked.has_snapshot)
        ):
            return None
        wanted = Wanted(tracked.id, tracked.snapshot, self.ended)
        return None if wanted == self.asked else wanted

    def received(self, wanted: Wanted, image: np.ndarray | None) -> None:
        self.fetching = False
        if image is not None:
            self.picture, self.used = (image, wanted.snapshot.box), wanted.snapshot.frame_time

    def failed(self, now: float) -> None:
        self.fetching, self.asked, self.asked_at = False, None, now + _RETRY

    def decided(self, decision: Decision) -> None:
        if self.decision and self.decision.identity is not None and decision.identity is None:
            self.used = self.asked = None  # the engine has begun their track anew, and knows no picture of it
        self.decision = decision


class Frame(NamedTuple):
    image: np.ndarray
    people: list[TrackedPerson]
    pictured: list[int]


class FrigateCamera:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self.people: dict[str, TrackedPerson] = {}
        self._sent = -math.inf

    def note(self, change: Change, now: float) -> TrackedPerson:
        tracked = change.after
        if not (person := self.people.get(tracked.id)):
            if len(self.people) >= _MOST_PEOPLE:
                raise InputError(f"camera {tracked.camera!r} has {_MOST_PEOPLE} people in view, which is the limit")
            person = self.people[tracked.id] = TrackedPerson(tracked, now, tracked.box, tracked.box, now)
        person.replaced = change.type == "end" and self._gives_way(person, now)
        person.tracked, person.heard, person.in_doubt = tracked, now, False
        person.ended |= change.type == "end"
        return person

    def interrupt(self) -> None:
        """Nobody counts as in view until Frigate speaks of them again."""
        for person in self.people.values():
            person.in_doubt = True

    def requests(self, now: float) -> list[tuple[TrackedPerson, Wanted]]:
        """The pictures to fetch. Each must be answered with `received` or `failed`."""
        found = []
        for person in self.people.values():
            idle = (
                not (person.fetching or person.picture or person.in_doubt or person.replaced) and now >= person.asked_at
            )
            if idle and (wanted := person.wanted()):
                person.asked, person.asked_at, person.fetching = wanted, now, True
                found.append((person, wanted))
        return found

    def frame(self, now: float) -> Frame | None:
        """The next frame, if one is due."""
        waiting = min(
            (each for each in self.people.values() if each.picture and not each.replaced),
            key=lambda p: p.asked_at,
            default=None,
        )
        if not waiting and 0 <= now - self._sent < (_BEAT if self.people else _EMPTY_BEAT):
            return None
        self._sent = now
        people = [each for each in self.people.values() if each is waiting or self._is_in_view(each, now)]
        for person in people:
            if not (person.fetching or person.picture) or now - person.asked_at > _HOLD:
                person.box = person.tracked.box
        if not waiting or not waiting.picture:
            return Frame(np.broadcast_to(np.uint8(0), self.size[::-1]), people, [])
        (image, waiting.box), waiting.picture = waiting.picture, None
        return Frame(image, people, [people.index(waiting)])

    def take_gone(self, now: float) -> list[TrackedPerson]:
        gone = [each for each in self.people.values() if self._is_gone(each, now)]
        for person in gone:
            del self.people[person.tracked.id]
        return gone

    def _is_gone(self, person: TrackedPerson, now: float) -> bool:
        if not person.ended:
            return now - person.heard > _SILENCE
        busy = person.fetching or person.picture or person.wanted() or person.box != person.tracked.box
        return person.replaced or not busy or now - person.heard > _LINGER

    def _is_in_view(self, person: TrackedPerson, now: float) -> bool:
        if person.in_doubt or person.replaced:
            return False
        if person.ended:
            return person.box != person.tracked.box and not (person.fetching or person.picture)
        return not self._gives_way(person, now)

    def _gives_way(self, person: TrackedPerson, now: float) -> bool:
        later = (other for other in self.people.values() if 0 < other.began - person.heard < _FOUND_AGAIN)
        heir = next((other for other in later if _is_on_spot(other.first_box, person.box)), None)
        return heir is not None and now - heir.began < _GIVE_WAY and not person.tracked.stationary


def _is_on_spot(box: Box, spot: Box) -> bool:
    across, down = (box[0] + box[2] - spot[0] - spot[2]) / 2, (box[1] + box[3] - spot[1] - spot[3]) / 2
    return math.hypot(across, down) < _SAME_SPOT * (spot[3] - spot[1])
