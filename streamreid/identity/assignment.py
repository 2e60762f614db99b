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
    for person, value, clashes, middling in answers:
        value += tuning.wariness * (middling - value)
        value += loyalty if person is present else 0.0
        if value > best and not clashes:
            best, choice = value, person
    return choice


def is_disputed(answers: list[Answer], choice: Identity | None) -> bool:
    """Whether the stay is likely someone else too: a duplicate of its choice, or someone whom another stay holds."""
    return any(answer.log_odds > 0 and answer.identity is not choice for answer in answers)


def chances(answers: list[Answer], person: Identity, known: bool, crops: int, tuning: Tuning) -> tuple[float, Evidence]:
    """The probability that the stay is this person, which takes in "someone new" unless they were `known` before.

    The odds are those that decide best. Crops share their errors, and an identity may hold two people, so as a
    probability they overstate.
    """
    free = {answer.identity: answer for answer in answers if not answer.clashes}
    own = free.pop(person, None)
    rivals = sum(exp(answer.log_odds) for answer in free.values())
    if not known:
        odds = (1 + (exp(own.log_odds) if own else 0.0)) * tuning.newcomer_odds / (rivals + 1e-9)
    elif own:
        support = own.log_odds + tuning.middling * (own.middling - own.log_odds) - log(1 + rivals)
        odds = tuning.match_odds * exp(tuning.caution * support)
    else:
        odds = 0.0
    confidence, rival = odds / (1 + odds), max(free.values(), key=lambda answer: answer.log_odds, default=None)
    if rival is None:
        return confidence, Evidence(crops)
    return confidence, Evidence(crops, rival.identity.number, (1 - confidence) * exp(rival.log_odds) / (rivals + known))


def is_sure(confidence: float, false_match_rate: float, tuning: Tuning) -> bool:
    """Most confirmed matches are far surer than the least sure, which may therefore err more often than the rate."""
    return confidence >= max(1 - tuning.margin * false_match_rate, 0.5)
