"""Sends one camera's frames to the service, and passes the decisions on."""

import math
import secrets
import time
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from statistics import median

from streamreid.cameras.geometry import Size, resized
from streamreid.cameras.row_checks import check_frame_rows
from streamreid.cameras.tracking import Tracking
from streamreid.decisions import Decision, TrackId
from streamreid.errors import InputError, StreamReidError
from streamreid.feed.frame import Frame
from streamreid.feed.results import Result, Sink
from streamreid.inputs.lazy_image import Undecodable
from streamreid.service.client import Client
from streamreid.service.logs import QuietLog
from streamreid.text import printable
from streamreid.tracks import Row, tracks_of

_HEARTBEAT = 2.0  # seconds without a frame, after which the last is repeated; at 5 the service calls a camera silent
_STAY = 5.0  # seconds for which people stay in view when their tracker says no more


class Sender:
    def __init__(self, camera: str, client: Client, sinks: Sequence[Sink], track_size: Size | None = None) -> None:
        self.counts: Counter[str] = Counter()
        self._camera, self._client, self._sinks, self._track_size = camera, client, sinks, track_size
        self._last_unanswered = False
        self._session = secrets.token_hex(4)
        self._run = 0
        self._frame: Frame | None = None
        self._sent: dict[TrackId | None, Row] = {}
        self._in_view: list[Row] = []
        self._timestamp, self._step = -math.inf, 0.0
        self._last_tracked = self._last_sent = time.monotonic()
        self._lags: deque[float] = deque(maxlen=1000)
        self._log = QuietLog()

    def warn(self, kind: str, detail: object) -> None:
        self._log.warn(f"{printable(self._camera)}: {kind}", detail)

    def decide(self, frame: Frame, rows: Sequence[Row], run: int, crops: bool = True) -> None:
        """Rows that come for the last frame again are decided together with its earlier ones.

        Without `crops`, those that are due are taken from a later frame.
        """
        try:
            check_frame_rows(rows)
            earlier = self._sent if self._frame and (self._frame.number, self._run) == (frame.number, run) else {}
            self._frame, self._run, self._sent = frame, run, earlier | {row.track_id: row for row in rows}
            decisions = self._update(frame, list(self._sent.values()), frame.timestamp, crops)
        except InputError as error:
            self.give_up(rows, "refused", error)
            return
        except Undecodable as error:
            self.give_up(rows, "missed", f"frame {frame.label}: {error}")
            return
        self._lags.append(time.time() - frame.timestamp)
        self._last_unanswered = not self._client.timing if rows else self._last_unanswered
        self.counts["decided" if self._client.timing else "unanswered"] += len(rows)
        by_track: dict[TrackId | None, Decision] = {decision.track_id: decision for decision in decisions}
        own = [by_track.get(row.track_id) for row in rows]
        self._pass_on(Result(self._camera, frame, rows, own, self._track_size, not crops))

    def decide_tracked(self, frame: Frame, rows: Sequence[Row] | None, tracking: Tracking) -> None:
        """`rows` are what `tracking` gave for the frame. The service need not hear of an empty one that it skipped."""
        if rows is not None:
            self.decide(frame, rows, tracking.run)
        elif rows := tracking.foreseen(frame.timestamp):
            self.decide(frame, rows, tracking.run, crops=False)
        else:
            self._pass_on(Result(self._camera, frame, [], [], unread=True))

    def give_up(self, rows: Sequence[Row], reason: str, detail: object) -> None:
        """Count rows that get no decision. They are still passed on."""
        self.counts[reason] += len(rows)
        self.warn(f"rows {reason}", detail)
        self._pass_on(Result(self._camera, None, rows, [None] * len(rows)))

    def empty(self, like: Frame, timestamps: Sequence[float], seconds: float) -> None:
        """Report frames `like` this one in which the tracker saw nobody, for at most `seconds`."""
        deadline = time.monotonic() + seconds
        for timestamp in timestamps:
            if timestamp != self._timestamp:  # or `heartbeat` has sent it
                self._update_or_warn(like, [], timestamp)
                if not self._client.timing or time.monotonic() > deadline:
                    return

    def heartbeat(self, oldest: Frame) -> None:
        """While frames wait for the tracker, show the service that the camera is well, without moving its clock."""
        now, last_tracked = time.monotonic(), self._last_tracked
        if now - self._last_sent < _HEARTBEAT or self._step > _STAY:  # a camera that slow would lose its tracks
            return
        if self._in_view and now - last_tracked > _STAY:
            self._in_view = []
            self.end()
        step, timestamp = self._step, oldest.timestamp if self._timestamp == -math.inf else self._timestamp
        # The service may ask for a crop, so the rows go with the picture that they were drawn on.
        self._update_or_warn(self._frame or oldest, self._in_view, timestamp)
        self._last_tracked, self._step = last_tracked, step

    def end(self) -> None:
        if self._client.timing:
            with suppress(StreamReidError):  # the service ends a silent camera's tracks by itself
                self._client.end_camera(self._camera)

    def failure(self, address: str) -> str | None:
        """Why the feed has not done its job, if so."""
        decided, lost = self.counts["decided"], {why: self.counts[why] for why in ("unanswered", "missed", "refused")}
        if lost["unanswered"] and not decided:
            return f"the service at {address} never answered: is `streamreid serve` running?"
        if self._last_unanswered:
            try:
                self._client.wait_ready(_HEARTBEAT)
            except StreamReidError:
                return f"the service at {address} stopped answering, and {lost['unanswered']:,} rows got no decision"
        if sum(lost.values()) > decided:
            why = max(lost, key=lost.__getitem__)
            return f"most rows got no decision: {lost[why]:,} were {why}"
        return None

    def summary(self, frames: int, reconnects: int) -> str:
        counts = {"decided": 0, "missed": 0} | self.counts
        rows = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
        lag = f"; median lag {1000 * median(self._lags):,.0f} ms" if self._lags else ""
        return f"{printable(self._camera)}: {frames:,} frames, {reconnects:,} reconnects; rows: {rows}{lag}"

    def _update_or_warn(self, frame: Frame, rows: list[Row], timestamp: float) -> None:
        try:
            self._update(frame, rows, timestamp)
        except InputError as error:
            self.warn("a frame was refused", error)
        except Undecodable as error:
            self.warn("rows missed", f"frame {frame.label}: {error}")

    def _update(self, frame: Frame, rows: list[Row], timestamp: float, crops: bool = True) -> list[Decision]:
        self._step = timestamp - self._timestamp if self._timestamp > -math.inf else 0.0
        self._in_view, self._timestamp = rows, timestamp
        self._last_tracked = self._last_sent = time.monotonic()
        boxes, track_ids = tracks_of(resized(row, self._track_size, frame.size) for row in rows)
        run = f"{self._session}.{self._run}"
        return self._client.update(
            self._camera, frame.image, boxes, track_ids, timestamp=timestamp, run=run, pictured=None if crops else ()
        )

    def _pass_on(self, result: Result) -> None:
        for sink in self._sinks:
            sink(result)
