"""The work between frames, in steps short enough not to delay one: learning, re-embedding, and finding merges."""

import numpy as np

from streamreid.identity.gallery import Gallery
from streamreid.identity.matching import Matcher
from streamreid.identity.tracks import Identity

_BAGS_PER_STEP = 4
_CLASH = 0.2
_BRIEF = 1.0
_REFRESH_CROPS = 50  # the cameras' means move between two metrics too
_DUPLICATES = 6.0  # the prior odds that an identity is another's duplicate


class Upkeep:
    def __init__(self, gallery: Gallery, matcher: Matcher, false_match_rate: float) -> None:
        self._gallery, self._matcher = gallery, matcher
        self._sure = 1 - false_match_rate
        self._version = self._crops = self._stale = self._cursor = 0
        self._suspects: dict[Identity, None] = {}

    def suspect(self, person: Identity) -> None:
        """Have this person checked for a duplicate."""
        if len(self._suspects) < 1000:
            self._suspects[person] = None

    def step(self, crops_seen: int) -> tuple[Identity, Identity] | None:
        """Do one small thing. Returns two identities, the newer first, that prove to be one person."""
        gallery = self._gallery
        if gallery.metric.work():
            return None
        young = crops_seen - self._crops > crops_seen / 5 + 2
        if gallery.metric.version != self._version or young:
            self._version, self._crops, self._stale = gallery.metric.version, crops_seen, gallery.bags.used
        if self._stale:
            for _ in range(min(self._stale, _BAGS_PER_STEP)):
                self._stale -= 1
                self._cursor = (self._cursor + 1) % gallery.bags.used
                if person := gallery.by_slot.get(self._cursor):
                    gallery.bags.refresh(person.slot)
                    self.suspect(person)
            if self._stale < gallery.bags.used - 100 and self._suspects and self._cursor % 2:
                return self._check_next()
            return None
        return self._check_next() if self._suspects else None

    def _check_next(self) -> tuple[Identity, Identity] | None:
        person = next(iter(self._suspects))
        del self._suspects[person]
        if person.alive and (twin := self._duplicate(person)):
            return (
                (person, twin)
                if (bool(twin.name), -twin.number) > (bool(person.name), -person.number)
                else (twin, person)
            )
        return None

    def _duplicate(self, person: Identity) -> Identity | None:
        gallery, bags = self._gallery, self._gallery.bags
        crops, views = bags.crops[person.slot], bags.views[person.slot]
        if crops.sum() < 2:
            return None
        others: list[Identity] = []
        evidence, total = 0.0, 0.0
        for view in np.unique(views[crops > 0]).tolist():
            weights = np.where(views == view, crops, 0)
            query = np.sqrt(weights) @ bags.embedded[person.slot]
            query /= np.linalg.norm(query) + np.float32(1e-12)
            others = others or [other for other in self._matcher.candidates(query, []) if other is not person]
            if not others:
                return None
            ratios = self._matcher.ratios(query, view, float(weights.sum()), -1, [other.slot for other in others])
            evidence, total = (
                evidence + np.log(np.add(ratios, 1e-300)) * np.sqrt(weights.sum()),
                total + np.sqrt(weights.sum()),
            )
        odds = np.exp(evidence / total) * _DUPLICATES / len(gallery.identities)
        possible = {
            other: weight * _CLASH**clashes
            for other, weight in zip(others, odds.tolist(), strict=True)
            if weight > 0.1 and (other.name is None or person.name is None) and (clashes := gallery.brief_clashes(person, other, _BRIEF)) is not None
        }
        if not possible:
            return None
        best = max(possible, key=possible.__getitem__)
        # A rival that may itself be the same person is no reason to doubt.
        rivals = sum(
            weight for other, weight in possible.items() if other is not best and gallery.brief_clashes(best, other, 0) is None
        )
        return best if possible[best] / (possible[best] + rivals + 1) >= self._sure else None
