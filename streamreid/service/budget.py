"""Limits one kind of work to a share of the loop's time."""

_SAVED = 0.01  # seconds, the most that can be saved up
_UNITS = 50  # over which their cost is averaged


class UnitCost:
    """A running mean of the seconds that one unit of some work takes."""

    def __init__(self) -> None:
        self.seconds = 0.0005

    def note(self, units: int, seconds: float) -> None:
        self.seconds += (seconds - units * self.seconds) / max(_UNITS, units)


class TimeBudget:
    def __init__(self, share: float) -> None:
        self.cost = UnitCost()
        self._share = share
        self._credit = self._counted = 0.0

    def allowance(self, now: float) -> int:
        """How many units there is time for."""
        earned, self._counted = self._share * (now - self._counted), now
        self._credit = min(self._credit + earned, max(_SAVED, self.cost.seconds))
        return int(self._credit / self.cost.seconds)

    def spend(self, units: int) -> None:
        self._credit = max(self._credit - units * self.cost.seconds, 0.0)
