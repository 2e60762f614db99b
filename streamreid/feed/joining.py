"""Brings each of an outside tracker's rows to its frame."""

import math
import threading
import time
from collections.abc import Callable

from streamreid.cameras.geometry import Geometry
from streamreid.cameras.stride import Stride
from streamreid.cameras.times import EPOCH_TIMES
from streamreid.errors import InputError
from streamreid.feed.checks import SAMPLE, RowChecks
from streamreid.feed.frame import Frame
from streamreid.feed.live import LiveFrames
from streamreid.feed.piped import FrameRows, PipedRows
from streamreid.feed.recorded import RecordedFrames
from streamreid.feed.sender import Sender
from streamreid.inputs.lazy_image import PackedImage
from streamreid.tracks import Row

POLL = 0.05  # seconds that any wait lasts, so that the loop soon notices a stop

_MOST_BEHIND = 1.0  # seconds that live rows wait for their turn before they are shed
# Work in frames of 1080p. The first is what may be decoded while the service waits for its crops. The second is what
# may pile up while nobody is in view: more saves decoding where key frames are rare, and delays the first decision.
_PROMPT_BACKLOG, _QUIET_BACKLOG = 60, 300
_CROP_WAIT = 0.11  # seconds
_QUIET_AFTER, _QUIET_POLL = 5.0, 0.2  # seconds without rows, and the longest wait from then on
_EMPTY_SECONDS = 0.2  # spent on a live camera's empty frames at a time
_WARN_AFTER = 3.0  # seconds
_PREVIEW_AFTER = 1.0  # seconds without rows


class Joiner:
    def __init__(
        self,
        frames: LiveFrames | RecordedFrames,
        rows: PipedRows,
        sender: Sender,
        geometry: Geometry,
        patience: float,
        preview: Callable[[Frame], None] | None,
    ) -> None:
        """`patience` is the seconds for which a finished recording waits on a file that no longer grows."""
        self._frames, self._rows, self._sender, self._patience, self._preview = frames, rows, sender, patience, preview
        self._live = isinstance(frames, LiveFrames)
        self._stride = Stride(frames.fps)
        self._checks = RowChecks(geometry, self._live)
        self._run, self._reached = 0, -math.inf  # the tracker's run, and the furthest frame number or time in it
        self._lateness = 0.0  # seconds from a frame to its rows
        self._last_decided = self._offered = -math.inf
        self._previewed = -1
        self._warning_due = time.monotonic() + _WARN_AFTER

    def run(self, stop: threading.Event) -> None:
        first = True
        while not stop.is_set():
            self._warn_if_no_tracks()
            group = self._rows.peek(_QUIET_POLL if self._is_quiet() else POLL)
            if group and first:
                first = False
                self._check_backlog(group)
            if group and group.run != self._run:
                self._begin_run(group)
            if group and self._frames.has_reached(group.rows[0], group.first_frame, POLL):
                if self._rows.take(group):
                    self._join(group)
            elif self._finished():
                self._rows.reader.check_has_tracks()
                self._checks.check_sample()
                return
            else:
                self._idle(group)

    def _is_quiet(self) -> bool:
        """Whether a live camera's tracks have all ended, so that one empty frame says as much as many."""
        return self._live and time.monotonic() - self._last_decided > _QUIET_AFTER

    def _begin_run(self, group: FrameRows) -> None:
        if group.when <= self._reached:
            row = group.rows[0]
            self._frames.restart(row, group.first_frame, group.arrived - self._lateness)
            self._stride = Stride(self._frames.fps)
            then = "counting from the camera's present frame" if self._live else "playing the video again from there"
            self._sender.warn("the tracker went back, which is a new run", f"{row.place}; {then}")
        self._run, self._reached = group.run, -math.inf

    def _join(self, group: FrameRows) -> None:
        self._checks.check_sensor(rows := group.rows)
        self._reached = max(self._reached, group.when)
        frame = self._frames.find(group.rows[0], group.first_frame)
        if frame is None:
            self._sender.give_up(rows, "missed", self._why_missed(group.rows[0]))
            return
        self._lateness = max(0.0, group.arrived - frame.timestamp)
        unclaimed = self._frames.passed(frame.number)
        if self._is_too_late(max(group.arrived, frame.timestamp)):
            self._sender.give_up(rows, "shed", "the service, or what reads the output, is slower than the camera")
            return
        if crops := not self._crops_can_wait(frame):
            self._offered = frame.timestamp
            self._catch_up(frame, _PROMPT_BACKLOG)
        self._checks.check_boxes(frame, rows)
        self._report_empty(frame, unclaimed)
        self._stride.note_rows(frame.timestamp)
        self._sender.decide(frame, rows, group.run, crops)
        self._last_decided = time.monotonic()

    def _is_too_late(self, ready: float) -> bool:
        """Whether live rows that have waited since `ready` are to be shed. Time spent decoding is excused."""
        if not isinstance(self._frames, LiveFrames):
            return False
        if (waited := time.time() - ready) < _MOST_BEHIND / 4:
            self._frames.grace = 0.0
        return waited > _MOST_BEHIND + self._frames.grace

    def _crops_can_wait(self, frame: Frame) -> bool:
        """Whether to take this live frame's crops from a later picture, which has to be decoded anyway."""
        recent = self._live and 0 < frame.timestamp - self._offered < _CROP_WAIT
        return recent and isinstance(frame.image, PackedImage) and frame.image.avoidable

    def _catch_up(self, frame: Frame, allowed: float) -> None:
        if isinstance(image := frame.image, PackedImage) and image.backlog > allowed:
            if isinstance(self._frames, LiveFrames):
                self._frames.catch_up(image)
            else:
                image.catch_up()

    def _idle(self, awaited: FrameRows | None) -> None:
        if (oldest := self._frames.oldest()) is None:
            return
        if isinstance(self._frames, LiveFrames):
            passed = self._frames.passed()
            self._report_empty(oldest, passed[-1:] if self._is_quiet() else passed)
            self._show_newest(self._frames)
            if not awaited:
                self._frames.grace = 0.0
            self._catch_up(oldest, _QUIET_BACKLOG)
        elif awaited:  # only later rows prove a recording's frames empty
            self._report_empty(oldest, self._frames.passed_before(awaited.rows[0], awaited.first_frame))
        self._sender.heartbeat(oldest)

    def _show_newest(self, frames: LiveFrames) -> None:
        newest = frames.latest(self._previewed, 0)
        if newest and self._preview and time.monotonic() - self._last_decided > _PREVIEW_AFTER:
            self._previewed = newest.number
            self._preview(newest)

    def _report_empty(self, like: Frame, timestamps: list[float]) -> None:
        empty = [timestamp for timestamp in timestamps if not self._stride.skipped(timestamp)]
        self._sender.empty(like, empty, _EMPTY_SECONDS if self._live else math.inf)

    def _finished(self) -> bool:
        if isinstance(self._frames, RecordedFrames) and self._frames.played:
            self._rows.end_if_quiet(0 if self._frames.exhausted else self._patience)
        return self._rows.ended

    def _check_backlog(self, group: FrameRows) -> None:
        """Refuse at once what the rows that are already there show to be wrong."""
        if isinstance(self._frames, RecordedFrames):
            if len(waiting := self._rows.waiting()) >= SAMPLE:
                self._rows.reader.check_has_tracks()
            self._checks.check_sensor(waiting)
            self._frames.timeline.check_numbering(waiting, group.first_frame)
            for row in waiting:
                self._frames.timeline.place(row, group.first_frame)
        elif (group.rows[0].time or 0) < EPOCH_TIMES:
            self._sender.warn(
                "the rows have no wall-clock time",
                "they fit a live camera only if the tracker counts from the same frame as this feed; add a timestamp",
            )

    def _warn_if_no_tracks(self) -> None:
        """Once, and not as an error: the tracker may yet find someone."""
        if time.monotonic() > self._warning_due:
            try:
                self._rows.reader.check_has_tracks()
            except InputError as error:
                self._warning_due = math.inf
                self._sender.warn("no tracks so far", error)

    def _why_missed(self, row: Row) -> str:
        if not self._live:
            return f"{row.place}: a later frame has been decided already, or the video lacks this one"
        return f"{row.place}: its frame is not in the buffer; raise --buffer, or check the clocks (--time-offset)"
