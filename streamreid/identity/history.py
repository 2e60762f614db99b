"""The final identities of a recording: each frame's decisions, with every later revision applied."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf
from operator import itemgetter

from streamreid.decisions import Decision, Event, TrackId

_Frame = list[int | None]
_Mark = tuple[int, float]
"""A lap and a timestamp; see `Event.laps`."""


class History:
    """After each frame, call `record` and then `apply`. It takes each camera to have one tracker run at a time."""

    def __init__(self) -> None:
        self._frames: dict[str, list[_Frame]] = defaultdict(list)
        self._marks: dict[str, _Mark] = {}
        self._boxes: dict[tuple[str | None, TrackId], list[tuple[_Mark, _Frame, int]]] = defaultdict(list)
        self._merged: dict[int | None, int | None] = {}

    def record(self, camera: str, timestamp: float, decisions: Sequence[Decision]) -> None:
        frame = [decision.identity for decision in decisions]
        self._frames[camera].append(frame)
        if decisions:
            lap, last = self._marks.get(camera, (0, -inf))
            mark = self._marks[camera] = lap + bool(timestamp <= last), float(timestamp)
            for place, decision in enumerate(decisions):
                self._boxes[camera, decision.track_id].append((mark, frame, place))

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.kind == "merged":
                self._merged[event.previous] = event.identity
            elif event.decision and event.since is not None:
                boxes = self._boxes[event.camera, event.decision.track_id]
                last = (inf, inf) if event.until is None else (event.laps[1], event.until)
                start = bisect_left(boxes, (event.laps[0], event.since), key=itemgetter(0))
                for _, frame, place in boxes[start : bisect_right(boxes, last, key=itemgetter(0))]:
                    frame[place] = event.identity

    def final(self, camera: str) -> list[list[int | None]]:
        """For each recorded frame, the identity of each box."""
        return [self._resolved(frame) for frame in self._frames[camera]]

    def _resolved(self, frame: _Frame) -> _Frame:
        result = list(frame)
        for place, identity in enumerate(frame):
            if identity in self._merged:
                while identity in self._merged:
                    identity = self._merged[identity]
                # An operator may merge two people who were side by side longer ago than the engine remembers.
                result[place] = None if identity in result else identity
        return result
