"""A live track as the engine sees it, and the decision that follows from its odds."""

from dataclasses import dataclass

from streamreid.decisions import Decision, Evidence, Status
from streamreid.identity import assignment
from streamreid.identity.appearance.fusion import Fusion
from streamreid.identity.evidence.judge import Answer
from streamreid.identity.gallery.stays import ENTRY, EXIT, Identity, Stay
from streamreid.identity.gallery.table import Table
from streamreid.identity.tracking.following import Track
from streamreid.identity.tuning import Tuning

_CONFIRM_CROPS = 2
_MOST_AWAITED = 4.0  # weight


@dataclass(slots=True, eq=False)
class TrackState:
    """A live track, with its present stay and what is known of that."""

    track: Track
    stay: Stay
    decision: Decision
    began: float
    """When the track did, on the site's timeline."""
    fusion: Fusion | None = None
    weighed: float = 0.0
    """The stay's weight when it was last weighed against the gallery."""
    settled: bool = False
    """Its answer then led the next one by far."""
    dispute: tuple[Identity | None, Identity] | None = None
    """Its identity and the rival, when hindsight was last asked to choose between two."""
    disputed: float = 0.0
    """Its weight then."""
    other_light: int = 0
    """Crops in a row that were grey where the stay is in colour, or the reverse."""
    cut: bool = False
    """The stay was cut from an earlier one, whose identity it has had since."""


def decision_of(
    state: TrackState, answers: list[Answer], table: Table, usual: float, false_match_rate: float, tuning: Tuning
) -> tuple[Decision, Evidence]:
    """`usual` is the weight of the site's usual stay: where more crops are likely to come, a match waits for them."""
    old, person, crops = state.decision, state.stay.identity, state.fusion.crops if state.fusion else 0
    if person is None:
        return Decision(old.track_id), Evidence(crops)
    known = _seen_before(state, person, table)
    if table.pinned[state.stay.row]:
        return Decision(old.track_id, person.number, "confirmed", 1.0, person.name, known), Evidence(crops)
    confidence, evidence = assignment.chances(answers, person, known, crops, tuning)
    if (old.status, old.identity, old.known) == ("confirmed", person.number, known):
        sure = confidence >= 0.5
    else:
        awaited = min(tuning.patience * usual, _MOST_AWAITED) * known
        ready = crops >= _CONFIRM_CROPS and table.looks.weights[state.stay.row] >= awaited
        sure = ready and assignment.is_sure(confidence, false_match_rate, tuning)
    status: Status = "confirmed" if sure else "tentative"
    return Decision(old.track_id, person.number, status, confidence, person.name, known), evidence


def _seen_before(state: TrackState, person: Identity, table: Table) -> bool:
    """Whether the person was seen before this stay, other than earlier on the same track."""
    stay = state.stay
    for other in person.stays:
        if (other.camera, other.track) == (stay.camera, stay.track):
            earlier = table.times[other.row, EXIT] < state.began
        else:
            earlier = not other.track or table.times[other.row, ENTRY] < table.times[stay.row, ENTRY]
        if earlier:
            return True
    return False
