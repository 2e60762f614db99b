"""An arrival, and the pieces of tracks that it is made of."""

from collections import deque
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from streamreid.visits.recorder import Trail
from streamreid.visits.steps import NOBODY, Seen
from streamreid.visits.stretches import GAP, Track


class Verdict(NamedTuple):
    """Who someone is."""

    identity: int = NOBODY
    confirmed: bool = False
    known: bool | None = None
    confidence: float = 0.0

    def agrees(self, other: Verdict) -> bool:
        return self.identity == other.identity and self.confirmed == other.confirmed


@dataclass(slots=True, eq=False)
class Piece:
    """One track's time in view. `first` and `last` are dates, and other times are on its camera's clock."""

    track: Track
    trail: Trail | None
    """None once no more boxes can be added to it."""
    first: float
    last: float
    began: float
    seen: float
    latest: Verdict
    """The engine's latest decision, which has not changed from `since` on."""
    since: float
    verdict: Verdict = Verdict()  # noqa: RUF009 (it is immutable)
    """The latest decision that stood for long enough to be believed."""
    latest_from: float = -inf
    verdict_from: float = -inf
    """The dates from which those two hold, if the track showed someone else before."""
    crossings: deque[Seen] = field(default_factory=lambda: deque(maxlen=100))
    """Those that are yet to be announced."""
    arrival: Arrival | None = None

    def merge(self, source: int, target: int, confirmed: bool) -> None:
        if self.verdict.identity == source:
            self.verdict = self.verdict._replace(identity=target, confirmed=confirmed)
        if self.latest.identity == source:
            self.latest = self.latest._replace(identity=target, confirmed=confirmed)


@dataclass(slots=True)
class InZone:
    first: float
    last: float
    began: float
    seen: float
    entered: bool = False
    overstayed: bool = False


@dataclass(slots=True, eq=False)
class Arrival:
    """One person's time in one camera, as it has been announced."""

    id: str
    camera: str
    verdict: Verdict
    name: str | None
    first: float
    last: float
    began: float
    seen: float
    pieces: list[Piece] = field(default_factory=list)
    zones: dict[str, InZone] = field(default_factory=dict)
    overstayed: bool = False
    gone: bool = False

    @property
    def entered(self) -> list[str]:
        return [zone for zone, stay in self.zones.items() if stay.entered]

    def is_current(self, name: str | None) -> bool:
        """Whether it needs no review: it has one piece, that piece's verdict, and its person's present `name`."""
        return len(self.pieces) == 1 and self.pieces[0].verdict is self.verdict and self.name == name

    def weighed(self) -> Verdict:
        """The person on the piece that was seen last. They are confirmed if any piece confirms them."""
        pieces = [piece for piece in self.pieces if piece.verdict.identity]
        if len(pieces) <= 1:
            return pieces[0].verdict if pieces else Verdict()
        lead = max(pieces, key=lambda piece: piece.seen + GAP * (piece.verdict.identity == self.verdict.identity))
        theirs = (piece.verdict for piece in pieces if piece.verdict.identity == lead.verdict.identity)
        return max(theirs, key=lambda verdict: verdict.confirmed)
