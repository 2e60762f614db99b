"""Judges live matches against the truth."""

from collections import Counter, defaultdict

from streamreid import Decision


class Matches:
    """A match is right if most of the boxes published under that number until then showed this person."""

    def __init__(self) -> None:
        self._shown = defaultdict(Counter)
        self._first_tracks = {}
        self.returns = set()
        """The tracks of people who were on another track before."""
        self.confirmed = {}
        """For each track and number that was confirmed as someone known: whether that was right."""
        self.claims = []
        """The confidence of each change to a match, and whether it was right."""
        self._last = {}

    def add(self, camera: str, person: int, decision: Decision) -> None:
        track, shown = (camera, decision.track_id), self._shown[decision.identity]
        if self._first_tracks.setdefault(person, track) != track:
            self.returns.add(track)
        if decision.known and shown:
            right = shown.most_common(1)[0][0] == person
            if decision.status == "confirmed":
                self.confirmed.setdefault((track, decision.identity), right)
            if self._last.get(track) != decision:
                self.claims.append((decision.confidence, right))
        self._last[track] = decision
        shown[person] += 1

    def merge(self, source: int, target: int) -> None:
        self._shown[target].update(self._shown.pop(source, ()))

    @property
    def wrong(self) -> int:
        return len(self.confirmed) - sum(self.confirmed.values())

    @property
    def recognised(self) -> int:
        """The returns that were rightly confirmed."""
        return len(self.returns & {track for (track, _), right in self.confirmed.items() if right})
