"""What the handlers of requests need from the loop that calls them."""

from collections.abc import Callable
from typing import Protocol

from streamreid.service import protocol


class LoopHandle(Protocol):
    def post(self, work: Callable[[], None]) -> None:
        """Run `work` on the loop's thread; any thread may call this."""

    def publish(self) -> None:
        """Send out the engine's events. No decision may leave before this."""

    def refusal(self, request: protocol.Message, error: Exception) -> protocol.Error: ...
