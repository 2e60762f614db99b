"""How many crops the service takes on. Under overload it describes less, so that it can still decide every frame.

The rules:
- New frames wait while the crops that were asked for would already keep the loop busy for a while.
- A frame that was held up behind other cameras gets only the crops that fit a share of the loop's time. Otherwise
  overload would feed itself, as a camera that is served seldom has more crops due at each turn.
- Once crops have had to queue for a pool's workers, a frame gets only those that the pool can finish before the next.
- A lone camera is never rationed, so it gets the engine's own decisions however slow the machine is.
"""

from concurrent.futures import Future
from math import inf
from typing import Any

from streamreid.service.budget import TimeBudget, UnitCost

_SHARE = 0.4  # of the loop's time, which crops still get however far behind it is
# Seconds of work in crops on their way that hold back new frames. No one camera counts for more than a quarter, and
# none for longer than a slow network's round trip, so a client that never answers holds back nobody.
_IN_FLIGHT, _ROUND_TRIP = 0.012, 0.02
_BACKLOG = 0.025  # seconds of work that a busy pool may hold: less than a frame's period at 30 a second
_CROWDED = 1.0  # seconds for which a pool counts as busy after it had more than that


class CropRation:
    """`now` is on the service's clock. A camera has at most one frame whose crops are wanted."""

    def __init__(self) -> None:
        self.budget = TimeBudget(_SHARE)
        """Of the loop's own time."""
        self._asked: dict[str, tuple[float, int]] = {}  # by camera: when, and how many
        self._pooled: dict[str, tuple[Future[Any], int]] = {}
        self._pool_cost = UnitCost()
        self._pool_since = self._crowded_at = -inf

    def has_room(self, now: float) -> bool:
        """Whether a new frame may be begun."""
        if len(self._asked) < 4:
            return True
        most = _IN_FLIGHT / self.budget.cost.seconds / 4
        return sum(min(count / most, 1) for count in self._on_their_way(now)) < 4

    def allowance(self, now: float, held_up: bool) -> int | None:
        """The most crops for a new frame, or None for all that it wants."""
        most = self.budget.allowance(now) if held_up else None
        if self._pooled and (room := self._pool_room(now)) is not None:
            return room if most is None else min(most, room)
        return most

    def note_asked(self, camera: str, count: int, now: float) -> None:
        self._asked[camera] = now, count

    def note_pooled(self, camera: str, described: Future[Any], count: int, now: float) -> None:
        if not self._pooled:
            self._pool_since = now
        self._pooled[camera] = described, count

    def note_described(self, count: int, now: float) -> None:
        """The pool has finished some crops. While all its workers are busy, the time since the last is their cost."""
        self._pool_cost.note(count, now - self._pool_since)
        self._pool_since = now

    def release(self, camera: str) -> None:
        """The camera's crops are no longer awaited, from its client or from the pool."""
        self._asked.pop(camera, None)
        self._pooled.pop(camera, None)

    def _on_their_way(self, now: float) -> list[int]:
        return [count for when, count in self._asked.values() if now - when < _ROUND_TRIP]

    def _pool_room(self, now: float) -> int | None:
        on_their_way = self._on_their_way(now)
        held = sum(on_their_way) + sum(count for _, count in self._pooled.values())
        room = int(_BACKLOG / self._pool_cost.seconds) - held
        queued = any(not (described.running() or described.done()) for described, _ in self._pooled.values())
        if queued and room < 0:
            self._crowded_at = now
        if now - self._crowded_at > _CROWDED:
            return None
        return max(room, 0 if queued or on_their_way else 1)  # a worker may be idle, however slow the others are
