"""What the engine tells its callers. These types are also what goes over the wire."""

from typing import Literal

from msgspec import Struct

TrackId = int | str
Status = Literal["undecided", "tentative", "confirmed"]


class Decision(Struct, frozen=True):
    """Who one box is, as far as is known at its frame."""

    track_id: TrackId
    identity: int | None = None
    status: Status = "undecided"
    confidence: float = 0.0
    """The probability that the decision is right."""
    name: str | None = None
    known: bool = False
    """True for someone seen before this track began, False for a new person."""
    stale: bool = False
    """True when the service did not answer in time, and this is the track's last known decision."""


class Evidence(Struct, frozen=True):
    """What stood behind a decision."""

    crops: int = 0
    runner_up: int | None = None
    runner_up_confidence: float = 0.0


class Event(Struct, frozen=True):
    """One change.

    decided    `decision` holds for the track from `since` on; `previous` is the identity that it had
    split      the track holds another person than `previous` from `since` on; `decision` says who, if known
    revised    from `since` to `until`, which is in the past, the track was `identity` and not `previous`
    retracted  from `since` to `until` the track was not `previous`, but a second box on someone or a mere glimpse
    ended      the track left the camera; `decision` is its last
    merged     `previous` is the same person as `identity`, whose number stays
    named      `identity` is now called `name`
    forgotten  `identity` was deleted on request
    expired    `identity` was dropped for its age, or to make room
    """

    kind: Literal["decided", "split", "revised", "retracted", "ended", "merged", "named", "forgotten", "expired"]
    timestamp: float
    """The time of the frame that brought the change, on its camera's clock."""
    identity: int | None = None
    previous: int | None = None
    name: str | None = None
    camera: str | None = None
    run: str = ""
    decision: Decision | None = None
    since: float | None = None
    evidence: Evidence | None = None
    until: float | None = None
    laps: tuple[int, int] = (0, 0)
    """For `since` and `until`: how often by then the camera's timestamp had failed to rise, in frames with boxes.

    A lap and a timestamp together name one frame, even where a clock stands still or goes back.
    """


class LiveTrack(Struct, frozen=True):
    """A track that has not ended."""

    camera: str
    run: str
    decision: Decision
    in_view: bool = True
    """False while it has had no box for a few seconds at most."""


class Sighting(Struct, frozen=True):
    """One stay in one camera, on that camera's clock."""

    camera: str
    first: float
    last: float


class Person(Struct, frozen=True):
    """One identity of the gallery. A named person is enrolled, and never expires."""

    identity: int
    name: str | None
    samples: int
    sightings: tuple[Sighting, ...]
    """The latest stays, oldest first."""


class Enrolled(int):
    """The identity that an enrolment went to. Its `outcome` says who that is.

    new     someone whom the gallery did not hold, as far as it could tell
    added   the person who already had that name
    joined  someone unnamed whom the gallery already held, and who now has the name
    """

    outcome: str

    def __new__(cls, identity: int, outcome: str = "new") -> Enrolled:
        self = super().__new__(cls, identity)
        self.outcome = outcome
        return self


class Match(Struct, frozen=True):
    """One result of a search by picture."""

    person: Person
    confidence: float


class Duplicate(Struct, frozen=True):
    """Two identities that may be one person."""

    one: Person
    other: Person
    confidence: float
