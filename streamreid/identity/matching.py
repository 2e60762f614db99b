"""Weighs a track's fused appearance against the gallery."""

import numpy as np

from streamreid.identity.calibration import Calibration
from streamreid.identity.gallery import Gallery
from streamreid.identity.priors import NEW, Prior
from streamreid.identity.tracks import Camera, Identity, Stay, Track
from streamreid.identity.weighting import Weighting

_NEGLIGIBLE = 1e-2  # of the weight of "someone new"
_STRANGERS = 7  # people of the gallery from whom each crop learns
_BESIDE = 2
_DOUBT = 1.0
_LEARNING_CROPS = 10
_OVERLAP = 1.0  # seconds for which a new track may share its person with the one it replaces


class Matcher:
    def __init__(self, gallery: Gallery, weighting: Weighting) -> None:
        self._gallery, self._weighting = gallery, weighting
        self.calibration = Calibration()
        self._turn = self.cameras = 0
        self.in_view = 0
        """Tracks in view of all cameras together."""

    def ratios(self, query: np.ndarray, view: int, crops: float, owner: int, slots: list[int]) -> list[float]:
        """The likelihood ratio of each slot's person, leaving out what the stay `owner` brought."""
        similarities = self._gallery.bags.similarities(self._weighting.apply(query), view, owner, slots)
        return self.calibration.ratios(view, similarities, crops).tolist()

    def candidates(self, query: np.ndarray, also: list[Stay], at_least: int = 0) -> list[Identity]:
        by_slot = self._gallery.by_slot
        found = {by_slot[slot]: None for slot in self._gallery.bags.candidates(query, at_least) if slot in by_slot}
        found.update((stay.identity, None) for stay in also if stay.identity)
        return list(found)

    def weigh(self, camera: Camera, track: Track) -> None:
        """Set the track's odds."""
        gallery, stay = self._gallery, track.stay
        people = self.candidates(track.query, [stay, track.namesake or stay, *camera.departed])
        query, slots = self._weighting.apply(track.query), [person.slot for person in people]
        similarities = gallery.bags.similarities(query, track.view, stay.number, slots)
        ratios = self.calibration.ratios(track.view, similarities, track.weight).tolist()
        prior = Prior(camera, track, len(gallery.identities), self.in_view - len(camera.in_view), self.cameras)
        odds: dict[Identity | None, float] = {None: prior.new}
        arrival, total = [0.0] * 4, prior.new
        arrival[NEW] = prior.new
        for person, ratio in zip(people, ratios, strict=True):
            if ratio < 0.03 and person is not prior._namesake or person.stays == [stay] and person.founder is stay:
                continue
            arriving, carrying_on, way = prior.of(person, gallery.presence(person))
            weight = ratio * (arriving + carrying_on)
            if weight < _NEGLIGIBLE * prior.new or self.start_as(stay, person) is None:
                continue
            if person is not stay.identity and gallery.overdue(person, camera.clock.unproven):
                continue
            odds[person] = weight
            arrival[way] += ratio * arriving
            total += weight
        best = max(odds, key=odds.__getitem__)
        if best and track.crops <= _LEARNING_CROPS:
            self.calibration.learn_match(track.view, similarities[people.index(best)], track.weight, odds[best] / total)
        track.odds, track.arrival = odds, [share / total for share in arrival]

    def start_as(self, stay: Stay, person: Identity) -> float | None:
        """The time after which a stay could be this person's, or None if it cannot be.

        A track in the same frame does not stand in the way, unless it founded the identity: they are assigned jointly.
        """
        start = -1.0
        for other in self._gallery.clashes(stay, person):
            if other.camera != stay.camera:
                return None
            if other.in_view:
                if other is person.founder:
                    return None
            else:
                start = max(start, other.end)
        if start - stay.start > _OVERLAP or start >= stay.end or stay.start <= person.horizon:
            return None if person is not stay.identity else -1.0
        return start

    def learn_strangers(self, camera: Camera, track: Track) -> None:
        """Calibrate on people in the same frame, who are someone else, and on a turn through the gallery, who mostly are."""
        if self.calibration.table[track.view & 1, 0, 0] > 1000 and track.crops % 3 != 1:
            return
        gallery, own = self._gallery, track.stay.identity
        self._turn += _STRANGERS
        used = gallery.bags.used
        people = [person for step in range(min(_STRANGERS, used)) if (person := gallery.by_slot.get((self._turn + step) % used)) and person is not own]
        doubts = [_DOUBT / len(gallery.identities)] * len(people) if people else []
        for step in range(min(len(camera.in_view), _BESIDE)):
            person = camera.in_view[(self._turn + step) % len(camera.in_view)].stay.identity
            if person and person is not own:
                people.append(person)
                doubts.append(0.0)
        if people:
            query, slots = self._weighting.apply(track.query), [person.slot for person in people]
            similarities = gallery.bags.similarities(query, track.view, track.stay.number, slots)
            self.calibration.learn_strangers(track.view, similarities, track.weight, np.array(doubts))
