"""Gives our identities the names of the faces that Frigate has recognised.

The rules:
- Only a face names someone: no logo, no class, and no label that we wrote.
- A name that the user gave in streamreid stands. If they rename a face's person, that face then means the new name.
- Where a face contradicts a confirmed match with another face's person, or Frigate changes its mind, one of the two is
  wrong. The visit is then set apart with no name, so that neither name spreads from it.
"""

from dataclasses import dataclass

from streamreid.decisions import Decision
from streamreid.errors import InputError
from streamreid.names import plain
from streamreid.service.manager import Manager
from streamreid_plugins.frigate.camera import TrackedPerson
from streamreid_plugins.frigate.ledger import Ledger
from streamreid_plugins.frigate.messages import FrigateConfig, Tracked, Update
from streamreid_plugins.frigate.signature import is_ours

_STEADY = 3.0  # seconds for which a face must stand while its person is in view: Frigate goes on looking at it
_RETRY = 1.0  # seconds
_REMEMBERED = 1_000  # faces whose events have not ended, or have not begun


@dataclass(slots=True)
class _Face:
    name: str
    due: float
    """When to act on it next."""
    given: str | None = None
    """The face by which this event has named someone."""
    founded: bool = False
    """Nobody had that name before."""
    disputed: bool = False


class Faces:
    def __init__(self, service: Manager, ledger: Ledger) -> None:
        self._service, self._ledger = service, ledger
        self._faces: dict[str, _Face] = {}

    def note_update(self, update: Update, config: FrigateConfig, now: float) -> None:
        if update.type == "face" and (update.score or 0.0) >= config.face_recognition.recognition_threshold:
            self._note(update.id, update.name, now)

    def note_label(self, tracked: Tracked, config: FrigateConfig, now: float) -> None:
        """For a face whose update was missed, or that another program recognised. Labels lag behind updates."""
        name, score = tracked.named
        if not name or tracked.id in self._faces or config.classifies_people:
            return
        if name not in tracked.attributes and not is_ours(tracked.id, name, score):  # a logo is also an attribute
            self._note(tracked.id, name, now)

    def act(self, person: TrackedPerson, now: float, last: bool) -> None:
        """Name the person if it is time to. At the `last` chance, an `InputError` says why that was not possible."""
        event = person.tracked.id
        face = self._faces.pop(event, None) if last else self._faces.get(event)
        if not face or face.disputed or face.given == face.name or (now < face.due and not last):
            return
        face.due = now + _RETRY
        try:
            self._name(face, person.tracked, person.decision or Decision(event))
        except InputError:
            if last or face.disputed:
                raise

    def tidy(self) -> None:
        """Erase the faces of people who have been forgotten, or have lost their names."""
        for identity in self._ledger.identities():
            if self._name_of(identity) is None:
                self._ledger.drop_identity(identity)

    def _note(self, event: str, name: str | None, now: float) -> None:
        if not name or plain(name) in ([], ["unknown"]):
            return
        face = self._faces.setdefault(event, _Face(name, now + _STEADY))
        if face.name != name:
            face.name, face.due = name, now + _STEADY
        if len(self._faces) > _REMEMBERED:
            del self._faces[next(iter(self._faces))]

    def _name(self, face: _Face, tracked: Tracked, decision: Decision) -> None:
        name = self._meaning(face.name)
        other = decision.name if decision.name and plain(decision.name) != plain(name) else None
        if other and (decision.status == "confirmed" or not decision.known):
            face.disputed = True
            self._dispute(face, tracked, decision, other)
            raise InputError(f"Frigate's face contradicts the name of person {decision.identity}, and was not used")
        enrolled = self._service.enroll_track(tracked.camera, tracked.id, name)
        face.given, face.founded = face.name, enrolled.outcome != "added"
        self._ledger.set_identity(face.name, int(enrolled))

    def _dispute(self, face: _Face, tracked: Tracked, decision: Decision, other: str) -> None:
        assert decision.identity is not None
        ours = face.given is not None and plain(face.given) == plain(other)
        if ours and face.founded:
            self._service.rename(decision.identity, None)
            return
        by_user = decision.confidence == 1.0 or not decision.known
        by_face = any(self._service.current(each) == decision.identity for each in self._ledger.identities())
        if ours or (by_face and not by_user):
            for visit in self._service.visits(cameras=[tracked.camera], identity=decision.identity, newest=20):
                if visit.zone is None and tracked.id in visit.tracks:
                    self._service.detach(visit.id)

    def _meaning(self, face: str) -> str:
        identity = self._ledger.identity_of(face)
        return (identity and self._name_of(identity)) or face

    def _name_of(self, identity: int) -> str | None:
        try:
            return self._service.person(self._service.current(identity)).name
        except InputError:
            return None
