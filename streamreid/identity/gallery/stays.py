"""Stays and identities. A stay is a stretch of one track that shows one person; an identity is a group of stays."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from streamreid.decisions import TrackId

NOWHERE, EVERYWHERE = 0, -1
"""In place of a camera's index: for enrolled pictures, and for old stays of several cameras that were folded."""
ENTRY, EXIT = range(2)
STAY = np.dtype(
    [
        ("camera", "i8"),
        ("track", "i8"),  # equal for stays under one track id; 0 for none
        ("unpublished", "f8"),  # the part of its weight that was not published under its present number
    ]
)


class Mark(NamedTuple):
    """One frame of a camera. Marks sort in the order of their frames."""

    lap: int
    timestamp: float


@dataclass(frozen=True, slots=True)
class Span:
    """The frames of a stay, as callers know them."""

    camera: str
    track: tuple[str, TrackId] | None
    """The tracker's run and id; not kept across a restart."""
    first: Mark
    last: Mark
    start: float
    """On the site's timeline, like `end`."""
    end: float


class Sample(NamedTuple):
    """One crop of a stay, with its vector and weight."""

    crop: np.ndarray
    vector: np.ndarray
    weight: float


@dataclass(slots=True, eq=False)
class Stay:
    row: int
    """Its place in the gallery's arrays."""
    camera: str = ""
    track: tuple[str, TrackId] | None = None
    """None for an anchor: a look without frames of its own, from enrolled pictures or from old stays."""
    live: bool = False
    seen: float = 0.0
    """When it closed, on the clock that expires people."""
    identity: Identity | None = None
    shown: dict[int, float] = field(default_factory=dict)
    """The seconds for which it was published under each number; read it through `Table.shown`."""
    sample: Sample | None = None
    """Its best crop, while its camera's colour correction is young."""


@dataclass(slots=True, eq=False)
class Identity:
    number: int
    seen: float
    """On the clock that expires people."""
    name: str | None = None
    stays: list[Stay] = field(default_factory=list)
    past: list[Span] = field(default_factory=list)
    """Older stays, whose looks are now in anchors."""
    apart: set[Identity] = field(default_factory=set)
    """Those whom an operator has declared to be someone else."""

    @property
    def lasting(self) -> bool:
        """Whether they are named or in view, and so cannot expire."""
        return self.name is not None or any(stay.live for stay in self.stays)


class Anchor(NamedTuple):
    """A saved look, and whose it is."""

    identity: Identity
    camera: int
    times: tuple[float, float]
    raw: np.ndarray
    view: int
    weight: float
    commonness: float


class Group(NamedTuple):
    """Stays that hindsight takes to be one person."""

    stays: list[Stay]
    identities: list[Identity]
    """Those that they carry on, the one to keep first. With none, they are someone new."""
    judged: bool
    """False for a glimpse, which gets no number of its own."""
