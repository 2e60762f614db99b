"""Which stays hindsight has yet to look at, and when."""

from collections import deque

from streamreid.identity.gallery.stays import Stay

_LONGEST = 2_000  # stays; a site that outruns hindsight goes without it for the oldest


class Agenda:
    def __init__(self, late: float) -> None:
        self._late = late
        self._due: dict[Stay, None] = {}
        self._ended: deque[tuple[float, Stay]] = deque(maxlen=_LONGEST)

    def add(self, stay: Stay) -> None:
        self._due[stay] = None

    def add_ended(self, stay: Stay, now: float) -> None:
        """Review a stay now, and once more when its visit is likely over."""
        self._due[stay] = None
        self._ended.append((now, stay))

    def is_due(self, now: float) -> bool:
        while self._ended and now - self._ended[0][0] > self._late:
            self._due[self._ended.popleft()[1]] = None
        return bool(self._due)

    def take(self) -> Stay:
        del self._due[stay := next(iter(self._due))]
        return stay

    def take_excess(self) -> list[Stay]:
        return [self.take() for _ in range(len(self._due) - _LONGEST)]

    def take_late(self, most: int) -> list[Stay]:
        """The latest stays that await their second review, before their time."""
        return [self._ended.pop()[1] for _ in range(min(most, len(self._ended)))]
