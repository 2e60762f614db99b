"""Keeps the sub-labels of Frigate's events in step with the names in the log of visits.

The rules:
- Only an event that has ended is labelled. Frigate does not look for a face on an object that has a sub-label.
- A name is written at once if the match is sure. A likely one waits until hindsight has had its late look.
- An event is read just before it is written. A label that is not ours, or ours that someone has cleared, is final.
- Our own labels follow the log: they are corrected, and withdrawn.
"""

import re
from collections import defaultdict
from collections.abc import Container

from streamreid.identity.tuning import Tuning
from streamreid.service.link_status import LinkStatus
from streamreid.service.manager import Manager
from streamreid.visits.answers import Visit
from streamreid_plugins.frigate.api import Api
from streamreid_plugins.frigate.ledger import DOUBTED, NOT_OURS, Ledger
from streamreid_plugins.frigate.messages import EVENT_ID
from streamreid_plugins.frigate.signature import is_ours, mark, signed_score

# The confidence from which a name is written at once, and after the late review. Both were chosen on `corridors`.
_SURE, _LIKELY = 0.92, 0.4
_REVIEWED = Tuning().late + 30.0  # seconds after a visit, by when that review is over
_SETTLE = 6.0  # seconds after a visit, by when its track has ended and hindsight has had a first look at it
_PAUSE = 5.0  # seconds before an event is read again: Frigate shows a label only a moment after it has taken it
_LONGEST_PAUSE = 20.0  # seconds before another look at an event that failed, or whose name is not sure yet
_BATCH = 200  # events between two looks at the log, so that a long backlog writes no stale names
_NAME_LENGTH = 100  # Frigate's limit
_SWEEP = 3600.0  # seconds between two looks for visits that have run out


class Labels:
    """`keep` is the seconds for which the log keeps a visit."""

    def __init__(self, service: Manager, api: Api, ledger: Ledger, status: LinkStatus, keep: float) -> None:
        self._service, self._api, self._ledger, self._status, self._keep = service, api, ledger, status, keep
        self._cursor: str | None = None
        self._visits: dict[int, Visit] = {}
        self._holders: dict[str, set[int]] = defaultdict(set)  # the visits of each event
        self._open: dict[str, None] = {}  # events that may need another label, oldest first
        self._resting: dict[str, tuple[float, float]] = {}  # from and until when
        self._swept = 0.0

    def work(self, cameras: Container[str], now: float) -> None:
        """If Frigate fails, this raises, and what is left is done by a later call."""
        if abs(now - self._swept) > _SWEEP or self._cursor is None:
            self._sweep(now)
        self._read_log(cameras)
        self._resting = {event: rest for event, rest in self._resting.items() if rest[0] <= now < rest[1]}
        for event in [event for event in reversed(self._open) if event not in self._resting][:_BATCH]:
            if self._settle(event, now):
                del self._open[event]
        if not self._open:
            self._status.recover()

    def _settle(self, event: str, now: float) -> bool:
        """Bring an event's label a step nearer to the log. Returns whether it needs nothing more."""
        visits = [self._visits[each] for each in self._holders.get(event, ())]
        visit, noted = _main_visit(visits), self._ledger.mark_of(event)
        name = visit.name[:_NAME_LENGTH] if visit and visit.name else None
        unwritten = noted in (None, DOUBTED)
        if noted == NOT_OURS or (noted == mark(event, name) if name else unwritten):
            return True
        seen = max((each.last for each in visits), default=now - _SETTLE)
        if (age := abs(now - seen)) < _SETTLE:
            self._resting[event] = now, seen + _SETTLE
            return False
        confidence = self._confidence(visit, event, noted) if visit and name else 0.0
        if confidence < (_LIKELY if age > _REVIEWED else _SURE):
            name = None
        if name or not unwritten:
            self._resting[event] = now, now + _LONGEST_PAUSE  # if this fails, the others get their turn first
            self._write(event, name, confidence, seen, unwritten)
            self._resting[event] = now, now + _PAUSE
            self._status.recover()
        elif age > _REVIEWED:
            self._ledger.set_mark(event, DOUBTED, seen)
            return True
        else:
            self._resting[event] = now, now + min(max(age / 4, _PAUSE), _LONGEST_PAUSE)
        return False

    def _confidence(self, visit: Visit, event: str, noted: int | None) -> float:
        """The log's own figure dates from before any merge. It is all there is of old visits, and after a restart."""
        present = self._service.confidence(visit.identity, visit.camera, event)
        return present if present is not None else 0.0 if noted == DOUBTED else visit.confidence

    def _write(self, event: str, name: str | None, confidence: float, seen: float, unwritten: bool) -> None:
        stored = self._api.event(event)
        if stored is None:
            self._status.drop("a label, for an event that Frigate has not kept: turn on its snapshots or recordings")
            self._ledger.set_mark(event, NOT_OURS, seen)
            return
        if stored.end_time is None:
            return
        score = stored.data.sub_label_score if stored.data else None
        if not (is_ours(event, stored.sub_label, score) if stored.sub_label else unwritten):
            self._ledger.set_mark(event, NOT_OURS, seen)
            return
        if name != stored.sub_label:
            self._api.set_label(event, name, signed_score(event, name, confidence) if name else None)
            self._status.handled += 1
        self._ledger.set_mark(event, mark(event, name) if name else None, seen)

    def _read_log(self, cameras: Container[str]) -> None:
        while True:
            changes = self._service.changes(self._cursor)
            if changes.reset:
                self._visits.clear()
                self._holders.clear()
                self._open = dict.fromkeys(self._ledger.labelled())
            for gone in changes.removed:
                self._open |= dict.fromkeys(self._remove(gone))
            for visit in changes.visits:
                self._open |= dict.fromkeys(self._remove(visit.id))
                if visit.zone is None and visit.camera in cameras:
                    self._visits[visit.id] = visit
                    for event in _events(visit):
                        self._holders[event].add(visit.id)
                        self._open[event] = None
            self._cursor = changes.cursor
            if not changes.more:
                return

    def _remove(self, visit: int) -> list[str]:
        events = _events(self._visits.pop(visit)) if visit in self._visits else []
        for event in events:
            self._holders[event].discard(visit)
            if not self._holders[event]:
                del self._holders[event]
        return events

    def _sweep(self, now: float) -> None:
        """A visit that merely runs out leaves its label behind."""
        self._swept = now
        self._ledger.drop_labels(now - self._keep)
        for visit in [visit for visit in self._visits.values() if visit.last < now - self._keep]:
            self._remove(visit.id)


def _events(visit: Visit) -> list[str]:
    return [track for track in visit.tracks if isinstance(track, str) and re.match(EVENT_ID, track)]


def _main_visit(visits: list[Visit]) -> Visit | None:
    """One of the person whom an event showed for most of its time. It has several if the tracker swapped people."""
    seconds: dict[int, float] = defaultdict(float)
    for visit in visits:
        seconds[visit.identity] += visit.last - visit.first + 1e-3
    return next((visit for visit in visits if 2 * seconds[visit.identity] > sum(seconds.values())), None)
