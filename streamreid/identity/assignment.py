"""Gives a frame's tracks their identities, jointly, and publishes each change."""

from math import inf, nextafter
from typing import Literal

import numpy as np
from msgspec.structs import replace
from scipy.optimize import linear_sum_assignment

from streamreid.decisions import Decision, Event, Evidence
from streamreid.identity.gallery import Gallery
from streamreid.identity.matching import Matcher
from streamreid.identity.tracks import Camera, Identity, Odds, Track

_LOYALTY = 1.5  # the odds by which another answer must beat the present one
_LOOK_ALIKE = 0.4  # two people each this likely: say nothing yet
_CONFIRM_CROPS = 3
_CAUTION = 0.55  # odds are raised to this power: crops of one track share their errors, so evidence overstates
_SURE_ODDS = 1e30


class Assigner:
    def __init__(self, gallery: Gallery, matcher: Matcher, false_match_rate: float) -> None:
        self._gallery, self._matcher = gallery, matcher
        self._sure = 1 - false_match_rate

    def assign(self, camera: Camera, revised: list[Track]) -> list[Track]:
        """Decide the revised tracks, and those whose identity they contest. Returns all of them."""
        holders: dict[Identity | None, Track] = {t.stay.identity: t for t in camera.in_view if t.stay.identity}
        odds = {track: self._odds(track) for track in revised}
        choices = {track: _favourite(track, weights) for track, weights in odds.items()}
        wanted = [person for person in choices.values() if person]
        if len(set(wanted)) < len(wanted) or any(holders.get(choices[track], track) is not track for track in odds):
            queue = list(revised)
            for track in queue:
                for person in odds[track]:
                    if (rival := holders.get(person)) and rival not in odds:
                        odds[rival] = self._odds(rival)
                        queue.append(rival)
            choices = _jointly(odds)
        chances = {track: _chances(track, odds[track], holders) for track in choices}
        # All leave before any settles, so that two tracks can exchange identities.
        left = {
            track: self._leave(track, choice)
            for track, choice in choices.items()
            if choice is not _present(track) or not track.stay.identity
        }
        for track, person in left.items():
            self._settle(track, choices[track], chances[track] if person is None else {})
        for track in choices:
            self.publish(track, chances[track])
        for track, person in left.items():
            self._dissolve(person, track.stay.identity)
        return list(choices)

    def _odds(self, track: Track) -> Odds:
        """The track's odds as they stand now. For its founder, an identity is the same answer as "someone new"."""
        stay, own = track.stay, track.stay.identity
        if own and (track.pinned or (own.name and own.founder is stay)):
            return {None: 1.0} | {_present(track): _SURE_ODDS}
        odds: Odds = {None: 0.0}
        for person, weight in track.odds.items():
            if person is None or person.founder is stay:
                odds[None] += weight
            elif person.alive and self._matcher.is_free(person, stay):
                odds[person] = weight
        odds[None] = odds[None] or 1.0
        return odds

    def _leave(self, track: Track, choice: Identity | None) -> Identity | None:
        """Take the track from its identity, and return that."""
        stay, person = track.stay, track.stay.identity
        if choice:
            self._shorten(track, choice)
        if person is None:
            return None
        if choice is None and person.stays == [stay] and not self._gallery.bags.has_others(person.slot, stay.number):
            person.founder = stay  # everyone else has left it
            return None
        self._gallery.leave(stay)
        track.offer_all()
        return person

    def _shorten(self, track: Track, choice: Identity) -> None:
        """If the stay began while another track still showed this person, its first frames keep the number they had."""
        stay = track.stay
        gone = [other for other in self._gallery.clashes(stay, choice) if not other.in_view]
        before = max(gone, key=lambda other: other.end, default=None)
        if before is None or before.end >= stay.end or before.camera != stay.camera:
            return
        if stay.identity:
            stub = self._gallery.new_stay(stay.camera, stay.start, stay.first, stay.track)
            stub.end, stub.last = before.end, before.last
            self._gallery.join(stub, stay.identity)
        stay.start, stay.first = nextafter(before.end, inf), nextafter(before.last, inf)
        if track.moment and track.moment.before[0] < stay.start:
            track.moment = None

    def _settle(self, track: Track, choice: Identity | None, chances: Odds) -> None:
        """Give a track its choice; but by `chances`, if there are any, it may abstain."""
        gallery, stay = self._gallery, track.stay
        if stay.identity:
            return
        if choice is None:
            if gallery.has_room():
                self.found(track)
            return
        look_alikes = sum(chance > _LOOK_ALIKE for person, chance in chances.items() if person) > 1
        if not look_alikes and not next(gallery.clashes(stay, choice), None):
            gallery.join(stay, choice)

    def _dissolve(self, person: Identity | None, heir: Identity | None) -> None:
        """An identity of which nothing is left goes, as part of its last track's new one if it has no other past."""
        if not person or not person.alive or person.name or self._gallery.bags.crops[person.slot].any():
            return
        if heir and not person.stays:
            self._gallery.merge(person, heir)
        elif not any(stay.live for stay in person.stays):
            self._gallery.drop(person)
            self._gallery.metric.people -= 1

    def found(self, track: Track) -> Identity:
        """Make the track a new person."""
        stay = track.stay
        self._gallery.leave(stay)
        person = self._gallery.create()
        person.founder = stay
        self._gallery.join(stay, person)
        track.offer_all()
        return person

    def publish(self, track: Track, chances: Odds | None = None, kind: Literal["decided", "split"] = "decided") -> None:
        """Bring the track's decision up to date; a change of identity or status is an event."""
        old, stay, person = track.decision, track.stay, track.stay.identity
        if person is None:
            new = Decision(track.track_id)
        elif chances is None:
            new = replace(old, identity=person.number, name=person.name, known=person.founder is not stay)
        else:
            confidence = chances.get(_present(track), 0.0)
            was_sure = old.status == "confirmed" and old.identity == person.number
            sure = confidence >= (0.5 if was_sure else self._sure) and (track.crops >= _CONFIRM_CROPS or track.pinned)
            status: Literal["confirmed", "tentative"] = "confirmed" if sure else "tentative"
            new = Decision(track.track_id, person.number, status, confidence, person.name, person.founder is not stay)
        track.decision = new
        if new.identity != old.identity or new.status != old.status or kind == "split":
            rivals = [
                (chance, other.number) for other, chance in (chances or {}).items() if other and other is not person
            ]
            chance, runner_up = max(rivals, default=(0.0, None))
            evidence = Evidence(track.crops, runner_up, chance)
            self._gallery.events.append(
                Event(
                    kind, self._gallery.timestamp, new.identity, old.identity, new.name, stay.camera, track.run, new,
                    stay.first, evidence,
                )
            )  # fmt: skip


def _present(track: Track) -> Identity | None:
    """The track's present answer, as a key of its odds."""
    person = track.stay.identity
    return None if person is None or person.founder is track.stay else person


def _loyal(track: Track, person: Identity | None, weight: float) -> float:
    return weight * _LOYALTY if track.stay.identity and person is _present(track) else weight


def _favourite(track: Track, odds: Odds) -> Identity | None:
    return max(odds, key=lambda person: _loyal(track, person, odds[person]))


def _chances(track: Track, odds: Odds, holders: dict[Identity | None, Track]) -> Odds:
    """Odds as probabilities. An identity counts for less, the better it suits another track that holds it."""
    weights = {}
    for person, weight in odds.items():
        if (rival := holders.get(person, track)) is not track:
            others = sum(each for other, each in rival.odds.items() if other is not person)
            weight /= 1 + rival.odds.get(person, 0.0) / (others or 1.0)
        weights[person] = weight**_CAUTION
    total = sum(weights.values())
    return {person: weight / total for person, weight in weights.items()}


def _jointly(odds: dict[Track, Odds]) -> dict[Track, Identity | None]:
    """The likeliest answers in which no two tracks are one person."""
    people = list({person: None for weights in odds.values() for person in weights if person})
    columns = {person: column for column, person in enumerate(people)}
    gains = np.full((len(odds), len(people) + len(odds)), 1e-300)
    for row, (track, weights) in enumerate(odds.items()):
        for person, weight in weights.items():
            gains[row, columns[person] if person else len(people) + row] = _loyal(track, person, weight)
    chosen = linear_sum_assignment(np.log(gains), maximize=True)[1].tolist()
    return {track: people[at] if at < len(people) else None for track, at in zip(odds, chosen, strict=True)}
