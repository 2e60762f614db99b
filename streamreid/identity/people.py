"""Lists, enrols, names, merges and forgets people."""

from collections import defaultdict

import numpy as np

from streamreid.crops import checked_label
from streamreid.decisions import Event, Match, Person, Sighting, TrackId
from streamreid.errors import InputError
from streamreid.features.describer import Samples
from streamreid.features.tone import Tone
from streamreid.identity import bags
from streamreid.identity.metric import SITE
from streamreid.identity.site import Site
from streamreid.identity.tracks import Identity


class People:
    def __init__(self, site: Site) -> None:
        self._site, self._gallery = site, site.gallery

    def __len__(self) -> int:
        return len(self._gallery.identities)

    def identities(self) -> list[int]:
        return sorted(self._gallery.identities)

    def all(self) -> list[Person]:
        return [self.get(identity) for identity in self.identities()]

    def get(self, identity: int) -> Person:
        person = self._gallery.find(identity)
        stays = sorted(person.stays, key=lambda stay: stay.start)
        sightings = tuple(Sighting(stay.camera, stay.first, stay.last) for stay in stays)
        return Person(
            person.number, person.name, int(np.count_nonzero(self._gallery.bags.crops[person.slot])), sightings
        )

    @property
    def tone(self) -> np.ndarray:
        """The colour correction for pictures that came from no camera: that of all cameras together."""
        tone = Tone()
        for camera in self._site.cameras.values():
            tone.histograms += camera.tone.histograms
        tone.refresh()
        return tone.curves

    def enroll(self, name: str, samples: Samples) -> int:
        """Add a named person from their described pictures."""
        checked_label(name, "a person's name")
        gallery = self._gallery
        gallery.check_room_for_name()
        groups = self._groups(samples)
        if not gallery.has_room():
            raise InputError("the gallery is full of people in view; try again later")
        person = gallery.create()
        for view, vectors in groups.items():
            gallery.metric.learn_mean(view, vectors.mean(axis=0), 1.0)
            for chunk in np.array_split(vectors, min(len(vectors) // 4 + 1, bags.SIZE // 2)):
                raw = chunk.mean(axis=0)
                gallery.bags.put(person.slot, raw, self._embed(raw, view), view, 0, float(len(chunk)))
        self.rename(person.number, name)
        return person.number

    def enroll_track(self, camera: str, track_id: TrackId, name: str) -> int:
        """Name the person on a live track. If the track is only perhaps someone known, it becomes a new person."""
        checked_label(name, "a person's name")
        site = self._site
        tracks = site.cameras[camera].tracks.values() if camera in site.cameras else ()
        found = [track for track in tracks if str(track.track_id) == str(track_id)]
        if not found:
            raise InputError(f"camera {camera!r} has no live track {track_id!r}")
        track = max(found, key=lambda track: track.frame)
        if not track.crops:
            raise InputError(f"no picture of track {track_id!r} has come yet")
        self._gallery.check_room_for_name()
        person = track.stay.identity
        guessed = track.decision.known and track.decision.status != "confirmed"
        if person is None or (person.name != name and (guessed or (person.name and not track.pinned))):
            person = site.assigner.found(track)
        track.pinned = True
        site.assigner.publish(track, {person: 1.0, None: 1.0})
        site.fusion.contribute(track)
        self.rename(person.number, name)
        return person.number

    def rename(self, identity: int, name: str | None) -> None:
        """Name a person, who then never expires; None takes the name away."""
        person = self._gallery.find(identity)
        if name is not None:
            checked_label(name, "a person's name")
            if person.name is None:
                self._gallery.check_room_for_name()
        self._gallery.set_name(person, name)
        for track in self._site.tracks_of(person):
            self._site.assigner.publish(track)
        self._gallery.events.append(Event("named", self._gallery.timestamp, identity, name=name))

    def merge(self, source: int, target: int) -> None:
        """Make `source` part of `target`, which keeps its number and, if it has one, its name."""
        one, other = self._gallery.find(source), self._gallery.find(target)
        if one is other:
            raise InputError(f"identity {source} cannot be merged with itself")
        for stay in one.stays:
            if stay.live and any(
                clash.live and clash.camera == stay.camera for clash in self._gallery.clashes(stay, other)
            ):
                raise InputError(f"identities {source} and {target} are both on tracks of camera {stay.camera!r} now")
        self._site.merge(one, other)
        for track in self._site.tracks_of(other):
            track.pinned = True

    def forget(self, identity: int) -> None:
        """Delete a person. If they are still in view, they come back as someone new."""
        person = self._gallery.find(identity)
        tracks = self._site.tracks_of(person)
        self._gallery.drop(person, forgotten=True)
        for track in tracks:
            track.restart(track.stay)
            self._site.assigner.publish(track)

    def search(self, samples: Samples, count: int = 10) -> list[Match]:
        """The people most like the pictures, which all show one person; the likeliest first."""
        view, vectors = max(self._groups(samples).items(), key=lambda group: len(group[1]))
        query, matcher = self._embed(vectors.mean(axis=0), view), self._site.matcher
        people = matcher.candidates(query, 2 * count)
        ratios = matcher.ratios(query, view, float(len(vectors)), people).tolist()
        # The pictures are taken to show someone of the gallery as likely as not.
        total = sum(ratios) + len(self)
        ranked: list[tuple[float, Identity]] = sorted(zip(ratios, people, strict=True), key=lambda pair: -pair[0])
        return [Match(self.get(person.number), ratio / total) for ratio, person in ranked[:count]]

    def _groups(self, samples: Samples) -> dict[int, np.ndarray]:
        """The vectors of the colour pictures and of the grey ones, by view."""
        if not len(samples):
            raise InputError("at least one picture is needed")
        self._site.accept(samples)
        rows = defaultdict(list)
        for row, grey in enumerate(samples.grey.tolist()):
            rows[SITE + grey].append(row)
        return {view: samples.vectors[chosen] for view, chosen in rows.items()}

    def _embed(self, vector: np.ndarray, view: int) -> np.ndarray:
        return self._gallery.metric.embed(vector[None], view)[0]
