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
    for answer in answers:
        value = answer.log_odds + loyalty * (answer.identity is present)
        if value > best and not answer.clashes:
            best, choice = value, answer.identity
    return choice


def is_contested(answers: list[Answer], present: Identity | None) -> bool:
    """Whether the stay would rather be someone whom another stay holds."""
    best = max(answers, key=lambda answer: answer.log_odds, default=None)
    return bool(best and best.clashes and best.log_odds > 0)


def chances(
    answers: list[Answer], present: Identity, known: bool, crops: int, tuning: Tuning
) -> tuple[float, Evidence]:
    """The probability that the stay is `present`, or someone new if it is not `known`, and the runner-up."""
    weights = {
        answer.identity: exp(min(tuning.caution * answer.log_odds, 50.0)) for answer in answers if not answer.clashes
    }
    total = tuning.doubt + sum(weights.values())
    own = weights.pop(present, 0.0) + (0.0 if known else tuning.doubt)
    rival = max(weights, key=weights.__getitem__, default=None)
    evidence = Evidence(crops, rival.number, weights[rival] / total) if rival else Evidence(crops)
    return min(own / total, 1.0), evidence
