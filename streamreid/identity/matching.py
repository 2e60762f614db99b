"""Weighs a track's fused appearance against the gallery."""

import numpy as np

from streamreid.identity.calibration import Calibration
from streamreid.identity.gallery import Gallery
from streamreid.identity.priors import NEW, Prior
from streamreid.identity.tracks import Camera, Identity, Stay, Track
from streamreid.identity.weighting import Weighting

_NEGLIGIBLE = 1e-3  # of the weight of "someone new"
_STRANGERS = 8  # people in the frame from whom each crop learns
_OVERLAP = 1.0  # seconds for which a new track may share its person with the one it replaces


class Matcher:
    def __init__(self, gallery: Gallery, weighting: Weighting) -> None:
        self._gallery, self._weighting = gallery, weighting
        self.calibration = Calibration()
        self.in_view = 0
        """Tracks in view of all cameras together."""

    def ratios(self, query: np.ndarray, view: int, crops: float, owner: int, slots: list[int]) -> list[float]:
        """The likelihood ratio of each slot's person, leaving out what the stay `owner` brought."""
        similarities = self._gallery.bags.similarities(self._weighting.apply(query), view, owner, slots)
        return self.calibration.ratios(bool(view & 1), similarities, crops).tolist()

    def candidates(self, query: np.ndarray, also: list[Stay], at_least: int = 0) -> list[Identity]:
        by_slot = self._gallery.by_slot
        found = {by_slot[slot]: None for slot in self._gallery.bags.candidates(query, at_least) if slot in by_slot}
        found.update((stay.identity, None) for stay in also if stay.identity)
        return list(found)

    def weigh(self, camera: Camera, track: Track) -> None:
        """Set the track's odds."""
        gallery, stay = self._gallery, track.stay
        people = self.candidates(track.query, [stay, *camera.departed])
        ratios = self.ratios(track.query, track.view, track.weight, stay.number, [person.slot for person in people])
        prior = Prior(camera, stay, len(gallery.identities), self.in_view - len(camera.in_view))
        odds: dict[Identity | None, float] = {None: prior.new}
        arrival, total = [0.0, 0.0, 0.0], prior.new
        arrival[NEW] = prior.new
        for person, ratio in zip(people, ratios, strict=True):
            if ratio < _NEGLIGIBLE or person.stays == [stay] and person.founder is stay:
                continue
            arriving, carrying_on, way = prior.of(person)
            weight = ratio * (arriving + carrying_on)
            if weight < _NEGLIGIBLE * prior.new or self.start_as(stay, person) is None:
                continue
            if person is not stay.identity and gallery.overdue(person, camera.clock.unproven):
                continue
            odds[person] = weight
            arrival[way] += ratio * arriving
            total += weight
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
        """Whoever else is in the frame is someone else."""
        own, place = track.stay.identity, track.crops * _STRANGERS % len(camera.in_view)
        others = (camera.in_view[place:] + camera.in_view[:place])[:_STRANGERS]
        slots = [person.slot for other in others if (person := other.stay.identity) and person is not own]
        if slots:
            query = self._weighting.apply(track.query)
            similarities = self._gallery.bags.similarities(query, track.view, track.stay.number, slots)
            self.calibration.learn(bool(track.view & 1), similarities)
