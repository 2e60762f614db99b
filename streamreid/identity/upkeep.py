"""The work between frames, in steps short enough not to delay one: learning, re-embedding, and finding merges."""

import numpy as np

from streamreid.identity import priors
from streamreid.identity.gallery import Gallery
from streamreid.identity.matching import Matcher
from streamreid.identity.tracks import Identity

_BAGS_PER_STEP = 3
_MOST_SUSPECTS = 200
_FEW = 6  # up to here, each new person changes how all are embedded
_DUPLICATES = 0.5  # the prior odds that an identity has a duplicate somewhere in the gallery
_LINKED = 2.5  # by which hindsight, which sees both ends of a stay, strengthens the odds by place and time
_FRAGMENT = 3  # the most stays of an identity for which those odds are taken
_UNLIKE = 0.1  # the likelihood ratio below which two identities are not considered
_LEAST_CROPS = 0.5
_CLASH = 0.2  # the likelihood that two boxes stood on one person
_BRIEF = 0.7  # seconds for which they may have
_USUAL_RATE = 0.05  # the false-match rate at which two identities are merged at even odds


class Upkeep:
    def __init__(self, gallery: Gallery, matcher: Matcher, false_match_rate: float) -> None:
        self._gallery, self._matcher = gallery, matcher
        self._rate = false_match_rate
        self._version = 0, 0
        self._crops = self._stale = self._cursor = 0
        self._suspects: dict[Identity, None] = {}
        self._checked = False

    def suspect(self, person: Identity) -> None:
        """Have this person checked for a duplicate."""
        if len(self._suspects) < _MOST_SUSPECTS:
            self._suspects[person] = None

    def step(self, crops_seen: int, ahead: float) -> tuple[Identity, Identity] | None:
        """Do one small thing. Returns two identities that prove to be one person, the one to keep last.

        Nobody is merged who would be overdue `ahead` seconds from now.
        """
        gallery = self._gallery
        if gallery.metric.work():
            return None
        # At first the cameras' means move faster than the metric is refreshed.
        version = gallery.metric.version, min(gallery.metric.people, _FEW)
        if version != self._version or (crops_seen < 100 and crops_seen - self._crops > crops_seen / 5 + 2):
            self._version, self._crops, self._stale = version, crops_seen, gallery.bags.used
        # A small gallery is refreshed before it is checked; a large one takes so long that the two alternate.
        self._checked = bool(self._suspects) and (
            not self._stale or (self._stale > _MOST_SUSPECTS and not self._checked)
        )
        if self._checked:
            return self._check_next(ahead)
        for _ in range(min(self._stale, _BAGS_PER_STEP, gallery.bags.used)):
            self._stale -= 1
            self._cursor = (self._cursor + 1) % gallery.bags.used
            if person := gallery.by_slot.get(self._cursor):
                gallery.bags.refresh(person.slot)
                if self._stale <= _MOST_SUSPECTS:
                    self.suspect(person)
        return None

    def _check_next(self, ahead: float) -> tuple[Identity, Identity] | None:
        person = next(iter(self._suspects))
        del self._suspects[person]
        if (
            person.alive
            and (twin := self._duplicate(person))
            and not any(self._gallery.overdue(each, ahead) for each in (person, twin))
        ):
            source, target = sorted((person, twin), key=lambda each: (bool(each.name), -each.number))
            return source, target
        return None

    def _duplicate(self, person: Identity) -> Identity | None:
        gallery = self._gallery
        queries, views, crops = gallery.bags.centres(person.slot)
        if sum(crops) < _LEAST_CROPS:
            return None
        others = [other for other in self._matcher.candidates(queries[0]) if other is not person]
        evidence = np.zeros(len(others))
        for query, view, count in zip(queries, views, crops, strict=True):
            evidence += np.log(self._matcher.ratios(query, view, count, others) + 1e-300) * count**0.5
        possible = {}
        for other, ratio in zip(others, np.exp(evidence / sum(count**0.5 for count in crops)).tolist(), strict=True):
            if ratio < _UNLIKE or (other.name and person.name):
                continue
            prior = _DUPLICATES / len(gallery.identities)
            if len(person.stays) <= _FRAGMENT:
                prior += _LINKED * priors.linked(person, other)
            if ratio * prior > 0.03 and (clashes := gallery.brief_clashes(person, other, _BRIEF)) is not None:
                possible[other] = ratio * prior * _CLASH**clashes
        if not possible:
            return None
        best = max(possible, key=possible.__getitem__)
        # A rival that may itself be the same person is no reason to doubt.
        rivals = [other for other in possible if other is not best and gallery.brief_clashes(best, other, 0) is None]
        doubt = _USUAL_RATE + sum(map(possible.__getitem__, rivals))
        return best if possible[best] * self._rate >= doubt else None
