"""Chooses who a live stay is from its odds, and says how sure that is."""

from math import exp, log

from streamreid.decisions import Evidence
from streamreid.identity.evidence.judge import Answer
from streamreid.identity.gallery.stays import Identity
from streamreid.identity.tuning import Tuning


def choose(answers: list[Answer], present: Identity | None, tuning: Tuning) -> Identity | None:
    """The likeliest person who is free, or None for someone new. Another answer must beat the present one clearly."""
    loyalty = log(tuning.loyalty)
    best, choice = 0.0, None
    for person, value, clashes in answers:
        value += loyalty if person is present else 0.0
        if value > best and not clashes:
            best, choice = value, person
    return choice


def is_disputed(answers: list[Answer], choice: Identity | None) -> bool:
    """Whether the stay is likely someone else too: a duplicate of its choice, or someone whom another stay holds."""
    return any(answer.log_odds > 0 and answer.identity is not choice for answer in answers)


def chances(answers: list[Answer], person: Identity, known: bool, crops: int, tuning: Tuning) -> tuple[float, Evidence]:
    """The probability that the stay is this person, which takes in "someone new" unless they were `known` before."""
    weights = {each.identity: exp(min(tuning.caution * each.log_odds, 50.0)) for each in answers if not each.clashes}
    total = tuning.doubt + sum(weights.values())
    own = weights.pop(person, 0.0) + (0.0 if known else tuning.doubt)
    rival = max(weights, key=weights.__getitem__, default=None)
    return min(own / total, 1.0), Evidence(crops, rival.number, weights[rival] / total) if rival else Evidence(crops)
