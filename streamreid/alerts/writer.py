"""Words alerts and numbers them. It alone knows people's names."""

from collections.abc import Mapping
from typing import Any

from streamreid.alerts.alert import Alert, Kind
from streamreid.alerts.arrivals import Arrival, Verdict

_MENTIONED = 10_000  # the latest numbers of which it is known whether an alert has held them


class AlertWriter:
    """`run` begins every id. Earlier runs may have mentioned any identity up to `highest`."""

    def __init__(self, run: str, names: Mapping[int, str], highest: int = 0) -> None:
        self.names = dict(names)
        self.said: list[Alert] = []
        self._run, self._count = run, 0
        self._highest, self._mentioned = highest, set[int]()

    @property
    def next_id(self) -> str:
        return f"{self._run}-{self._count + 1}"

    def name_of(self, verdict: Verdict) -> str | None:
        return self.names.get(verdict.identity) if verdict.confirmed else None

    def may_have_mentioned(self, identity: int) -> bool:
        return identity <= self._highest or identity in self._mentioned

    def say(self, kind: Kind, time: float, arrival: Arrival | None = None, **details: Any) -> None:
        if arrival:
            details |= {"camera": arrival.camera, "arrival": arrival.id}
        if arrival and (verdict := arrival.verdict).identity:
            details |= {"identity": verdict.identity, "name": arrival.name, "confidence": round(verdict.confidence, 3)}
            details |= {"status": "confirmed", "known": verdict.known} if verdict.confirmed else {"status": "tentative"}
        self.said.append(alert := Alert(self.next_id, kind, round(time, 3), **details))
        self._count += 1
        if alert.identity and alert.identity > self._highest:
            self._mentioned.add(alert.identity)
            if len(self._mentioned) > _MENTIONED:
                self._highest += 1
                self._mentioned.discard(self._highest)

    def take(self) -> list[Alert]:
        said, self.said = self.said, []
        return said
