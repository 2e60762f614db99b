"""Turns decisions and the gallery's changes into events."""

from collections import deque
from typing import Literal

from streamreid.decisions import Decision, Event, Evidence, Status
from streamreid.identity.gallery.changes import Change, Dropped, Merged, Moved
from streamreid.identity.gallery.stays import Identity, Span
from streamreid.identity.tracking.following import Track

_UNTAKEN = 100_000  # events kept for a caller who never takes them


class Events:
    def __init__(self) -> None:
        self._queue: deque[Event] = deque(maxlen=_UNTAKEN)
        self.timestamp = 0.0
        """Of the latest frame."""

    def take(self) -> list[Event]:
        events = list(self._queue)
        self._queue.clear()
        return events

    def decided(
        self, kind: Literal["decided", "split"], span: Span, old: Decision, new: Decision, evidence: Evidence
    ) -> None:
        assert span.track
        self._queue.append(
            Event(
                kind, self.timestamp, new.identity, old.identity, new.name, span.camera, span.track[0], new,
                span.first.timestamp, evidence, laps=(span.first.lap, 0),
            )
        )  # fmt: skip

    def ended(self, track: Track, timestamp: float, last: Decision) -> None:
        self._queue.append(Event("ended", timestamp, last.identity, None, last.name, track.camera, track.run, last))

    def named(self, identity: Identity) -> None:
        self._queue.append(Event("named", self.timestamp, identity.number, name=identity.name))

    def changed(self, change: Change, confidence: float = 0.0, confirmed: bool = False) -> None:
        """The confidence is that of a stay which has moved."""
        if isinstance(change, Merged):
            self._queue.append(Event("merged", self.timestamp, change.target.number, change.source, change.target.name))
        elif isinstance(change, Dropped):
            self._queue.append(Event("forgotten" if change.forgotten else "expired", self.timestamp, change.number))
        else:
            person = change.stay.identity if isinstance(change, Moved) else None
            self._revised(change.span, change.previous, person, "confirmed" if confirmed else "tentative", confidence)

    def _revised(
        self, span: Span, previous: int | None, person: Identity | None, status: Status, confidence: float
    ) -> None:
        assert span.track
        run, track_id = span.track
        decision = Decision(track_id, person.number, status, confidence, person.name) if person else Decision(track_id)
        self._queue.append(
            Event(
                "revised" if person else "retracted", self.timestamp, decision.identity, previous, decision.name,
                span.camera, run, decision, span.first.timestamp, None, span.last.timestamp,
                (span.first.lap, span.last.lap),
            )
        )  # fmt: skip
