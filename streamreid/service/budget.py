"""Rations one kind of work to a share of the loop's time."""

_SAVED = 0.01  # seconds, the most that can be put by
_PIECES = 50  # over which their cost is averaged


class TimeBudget:
    def __init__(self, share: float) -> None:
        self._share = share
        self._cost = 0.0005  # seconds for one piece of the work
        self._credit = self._counted = 0.0

    def allowance(self, now: float) -> int:
        """How many pieces there is time for."""
        earned, self._counted = self._share * (now - self._counted), now
        self._credit = min(self._credit + earned, max(_SAVED, self._cost))
        return int(self._credit / self._cost)

    def spend(self, pieces: int) -> None:
        self._credit = max(self._credit - pieces * self._cost, 0.0)

    def note(self, pieces: int, seconds: float) -> None:
        """So many pieces took so long."""
        self._cost += (seconds - pieces * self._cost) / max(_PIECES, pieces)
