"""Who is sending as a camera, and whether its clock keeps time.

The rules:
- A connection that is new to a camera takes it over at once, as a restarted client must.
- One that it took over from is refused until the camera is ended or falls silent: two trackers' frames must not mix.
- Connections that name the same run, and go on from each other's frames, are one tracker.
"""

from streamreid.errors import InputError
from streamreid.service import protocol
from streamreid.service.logs import QuietLog

_HELD = 5.0, 45.0  # seconds of silence that free a camera: three of its usual waits, within these bounds
_REMEMBERED = 16  # connections that were taken over from
_JITTER = 5.0  # seconds by which one frame's time may differ from the service's clock without counting
_STEP = 60.0  # seconds that a camera's clock must gain or go back at a stretch, to be logged


class Claim:
    """One camera's sender. `now` is on the service's clock."""

    def __init__(self, log: QuietLog) -> None:
        self._log = log
        self._peer: bytes | None = None
        self.ended = True
        self._displaced: dict[bytes, str] = {}  # each with the run that it named
        self._run, self._timestamp = "", 0.0
        self._heard = self._wait = self._gained = 0.0

    @property
    def patience(self) -> float:
        """Seconds of silence after which the sender counts as gone."""
        return min(max(3 * self._wait, _HELD[0]), _HELD[1])

    def has_replaced(self, peer: bytes, now: float) -> bool:
        """Whether another tracker than this connection's has the camera."""
        return self._is_held_against(peer, now) and not self._displaced[peer] == self._run != ""

    def check(self, frame: protocol.Frame, peer: bytes, now: float) -> None:
        goes_on = frame.run == self._run != "" and frame.timestamp > self._timestamp
        if not goes_on and self._is_held_against(peer, now):
            raise InputError(
                f"two clients are sending as camera {frame.camera!r}, and the other one has taken it over: "
                "give each camera a name of its own"
            )

    def renew(self, frame: protocol.Frame, peer: bytes, now: float) -> None:
        """Note a frame that was accepted."""
        self._wait = now - self._heard if self._peer is not None else 0.0
        if peer == self._peer:
            self._compare_clocks(frame)
        else:
            self._displaced.pop(peer, None)
            if self._peer is not None and not self.ended:
                self._displaced[self._peer] = self._run
            if len(self._displaced) > _REMEMBERED:
                del self._displaced[next(iter(self._displaced))]
        self._peer, self._run, self._timestamp, self._heard = peer, frame.run, frame.timestamp, now
        self.ended = False

    def release(self) -> None:
        self.ended = True
        self._displaced.clear()

    def _is_held_against(self, peer: bytes, now: float) -> bool:
        return peer in self._displaced and now - self._heard < self.patience

    def _compare_clocks(self, frame: protocol.Frame) -> None:
        step = frame.timestamp - self._timestamp
        self._gained = self._gained + step - self._wait if step - self._wait > _JITTER else 0.0
        if self._gained > _STEP or (step < -_STEP and not self.ended):  # the next recording may start from 0
            cause = "ahead; was it set, or does it count milliseconds?" if step > 0 else "back."
            self._log.warn(
                "a camera's clock stepped",
                f"{frame.camera!r} went {self._gained or -step:,.0f} s {cause} People expire by the service's clock",
            )
            self._gained = 0.0
