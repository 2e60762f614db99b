"""What the log tells its callers. These types are also what goes over the wire.

Times are seconds since 1970, except in a report, where they are ISO 8601 in the report's time zone.
"""

from typing import Literal

from msgspec import Struct, field

from streamreid.decisions import TrackId


class Visit(Struct, frozen=True):
    """One person's unbroken time in one camera, or in one of its zones."""

    id: int
    identity: int
    name: str | None
    camera: str
    zone: str | None
    first: float
    last: float
    confidence: float
    """That the visit is this person's."""
    status: Literal["confirmed", "tentative"]
    """A tentative visit is doubtful."""
    tracks: tuple[TrackId, ...]


class Crossing(Struct, frozen=True):
    """One person's step over a line. Its `id` is from the same series as those of visits."""

    id: int
    identity: int
    name: str | None
    camera: str
    line: str
    direction: Literal["in", "out"]
    time: float
    confidence: float
    status: Literal["confirmed", "tentative"]


class Changes(Struct, frozen=True):
    """What to do to a copy of the log. Each visit or crossing replaces the one with its id."""

    visits: list[Visit]
    crossings: list[Crossing]
    removed: list[int]
    cursor: str
    """Ask with this next time."""
    reset: bool = False
    """Empty the copy first: there was no cursor, or it is too old, or from another log."""
    more: bool = False
    """Further changes are waiting."""


class Period(Struct, frozen=True):
    """One hour or one day of the whole site."""

    start: str
    visitors: int
    returning: int
    visits: int
    dwell: float
    peak: int


class Place(Struct, frozen=True):
    """A camera, or one of its zones."""

    camera: str
    zone: str | None
    visitors: int
    visits: int
    dwell: float
    """Seconds, summed over everyone."""
    median_dwell: float
    """Of a visit."""
    peak: int
    """The most people there at once."""
    occupancy: float
    """The mean number of people there, from the span's first visit anywhere to its last."""


class Flow(Struct, frozen=True):
    """How often people went from one camera to another, or from one zone, written `camera/zone`, to another."""

    source: str = field(name="from")
    target: str = field(name="to")
    count: int


class Line(Struct, frozen=True):
    camera: str
    line: str
    visitors: int
    """Who crossed it either way."""
    visitors_in: int
    visitors_out: int
    crossings_in: int
    crossings_out: int


class Report(Struct, frozen=True):
    start: str = field(name="from")
    end: str = field(name="to")
    time_zone: str
    visitors: int
    returning: int
    """Those of the visitors who came back after a time away from every camera."""
    visits: int
    """To cameras; those to zones are counted under `places`."""
    doubtful: int
    """Those of the visits that are tentative."""
    dwell: float
    """Seconds in view of any camera, summed over everyone."""
    peak: int
    """The most people in view at once."""
    days: list[Period]
    hours: list[Period]
    """From the first in which someone came to the last, like `days`."""
    places: list[Place]
    flows: list[Flow]
    """The largest first."""
    lines: list[Line]
    notes: list[str]
    """Sentences that every form of the report shows: who counts again, and who was left out."""
