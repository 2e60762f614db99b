"""Weighs a track's fused appearance against the gallery."""

import numpy as np

from streamreid.identity import priors
from streamreid.identity.calibration import Calibration
from streamreid.identity.gallery import Gallery
from streamreid.identity.tracks import Camera, Identity, Odds, Stay, Track
from streamreid.identity.weighting import Weighting

NOBODY = -1
"""In place of a stay's number, for a query that brought nothing to the gallery."""
_UNLIKE = 0.03  # the likelihood ratio below which a person is not considered
_NEGLIGIBLE = 0.01  # of the weight of "someone new"
_OVERLAP = 2.0  # seconds for which a new track may share its person with the one it replaces
_LEARNING_CROPS = 20  # of each track teach the calibration, so that long tracks do not rule it
_FIRST_PEOPLE = 3  # similarities among so few say little of those to come
_STRANGERS = 7  # people of the gallery from whom a crop learns
_BESIDE = 2  # and people in the same frame


class Matcher:
    def __init__(self, gallery: Gallery, calibration: Calibration, weighting: Weighting) -> None:
        self._gallery, self._calibration, self._weighting = gallery, calibration, weighting
        self._turn = 0

    def candidates(self, query: np.ndarray, at_least: int = 0) -> list[Identity]:
        by_slot = self._gallery.by_slot
        return [by_slot[slot] for slot in self._gallery.bags.candidates(query, at_least) if slot in by_slot]

    def _similarities(self, query: np.ndarray, view: int, owner: int, people: list[Identity]) -> np.ndarray:
        slots = [person.slot for person in people]
        return self._gallery.bags.similarities(self._weighting.apply(query), view, owner, slots)

    def ratios(self, query: np.ndarray, view: int, crops: float, people: list[Identity]) -> np.ndarray:
        """The likelihood ratio of each person, for a query that is no track's."""
        return self._calibration.ratios(
            view, self._similarities(query, view, NOBODY, people), crops, len(self._gallery.identities)
        )

    def weigh(self, camera: Camera, track: Track, cameras: int, elsewhere: int) -> None:
        """Set the track's odds. The site has so many `cameras`, and tracks in view `elsewhere`."""
        gallery, stay = self._gallery, track.stay
        found = dict.fromkeys(self.candidates(track.query))
        for other in (stay, track.namesake, *camera.departed):
            if other and other.identity:
                found[other.identity] = None
        people = list(found)
        similarities = self._similarities(track.query, track.view, stay.number, people)
        ratios = self._calibration.ratios(track.view, similarities, track.weight, len(gallery.identities)).tolist()
        prior = priors.Prior(camera, track, len(gallery.identities), cameras, elsewhere)
        odds: Odds = {None: prior.new}
        arrival = [0.0 for _ in priors.WAYS]
        arrival[priors.NEW] = prior.new
        for person, ratio in zip(people, ratios, strict=True):
            if ratio < _UNLIKE and person is not prior.namesake:
                continue
            arriving, carrying_on, way = prior.of(person, gallery.presence(person))
            weight = ratio * (arriving + carrying_on)
            if weight > _NEGLIGIBLE * prior.new and self.is_free(person, stay, camera.clock.unproven):
                odds[person] = weight
                arrival[way] += ratio * arriving
        total = sum(odds.values())
        track.odds, track.arrival = odds, [share / total for share in arrival]
        due = track.crops % 3 == 1 or self._calibration.is_young(track.view)
        if due and track.crops <= _LEARNING_CROPS and gallery.metric.people > _FIRST_PEOPLE:
            self._learn_strangers(camera, track)

    def is_free(self, person: Identity, stay: Stay, ahead: float = 0.0) -> bool:
        """Whether the stay could be this person's, if they are not overdue `ahead` seconds from now.

        A track in the same frame does not stand in the way, unless it founded the identity: they are assigned jointly.
        """
        if person is stay.identity:
            return True
        for other in self._gallery.clashes(stay, person):
            if other.camera != stay.camera or (
                other is person.founder if other.in_view else other.end - stay.start > _OVERLAP
            ):
                return False
        return stay.start > person.horizon and not self._gallery.overdue(person, ahead)

    def _learn_strangers(self, camera: Camera, track: Track) -> None:
        """People in the same frame are someone else; so, mostly, are those met on a turn through the gallery."""
        gallery, own, beside = self._gallery, track.stay.identity, camera.in_view
        self._turn += _STRANGERS
        used, turn = gallery.bags.used, self._turn
        met = [gallery.by_slot.get((turn + step) % used) for step in range(min(_STRANGERS, used))]
        others = [beside[(turn + step) % len(beside)].stay.identity for step in range(min(_BESIDE, len(beside)))]
        unsure = {person: True for person in met if person} | {person: False for person in others if person}
        if people := [person for person in unsure if person is not own]:
            similarities = self._similarities(track.query, track.view, track.stay.number, people)
            known = len(gallery.identities)
            self._calibration.learn(track.view, similarities, track.weight, known, [unsure[each] for each in people])
