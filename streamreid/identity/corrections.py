"""What an operator needs to put the engine right: who may be one person, and a way to say who is not."""

from math import exp

from streamreid.errors import InputError
from streamreid.identity.gallery.stays import ENTRY, EXIT, Identity, Span, Stay
from streamreid.identity.site import Site

_STAYS = 3  # of a person, the heaviest, by which their duplicates are sought
_LIKELY = 0.05  # the least chance that is worth an operator's look


class Corrections:
    def __init__(self, site: Site) -> None:
        self._site, self._gallery, self._roster = site, site.gallery, site.gallery.roster

    def duplicates_of(self, identity: int) -> dict[int, float]:
        """The chance of each person who may be this one. Hindsight has merged those of whom it was sure."""
        person, weights = self._roster.find(identity), self._gallery.table.looks.weights
        stays = sorted((stay for stay in person.stays if weights[stay.row]), key=lambda stay: -weights[stay.row])
        odds: dict[Identity, float] = {}
        for stay in stays[:_STAYS]:
            for answer in self._site.answers(stay):
                if (other := answer.identity) is not person and other not in person.apart and not answer.clashes:
                    odds[other] = odds.get(other, 0.0) + exp(answer.support) / len(stays[:_STAYS])
        chances = {other: value / (1 + sum(odds.values())) for other, value in odds.items()}
        return {
            other.number: chance
            for other, chance in chances.items()
            if chance >= _LIKELY and not (person.name and other.name) and not self._seen_together(person, other)
        }

    def keep_apart(self, one: int, other: int) -> None:
        """Declare two identities different people. Only an operator's merge joins them after that."""
        if one == other:
            raise InputError(f"person {one} cannot be someone other than themselves")
        self._gallery.keep_apart(self._roster.find(one), self._roster.find(other))

    def detach(self, identity: int, camera: str, first: float, last: float) -> int:
        """Move a person's stays between two of a camera's timestamps to a new number, for good, and return it."""
        gallery = self._gallery
        if identity not in self._roster:
            return self._roster.take_number()
        person = self._roster[identity]
        past = [span for span in person.past if _within(span, camera, first, last)]
        stays = [
            stay
            for stay in person.stays
            if (_within(gallery.table.span(stay), camera, first, last) if stay.track else self._holds_only(stay, past))
        ]
        if len(stays) == len(person.stays):
            raise InputError(
                f"this visit is all that is known of how person {identity} looks, so it cannot be moved out; "
                "take their name away, or forget them"
            )
        person.past = [span for span in person.past if span not in past]
        self._roster.touch(person)
        if not stays:
            return self._roster.take_number()
        other = gallery.found(person.seen)
        other.past, changes = past, gallery.move(stays, other)
        for stay in stays:
            gallery.pin(stay)
        gallery.keep_apart(person, other)
        self._site.apply(changes)
        return other.number

    def _holds_only(self, anchor: Stay, spans: list[Span]) -> bool:
        """Whether an anchor's look is of these stays and no others."""
        if not spans:
            return False
        table = self._gallery.table
        start, end = min(span.start for span in spans), max(span.end for span in spans)
        there = self._site.cameras.names.get(table.camera(anchor)) == spans[0].camera
        return there and start <= table.times[anchor.row, ENTRY] and table.times[anchor.row, EXIT] <= end

    def _seen_together(self, one: Identity, other: Identity) -> bool:
        spans = self._gallery.spans(other)
        return any(
            a.camera == b.camera and a.start <= b.end and b.start <= a.end
            for a in self._gallery.spans(one)
            for b in spans
        )


def _within(span: Span, camera: str, first: float, last: float) -> bool:
    return span.camera == camera and span.first.timestamp <= last and first <= span.last.timestamp
