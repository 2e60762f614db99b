"""What the engine knows of cameras, their tracks, and people."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from streamreid.decisions import Decision, TrackId
from streamreid.features.tone import Tone
from streamreid.identity.clock import CameraClock

Box = list[float]
"""x1, y1, x2, y2 in pixels."""


@dataclass(slots=True, eq=False)
class Identity:
    number: int
    slot: int
    seen: float
    """On the clock that expires people."""
    name: str | None = None
    stays: list[Stay] = field(default_factory=list)
    """The closed ones in order of their ends, then the live ones."""
    founder: Stay | None = None
    """The stay for which this person was new."""
    presence: float = 0.0
    presence_at: float = 0.0
    """Its crops, fading; and the gallery's count of crops when that was last brought up to date."""
    horizon: float = -1.0
    """The end of the latest stay that is no longer listed."""
    alive: bool = True


Odds = dict[Identity | None, float]
"""The weight of each answer; None is "someone new"."""


@dataclass(slots=True, eq=False)
class Stay:
    """A stretch of one track that is one person. Times are on the site's timeline, but for `first` and `last`."""

    number: int
    camera: str
    start: float
    end: float
    first: float
    last: float
    track: tuple[str, TrackId] | None = None
    """The tracker's run and id; not kept across a restart."""
    entry: Box | None = None
    box: Box | None = None
    earlier: tuple[float, Box] | None = None
    """A time and box from shortly before the end, which give the speed."""
    identity: Identity | None = None
    live: bool = False
    """Its track has not ended."""
    in_view: bool = False
    """It has a box in its camera's latest frame."""


@dataclass(slots=True)
class Moment:
    """A frame at which the tracker may have passed from one person to another."""

    risk: float
    time: float
    timestamp: float
    box: Box | None
    before: tuple[float, float, Box | None]
    """The stay's `end`, `last` and `box` until then."""


@dataclass(slots=True)
class Crop:
    vector: np.ndarray
    view: int
    weight: float


@dataclass(slots=True, eq=False)
class Track:
    track_id: TrackId
    run: str
    stay: Stay
    decision: Decision
    frame: int = 0
    """The camera's count of frames when the track was last in one."""

    # Sampling
    sampled: float = -np.inf
    sampled_box: Box | None = None
    wait: float = 0.0
    """Seconds from `sampled` until its next crop is due."""
    sharpness: float = 0.0
    pace: tuple[float, Box] | None = None

    # The stay's appearance: the weighted mean of all its crops, and of those since its last sealed appearance
    view: int = 0
    crops: int = 0
    weight: float = 0.0
    mean: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))
    query: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))
    recent_weight: float = 0.0
    recent: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))

    # A possible swap: crops that do not look like the stay, and the likeliest frame for it
    held: list[Crop] = field(default_factory=list)
    moment: Moment | None = None
    before: tuple[float, float, Box | None] = (0.0, 0.0, None)
    """The stay's `end`, `last` and `box` at the frame before."""

    odds: Odds = field(default_factory=dict)
    weighed: float = 0.0
    """Its `weight` when the odds were set."""
    arrival: list[float] | None = None
    """The chance of each way of arriving."""
    namesake: Stay | None = None
    """The last stay of an ended track that had the same id."""
    carried: bool = False
    """Its odds are from before its camera switched between colour and grey, and stay as they are."""
    pinned: bool = False
    """A user said who this is."""

    def this_moment(self, risk: float) -> Moment:
        return Moment(risk, self.stay.end, self.stay.last, self.stay.box, self.before)

    def offer_all(self) -> None:
        """Its appearances were withdrawn from a bag: the next one that it adds stands for the whole stay."""
        self.recent, self.recent_weight = self.mean.copy(), self.weight

    def restart(self, stay: Stay) -> None:
        """Go on as a new stay, with nothing known of it."""
        self.stay, self.crops, self.weight, self.weighed, self.recent_weight = stay, 0, 0.0, 0.0, 0.0
        self.mean = self.query = self.recent = np.empty(0, np.float32)
        self.held, self.odds = [], {}
        self.moment = self.arrival = self.pace = self.sampled_box = None
        self.pinned, self.carried, self.namesake = False, False, None


@dataclass(slots=True, eq=False)
class Camera:
    name: str
    index: int
    clock: CameraClock
    arrivals: list[float]
    """Running counts of how its people arrive; see `priors`."""
    tone: Tone = field(default_factory=Tone)
    frames: int = 0
    swept: float = 0.0
    """When its lost tracks were last looked through."""
    tracks: dict[tuple[str, TrackId], Track] = field(default_factory=dict)
    ended: dict[tuple[str, TrackId], Stay] = field(default_factory=dict)
    in_view: list[Track] = field(default_factory=list)
    departed: deque[Stay] = field(default_factory=lambda: deque(maxlen=16))

    def view(self, grey: bool) -> int:
        """The metric's row for this camera's pictures; odd rows are grey, and the first two belong to no camera."""
        return 2 * self.index + 2 + grey
