"""Sends one camera's frames to the service, and passes the decisions on."""

import secrets
import time
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from statistics import median
from typing import NamedTuple, Protocol

import numpy as np

from streamreid.decisions import Decision, TrackId
from streamreid.errors import InputError, StreamReidError
from streamreid.inputs.rows import check_frame_rows
from streamreid.service.client import Client
from streamreid.service.logs import QuietLog
from streamreid.service.text import printable
from streamreid.tracks import Row, tracks_of
from streamreid_plugins.feed.frame import Frame


class Result(NamedTuple):
    camera: str
    frame: Frame | None
    """None for rows that met no frame."""
    rows: Sequence[Row]
    decisions: Sequence[Decision | None]
    """One for each row, or None where there is none."""


class Sink(Protocol):
    def __call__(self, result: Result, /) -> None: ...


class Sender:
    def __init__(self, camera: str, client: Client, sinks: Sequence[Sink]) -> None:
        self.counts: Counter[str] = Counter()
        self._camera, self._client, self._sinks = camera, client, sinks
        self._session = secrets.token_hex(4)
        self._run = 0
        self._frame: Frame | None = None
        self._sent: dict[TrackId | None, Row] = {}
        self._lags: deque[float] = deque(maxlen=1000)
        self._log = QuietLog()

    def warn(self, kind: str, detail: object) -> None:
        self._log.warn(f"{printable(self._camera)}: {kind}", detail)

    def decide(self, frame: Frame, rows: Sequence[Row], run: int) -> None:
        """Rows that come for the last frame again are decided together with its earlier ones."""
        try:
            check_frame_rows(rows)
            earlier = self._sent if self._frame and (self._frame.number, self._run) == (frame.number, run) else {}
            self._frame, self._run, self._sent = frame, run, earlier | {row.track_id: row for row in rows}
            decisions = self._update(frame.image, list(self._sent.values()), frame.timestamp)
        except InputError as error:
            self.give_up(rows, "refused", error)
            return
        self._lags.append(time.time() - frame.timestamp)
        self.counts["decided" if self._client.timing else "unanswered"] += len(rows)
        by_track: dict[TrackId | None, Decision] = {decision.track_id: decision for decision in decisions}
        self._pass_on(Result(self._camera, frame, rows, [by_track.get(row.track_id) for row in rows]))

    def give_up(self, rows: Sequence[Row], reason: str, detail: object) -> None:
        """Count rows that get no decision. They are still passed on."""
        self.counts[reason] += len(rows)
        self.warn(f"rows {reason}", detail)
        self._pass_on(Result(self._camera, None, rows, [None] * len(rows)))

    def empty(self, timestamps: Sequence[float], seconds: float) -> None:
        """Report frames in which the tracker saw nobody, for at most `seconds`."""
        deadline = time.monotonic() + seconds
        for timestamp in timestamps:
            with suppress(InputError):  # a refusal is reported when there are rows to refuse
                self._update(self._frame.image if self._frame else None, [], timestamp)
            if not self._client.timing or time.monotonic() > deadline:
                return

    def end(self) -> None:
        if self._client.timing:
            with suppress(StreamReidError):  # the service ends a silent camera's tracks by itself
                self._client.end_camera(self._camera)

    def summary(self, frames: int, reconnects: int) -> str:
        counts = {"decided": 0, "missed": 0} | self.counts
        rows = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
        lag = f"; median lag {1000 * median(self._lags):,.0f} ms" if self._lags else ""
        return f"{printable(self._camera)}: {frames:,} frames, {reconnects:,} reconnects; rows: {rows}{lag}"

    def _update(self, image: np.ndarray | None, rows: Sequence[Row], timestamp: float) -> list[Decision]:
        boxes, track_ids = tracks_of(rows)
        run = f"{self._session}.{self._run}"
        return self._client.update(self._camera, image, boxes, track_ids, timestamp=timestamp, run=run)

    def _pass_on(self, result: Result) -> None:
        for sink in self._sinks:
            sink(result)
