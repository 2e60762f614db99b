"""Lists, enrols, names, merges and forgets people."""

from collections.abc import Container
from math import exp

import numpy as np

from streamreid.crops import checked_label
from streamreid.decisions import Enrolled, Match, Person, Sighting, TrackId
from streamreid.errors import InputError
from streamreid.features.describer import Samples
from streamreid.features.tone import Tone
from streamreid.identity.appearance.looks import Look
from streamreid.identity.gallery import anchors, exclusion
from streamreid.identity.gallery.stays import Identity
from streamreid.identity.site import Site
from streamreid.identity.track_state import TrackState
from streamreid.identity.tracking.cameras import PICTURES, view_of

_POOLED = 20  # other people, among whom a forgotten one leaves no readable trace in a camera's statistics
_LEARNING_STEPS = 32  # after an enrolment, which on a small site is a whole round


class People:
    def __init__(self, site: Site) -> None:
        self._site, self._gallery, self._roster = site, site.gallery, site.gallery.roster

    def __len__(self) -> int:
        return len(self._roster)

    def __contains__(self, identity: int) -> bool:
        return identity in self._roster

    def names(self) -> dict[int, str | None]:
        return {number: person.name for number, person in self._roster.named.items()}

    def identities(self) -> list[int]:
        return sorted(self._roster)

    def all(self) -> list[Person]:
        return [self.get(identity) for identity in self.identities()]

    def get(self, identity: int) -> Person:
        person = self._roster.find(identity)
        sightings = tuple(
            Sighting(span.camera, span.first.timestamp, span.last.timestamp)
            for span in self._gallery.spans(person)[-anchors.SIGHTINGS :]
        )
        return Person(person.number, person.name, len(person.stays), sightings)

    def confidence(self, identity: int, camera: str, track_id: TrackId) -> float | None:
        """The present chance that a track was this person. None if the gallery no longer holds it as theirs."""
        person = self._roster.find(identity)
        stays = [stay for stay in person.stays if stay.track and (stay.camera, stay.track[1]) == (camera, track_id)]
        if len(stays) == len(person.stays):
            return 1.0
        return max((self._site.confidence(stay, person) for stay in stays), default=None)

    @property
    def tone(self) -> np.ndarray:
        """The colour correction for pictures that came from no camera: that of all cameras together."""
        tone = Tone()
        for camera in self._site.cameras.values():
            tone.histograms += camera.tone.applied
        tone.refresh()
        return tone.curves

    def add(self, samples: Samples) -> int:
        """Add a new, unnamed person from their described pictures, whoever they look like."""
        looks, person = self._looks(samples), self._gallery.found()
        self._give(person, looks)
        return person.number

    def enroll(self, name: str, samples: Samples) -> Enrolled:
        """Give described pictures to the person of that name, who is new unless the gallery surely holds them."""
        checked_label(name, "a person's name")
        looks, named = self._looks(samples), self._roster.called(name)
        if named is None:
            self._roster.check_room_for_name()
        best = next(iter(self._ranked(looks, 1, without=named)), None)
        sure = best and best[0] >= 1 - self._site.settings.false_match_rate
        seen = best[1] if best and sure and best[1].name is None else None
        if named and seen and self._side_by_side(seen, named):
            seen = None
        person = named or seen or self._gallery.found()
        self._give(person, looks)
        if named and seen:
            self.merge(seen.number, named.number)
        self.rename(person.number, person.name or name)
        return Enrolled(person.number, "joined" if seen else "added" if named else "new")

    def enroll_track(self, camera: str, track_id: TrackId, name: str) -> Enrolled:
        """Name the person on a live track. If the track is only perhaps someone known, it leaves them."""
        checked_label(name, "a person's name")
        state, named = self._live_track(camera, track_id), self._roster.called(name)
        stay, person, decision = state.stay, state.stay.identity, state.decision
        if named is None:
            self._roster.check_room_for_name()
        elif person is not named and exclusion.in_the_way(self._gallery, stay, named):
            raise InputError(f"{name!r} is on another track of camera {camera!r} now")
        guessed = decision.known and decision.status != "confirmed"
        if person and person is not named and (guessed or (person.name and not self._gallery.is_pinned(stay))):
            person = None
        if person and named and person is not named and (person.name or self._side_by_side(person, named)):
            person = None
        outcome = "added" if named else "joined" if person and decision.known else "new"
        person = person or named or self._gallery.found()
        changes = self._gallery.move([stay], person)
        self._gallery.pin(stay)
        self._site.publish(state)
        self._site.apply(changes)
        if named and person is not named:
            self.merge(person.number, named.number)
        self.rename((named or person).number, named.name if named else name)
        return Enrolled((named or person).number, outcome)

    def rename(self, identity: int, name: str | None) -> None:
        """Name a person, who then never expires; None takes the name away."""
        person = self._roster.find(identity)
        if name is not None:
            checked_label(name, "a person's name")
            if person.name is None:
                self._roster.check_room_for_name()
        self._gallery.name(person, name)
        self._site.renamed(person)

    def merge(self, source: int, target: int) -> None:
        """Make `source` part of `target`, which keeps its number and, if it has one, its name."""
        one, other = self._roster.find(source), self._roster.find(target)
        if one is other:
            raise InputError(f"person {source} cannot be merged with themselves")
        if camera := self._side_by_side(one, other):
            raise InputError(f"camera {camera!r} sees {source} and {target} at once, so they are two people")
        change = self._gallery.merge(one, other)
        for stay in other.stays:
            self._gallery.pin(stay)
        self._site.apply([change])
        anchors.retire(self._gallery, other)

    def forget(self, identity: int) -> None:
        """Delete a person. If they are still in view, they come back as someone new."""
        site, person = self._site, self._roster.find(identity)
        states = [site.state_of(stay) for stay in person.stays if stay.live]
        sources = set(self._gallery.sources(person))
        site.apply([self._gallery.drop(person, forgotten=True)])
        for state in states:
            state.fusion, state.weighed, state.settled = None, 0.0, False
            site.cameras[state.track.camera].follower.rest(state.track, 0.0, 0.0)
            site.publish(state)
        site.unlearn([source for source in sources if self._gallery.people_seen_by(source) < _POOLED])

    def search(self, samples: Samples, count: int = 10, among: Container[int] | None = None) -> list[Match]:
        """The people most like the pictures, which all show one person; the likeliest first."""
        ranked = self._ranked(self._looks(samples), count, among=among)
        return [Match(self.get(person.number), chance) for chance, person in ranked]

    def _ranked(
        self, looks: list[Look], count: int, without: Identity | None = None, among: Container[int] | None = None
    ) -> list[tuple[float, Identity]]:
        """By looks alone. The pictures are taken to show someone of the gallery as likely as not."""
        rows = None
        if among is not None:
            people = (self._roster[number] for number in self.identities() if number in among)
            rows = np.array([stay.row for person in people for stay in person.stays], np.int64)
        (found,) = self._site.likenesses([max(looks, key=lambda look: look.weight)], 8 * count + 40, candidates=rows)
        ratios = [(exp(min(ratio, 50.0)), person) for person, ratio in found.items() if person is not without]
        total = sum(ratio for ratio, _ in ratios) + len(self)
        return sorted(((ratio / total, person) for ratio, person in ratios), key=lambda pair: -pair[0])[:count]

    def _looks(self, samples: Samples) -> list[Look]:
        """One of the colour pictures and one of the grey, as far as there are any."""
        if not len(samples):
            raise InputError("at least one picture is needed")
        self._site.accept(samples.space, samples.parts)
        looks = []
        for grey in np.unique(samples.grey).tolist():
            vectors, view = samples.vectors[samples.grey == grey], view_of(PICTURES, grey)
            raw = vectors.mean(axis=0)
            looks.append(Look(raw, self._site.metric.embed(raw[None], view, fitted=True)[0], view, float(len(vectors))))
        return looks

    def _give(self, person: Identity, looks: list[Look]) -> None:
        site = self._site
        stays = []
        for look in looks:
            site.metric.learn_mean(look.view, look.raw, 1.0)
            stays.append(self._gallery.anchor(look))
        self._gallery.move(stays, person)
        self._gallery.table.looks.refresh(np.array([stay.row for stay in stays]))
        anchors.retire(self._gallery, person)
        site.learner.note(len(looks))
        for _ in range(_LEARNING_STEPS):
            if site.learner.step():
                break

    def _live_track(self, camera: str, track_id: TrackId) -> TrackState:
        found = [
            state
            for track, state in self._site.states.items()
            if track.camera == camera and str(track.track_id) == str(track_id)
        ]
        if not found:
            raise InputError(f"camera {camera!r} has no live track {track_id!r}")
        state = max(found, key=lambda state: self._gallery.table.span(state.stay).end)
        if not state.fusion:
            raise InputError(f"no picture of track {track_id!r} has come yet")
        return state

    def _side_by_side(self, one: Identity, other: Identity) -> str | None:
        """The camera in which the two are both on tracks now."""
        return next(
            (stay.camera for stay in one.stays if stay.live and exclusion.in_the_way(self._gallery, stay, other)), None
        )
