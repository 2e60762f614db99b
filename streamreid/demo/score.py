"""Compares the service's decisions with the scene's truth."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from streamreid.decisions import Decision, Event
from streamreid.evaluation.idf1 import idf1
from streamreid.identity.history import History
from streamreid.service.client import FrameTiming
from streamreid.synthetic.scene import Shot


class _ScoredBox(NamedTuple):
    frame: int
    """Counted within its camera."""
    place: int
    track_id: int
    person: int
    live: int | None
    rectangle: tuple[float, ...]
    """Left, top, width, height."""


class Score:
    def __init__(self) -> None:
        self._history = History()
        self._boxes: dict[str, list[_ScoredBox]] = defaultdict(list)
        self._frames: Counter[str] = Counter()
        self._timings: list[FrameTiming] = []
        self._seconds = 0.0

    def add(self, shot: Shot, decisions: Sequence[Decision], timing: FrameTiming | None) -> None:
        self._history.record(shot.camera, shot.timestamp, decisions)
        frame = self._frames[shot.camera]
        self._frames[shot.camera] += 1
        self._seconds = shot.timestamp
        if timing:
            self._timings.append(timing)
        for place, (left, top, right, bottom) in enumerate(shot.boxes.tolist()):
            rectangle = left, top, right - left, bottom - top
            box = _ScoredBox(
                frame, place, shot.track_ids[place], shot.people[place], decisions[place].identity, rectangle
            )
            self._boxes[shot.camera].append(box)

    def revise(self, events: Iterable[Event]) -> None:
        self._history.apply(events)

    def identities(self) -> dict[int, int]:
        """For each decided track, the final identity of most of its boxes."""
        votes: dict[int, Counter[int]] = defaultdict(Counter)
        for boxes, final in zip(self._boxes.values(), self._final(), strict=True):
            for box, identity in zip(boxes, final, strict=True):
                if identity is not None:
                    votes[box.track_id][identity] += 1
        return {track: counts.most_common(1)[0][0] for track, counts in sorted(votes.items())}

    def summary(self) -> str:
        cameras, identities = list(self._boxes.values()), self.identities()
        people = dict(sorted((box.track_id, box.person) for boxes in cameras for box in boxes))
        first_tracks: dict[int, int] = {}
        returns = kept = 0
        for track, person in people.items():
            if (first := first_tracks.setdefault(person, track)) != track:
                returns += 1
                kept += track in identities and identities[track] == identities.get(first)
        tracker = self._idf1([[box.track_id for box in boxes] for boxes in cameras])
        live = self._idf1([[box.live for box in boxes] for boxes in cameras])
        p50, p99 = np.percentile([1000 * timing.total for timing in self._timings], (50, 99))
        rows = {
            "People": f"{len(first_tracks)} in truth, {len(people)} tracks, {len(set(identities.values()))} identities",
            "Returns": f"{kept} of {returns} got their first number again",
            "IDF1": f"{self._idf1(self._final()):.1f} final, {live:.1f} live; the tracker alone scores {tracker:.1f}",
            "Work": f"{self._frames.total():,} frames, {sum(map(len, cameras)):,} boxes, "
            f"{sum(timing.crops for timing in self._timings):,} crops described",
            "Latency": f"{p50:.2f} ms median, {p99:.2f} ms p99, from a client's call to its decisions",
        }
        title = f"Measured on {self._seconds:.0f} s of the synthetic scene (drawn people are easier than real ones):"
        return "\n".join([title, *(f"  {name:<9}{value}" for name, value in rows.items())])

    def _final(self) -> list[list[int | None]]:
        finals = {camera: self._history.final(camera) for camera in self._boxes}
        return [[finals[camera][box.frame][box.place] for box in boxes] for camera, boxes in self._boxes.items()]

    def _idf1(self, found: Sequence[Sequence[int | None]]) -> float:
        """`found` has an id for each box of each camera."""
        true_rows, found_rows = [], []
        for boxes, ids in zip(self._boxes.values(), found, strict=True):
            rows = np.array([(box.frame, box.person, *box.rectangle) for box in boxes])
            true_rows.append(rows.copy())
            rows[:, 1] = [-1 if number is None else number for number in ids]
            found_rows.append(rows)
        return idf1(true_rows, found_rows)
