"""Chooses who a live stay is from its odds, and says how sure that is."""

from math import exp, inf, log

from streamreid.decisions import Evidence
from streamreid.identity.evidence.judge import NEGLIGIBLE, Answer
from streamreid.identity.gallery.stays import Identity
from streamreid.identity.tuning import Tuning


def choose(answers: list[Answer], present: Identity | None, tuning: Tuning) -> tuple[Identity | None, float]:
    """The likeliest person who is free, or None for someone new, and the lead in log odds over the next answer.

    Another answer must beat the present one clearly.
    """
    loyalty = log(tuning.loyalty)
    best, second, choice = 0.0, -inf, None
    for answer in answers:
        if answer.clashes:
            continue
        value = answer.log_odds + tuning.wariness * (answer.support - answer.log_odds)
        if answer.identity is present:
            value += loyalty
        if value > best:
            best, second, choice = value, best, answer.identity
        elif value > second:
            second = value
    return choice, best - second


def rival_of(answers: list[Answer], choice: Identity | None) -> Identity | None:
    """Who else the stay likely is, if anyone: a duplicate of its choice, or someone whom another stay holds."""
    best, rival = 0.0, None
    for answer in answers:
        if answer.log_odds > best and answer.identity is not choice:
            best, rival = answer.log_odds, answer.identity
    return rival


def chances(answers: list[Answer], person: Identity, known: bool, crops: int, tuning: Tuning) -> tuple[float, Evidence]:
    """The probability that the stay is this person, which takes in "someone new" unless they were `known` before.

    The odds are those that decide best. Crops share their errors, and an identity may hold two people, so as a
    probability they overstate. Even an unlikely rival counts, since it shows that others look much the same.
    """
    own, rival, rivals = None, None, 0.0
    for answer in answers:
        if answer.clashes:
            continue
        if answer.identity is person:
            own = answer
        else:
            rivals += exp(answer.log_odds)
            rival = rival if rival and rival.log_odds >= answer.log_odds else answer
    if not known:
        odds = (1 + (exp(own.log_odds) if own else 0.0)) * tuning.newcomer_odds / (rivals + 1e-9)
    elif own:
        against = rival.log_odds if rival else NEGLIGIBLE
        odds = tuning.match_odds * exp(tuning.caution * own.support - tuning.rivalry * against)
    else:
        odds = 0.0
    confidence = odds / (1 + odds)
    if rival is None:
        return confidence, Evidence(crops)
    return confidence, Evidence(crops, rival.identity.number, (1 - confidence) * exp(rival.log_odds) / (rivals + known))


def is_sure(confidence: float, false_match_rate: float, tuning: Tuning) -> bool:
    """Most confirmed matches are far surer than the least sure, which may therefore err more often than the rate."""
    return confidence >= max(1 - false_match_rate * (1 + tuning.margin * false_match_rate**0.5), 0.5)
