"""Follows one camera's tracks from frame to frame: their starts, their risky moments and their ends."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from streamreid import limits
from streamreid.decisions import TrackId
from streamreid.features.jit import kernel
from streamreid.identity.tracking.sampling import SCHEDULE, USUAL, Plan
from streamreid.identity.tracking.sights import SIGHT, doubled
from streamreid.identity.tuning import Tuning

TIMEOUT = 5.0
"""Seconds without a box after which a track has ended."""
_SPARSE_STEPS = 3.0  # a camera that sends few frames may miss this many instead
_LONGEST_TIMEOUT = 45.0
_SWEEP = 0.25  # seconds between two looks for ended tracks
_SPEED_SECONDS = 0.5  # over which a track's speed is taken
_STRIDES, _LONGEST_STRIDE = 500.0, 0.25  # over which their mean is taken; box heights
_SHAPES, _WIDEST = 5000.0, 2.0  # the same for the boxes' width over their height
LATEST, BEFORE, AT = range(3)
"""A track's sights: its latest, and those on either side of the riskiest moment since its last crop."""


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    camera: str
    run: str
    track_id: TrackId
    slot: int
    """Its row in its follower's arrays."""


class Moment(Struct, frozen=True, gc=False):
    """Two consecutive sights of a track, between which the tracker may have passed to another person."""

    calm: bool
    """The track has had no gap and touched no other box since its last crop."""
    odds: float
    """Of a swap, by the boxes alone."""
    sights: np.ndarray


def timeout_after(step: float) -> float:
    """The seconds for which a camera's tracks may go unseen, if its last two frames were a `step` apart."""
    return TIMEOUT if _SPARSE_STEPS * step < TIMEOUT else min(_SPARSE_STEPS * step, _LONGEST_TIMEOUT)


class Follower:
    def __init__(self, camera: str, tuning: Tuning) -> None:
        self._camera, self._tuning = camera, tuning
        self.tracks: dict[tuple[str, TrackId], Track] = {}
        self.in_view: list[Track] = []
        """One for each box of the latest frame."""
        self._shown: tuple[str, list[TrackId]] | None = None  # their run and ids
        self._slots = np.empty(0, np.int64)
        self.sights = np.zeros((16, 3), SIGHT)
        self.schedule = np.zeros(16, SCHEDULE)
        self._free = list(range(16))
        self.elapsed = self._swept = self._step = 0.0
        self.timeout = TIMEOUT
        self.usual = np.zeros(1, USUAL)
        self._lap, self._timestamp = 0, -np.inf

    def pace(self, step: float) -> float:
        """The seconds of footage in a step of the clock.

        Frames that come faster than cameras run are from a file, whose own rate shows in how far its people move.
        """
        least = self._tuning.least_step
        if step > least:
            return step
        return least if step > 0.9 * least else max(least, self.usual["stride"].item() / self._tuning.walking)

    def slots(self, run: str, track_ids: list[TrackId], step: float) -> np.ndarray:
        """The slot of each track, or -1 for one that begins with this frame."""
        if step <= self.timeout and self._shown == (run, track_ids):
            return self._slots
        tracks = self.tracks if step <= self.timeout else {}
        return np.array([track.slot if (track := tracks.get((run, each))) else -1 for each in track_ids])

    def advance(self, step: float) -> list[Track]:
        """Move on to the next frame. Returns the tracks that have timed out, which the caller must `end`."""
        self._step = step = self.pace(step)
        self.elapsed += step
        timeout, self.timeout = self.timeout, timeout_after(step)
        if step > timeout:
            return list(self.tracks.values())
        excess = len(self.tracks) - limits.LIVE_TRACKS_PER_CAMERA
        if len(self.tracks) == len(self.in_view) or (self.elapsed - self._swept < _SWEEP and excess <= 0):
            return []
        self._swept, unseen = self.elapsed, (self.elapsed - self.sights["elapsed"][:, LATEST]).tolist()
        oldest = sorted(self.tracks.values(), key=lambda track: -unseen[track.slot])
        return [track for rank, track in enumerate(oldest) if rank < excess or unseen[track.slot] > timeout]

    def follow(self, plan: Plan, now: float) -> tuple[np.ndarray, list[Track]]:
        """Take in a frame that has boxes. Returns the slot of each box, and the tracks that began."""
        self._lap += plan.timestamp <= self._timestamp
        self._timestamp = plan.timestamp
        begun = []
        if self._shown != (shown := (plan.run, plan.track_ids)):
            self._shown, self.in_view = shown, []
            for track_id in plan.track_ids:
                if (track := self.tracks.get((plan.run, track_id))) is None:
                    begun.append(track := self._begin(plan.run, track_id))
                self.in_view.append(track)
            self._slots = np.array([track.slot for track in self.in_view])
        slots = self._slots
        _move(
            self.sights, self.schedule, self.usual, slots, plan.boxes, plan.measures, now, self.elapsed, self._step,
            plan.timestamp, self._lap, self._tuning.array,
        )  # fmt: skip
        return slots, begun

    def attach(self, track: Track, row: int) -> None:
        """Note the row of a track's present stay."""
        self.schedule["row"][track.slot] = row

    def see_nobody(self) -> None:
        """Take in a frame without boxes."""
        self._shown, self.in_view = None, []

    def _begin(self, run: str, track_id: TrackId) -> Track:
        if not self._free:
            self._free = list(range(len(self.schedule), 2 * len(self.schedule)))
            self.sights, self.schedule = doubled(self.sights), doubled(self.schedule)
        track = self.tracks[run, track_id] = Track(self._camera, run, track_id, self._free.pop())
        return track

    def end(self, track: Track) -> None:
        del self.tracks[track.run, track.track_id]
        if track in self.in_view:
            self._shown, self.in_view = None, [other for other in self.in_view if other is not track]
        self.sights[track.slot], self.schedule[track.slot] = 0, 0
        self._free.append(track.slot)

    def moment(self, track: Track) -> Moment:
        """The riskiest moment since the track's last crop."""
        sights = np.empty(2, SIGHT)
        return Moment(*_moment(self.schedule, self.sights, track.slot, sights), sights)

    def rest(self, track: Track, wait: float, weight: float) -> None:
        """Note that a crop was just taken of a track with so much `weight`, and the seconds until its next."""
        _rest(self.schedule, self.sights, track.slot, wait, weight)


@kernel
def _moment(schedule: np.ndarray, sights: np.ndarray, slot: int, pair: np.ndarray) -> tuple[bool, float]:
    pair[0], pair[1] = sights[slot, BEFORE], sights[slot, AT]
    return not schedule[slot].risk, schedule[slot].odds


@kernel
def _rest(schedule: np.ndarray, sights: np.ndarray, slot: int, wait: float, weight: float) -> None:
    entry, sight = schedule[slot], sights[slot, LATEST]
    entry.elapsed, entry.x, entry.y = sight.elapsed, sight.x, sight.y
    entry.wait, entry.weight, entry.risk, entry.odds = wait, weight, 0.0, 0.0


@kernel
def _move(
    sights: np.ndarray,
    schedule: np.ndarray,
    usuals: np.ndarray,
    slots: np.ndarray,
    boxes: np.ndarray,
    measures: np.ndarray,
    now: float,
    elapsed: float,
    step: float,
    timestamp: float,
    lap: int,
    tuned: np.ndarray,
) -> None:
    tuning, usual = tuned[0], usuals[0]
    for index, slot in enumerate(slots):
        sight, entry, measure, box = sights[slot, LATEST], schedule[slot], measures[index], boxes[index]
        unseen = elapsed - sight.elapsed
        x, y, height, dx, dy = sight.x, sight.y, sight.height, sight.dx, sight.dy
        risk = measure.contact if measure.contact > tuning.touch else 0.0
        if unseen > min(1.5 * step, tuning.gap) and sight.elapsed:
            risk = max(risk, min(unseen / tuning.gap, 1.0))
        jolt = 0.0
        if not measure.fault:
            x, y, height = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, box[3] - box[1]
            usual.boxes = min(usual.boxes + 1, _SHAPES)
            usual.aspect += (min((box[2] - box[0]) / height, _WIDEST) - usual.aspect) / usual.boxes
            if sight.height:
                if unseen < 1.5 * step:
                    moved = min(np.hypot(x - sight.x, y - sight.y) / height, _LONGEST_STRIDE)
                    usual.moves = min(usual.moves + 1, _STRIDES)
                    usual.stride += (moved - usual.stride) / usual.moves
                share = min(unseen / _SPEED_SECONDS, 1.0)
                dx, dy = dx + share * ((x - sight.x) / unseen - dx), dy + share * ((y - sight.y) / unseen - dy)
                jolt = tuning.jolt * (abs(dx - entry.dx) + abs(dy - entry.dy)) / height
                jolt += tuning.growth * abs(np.log(height / entry.height))
                entry.dx, entry.dy = entry.dx + share * (dx - entry.dx), entry.dy + share * (dy - entry.dy)
                entry.height += share * (height - entry.height)
            else:
                entry.height = height
        odds = (tuning.calm_swap + tuning.risky_swap * risk) * np.exp(min(jolt, 4.0))
        entry.risk = max(entry.risk, risk)
        riskiest = odds >= entry.odds
        if riskiest:
            entry.odds = odds
            sights[slot, BEFORE] = sight
        sight.x, sight.y, sight.height, sight.dx, sight.dy = x, y, height, dx, dy
        sight.zone = sight.zone if measure.fault else measure.zone
        sight.time, sight.elapsed, sight.timestamp, sight.lap = now, elapsed, timestamp, lap
        if riskiest:
            sights[slot, AT] = sight
