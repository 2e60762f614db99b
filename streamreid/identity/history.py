"""The final identities of a recording: each frame's decisions, with every later revision applied."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from streamreid.decisions import Decision, Event, TrackId

_Frame = list[int | None]


class History:
    """After each frame, call `record` and then `apply`. It takes each camera to have one tracker run."""

    def __init__(self) -> None:
        self._frames: dict[str, list[_Frame]] = defaultdict(list)
        self._boxes: dict[tuple[str | None, TrackId], list[tuple[float, _Frame, int]]] = defaultdict(list)
        self._merged: dict[int | None, int | None] = {}

    def record(self, camera: str, timestamp: float, decisions: Sequence[Decision]) -> None:
        frame = [decision.identity for decision in decisions]
        self._frames[camera].append(frame)
        for place, decision in enumerate(decisions):
            self._boxes[camera, decision.track_id].append((timestamp, frame, place))

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.kind == "merged":
                self._merged[event.previous] = event.identity
            elif event.decision and event.since is not None:
                for timestamp, frame, place in reversed(self._boxes[event.camera, event.decision.track_id]):
                    if timestamp < event.since:
                        break
                    if event.until is None or timestamp <= event.until:
                        frame[place] = event.identity

    def final(self, camera: str) -> list[list[int | None]]:
        """For each recorded frame, the identity of each box."""
        return [[self._resolved(identity) for identity in frame] for frame in self._frames[camera]]

    def _resolved(self, identity: int | None) -> int | None:
        while identity in self._merged:
            identity = self._merged[identity]
        return identity
