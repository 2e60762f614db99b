"""The changes that are made to the log, in the order in which they happened."""

from typing import Literal, NamedTuple

from streamreid.visits.stretches import Stretch, Track

NOBODY = 0
"""In place of the identity of a track that is undecided. Its stretches wait an hour for one."""
Kind = Literal["camera", "zone", "in", "out"]


class Seen(NamedTuple):
    identity: int
    camera: str
    kind: Kind
    place: str | None
    """The zone, or the line that was crossed in or out."""
    stretch: Stretch


class Revised(NamedTuple):
    """From `since` to `until`, on the camera's clock with this offset, a track was not `previous` but `identity`."""

    camera: str
    track: Track | None
    """None stands for any track."""
    since: float
    until: float
    offset: float
    previous: int
    identity: int
    confidence: float
    confirmed: bool


class Merged(NamedTuple):
    source: int
    target: int


class Named(NamedTuple):
    identity: int
    name: str | None


class Forgotten(NamedTuple):
    identity: int


class Present(NamedTuple):
    """Those who have been announced as arrived and not as left, packed for the next run."""

    arrivals: bytes


Step = Seen | Revised | Merged | Named | Forgotten | Present
