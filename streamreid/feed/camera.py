"""One camera's feed, from opening its video to its closing summary."""

import logging
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

from streamreid import registry
from streamreid.cameras.passwords import secrets_in
from streamreid.cameras.timeline import Timeline
from streamreid.cameras.times import start_seconds
from streamreid.cameras.tracking import Tracking
from streamreid.cameras.video import open_video
from streamreid.errors import StreamReidError
from streamreid.feed.connecting import connect
from streamreid.feed.frame import Frame
from streamreid.feed.joining import POLL, Joiner
from streamreid.feed.live import LiveFrames
from streamreid.feed.piped import PipedRows
from streamreid.feed.recorded import RecordedFrames
from streamreid.feed.reporter import Reporter, ReportState
from streamreid.feed.results import Result, Sink
from streamreid.feed.sender import Sender
from streamreid.feed.settings import DEFAULT_TRACKER, CameraSettings
from streamreid.feed.video_recorder import VideoRecorder
from streamreid.models import detector_file
from streamreid.service.client import Client
from streamreid.service.connection import KeyPath

_log = logging.getLogger("streamreid")
# Seconds to wait for a decision. No tracker is held up meanwhile, and a recording is in no hurry.
_LIVE_TIMEOUT, _RECORDING_TIMEOUT = 1.0, 5.0
_SERVICE_START = 10  # seconds for which a recording waits for a service that is starting


class CameraFeed:
    def __init__(
        self,
        name: str,
        settings: CameraSettings,
        address: str,
        key: KeyPath = None,
        sinks: Sequence[Sink] = (),
        viewer: Sink | None = None,
    ) -> None:
        self.name = name
        self._settings, self._address, self._key, self._viewer = settings, address, key, viewer
        self._sinks = [*sinks, viewer] if viewer else sinks
        self._start, self._geometry = start_seconds(settings.start), settings.geometry
        self.frames: LiveFrames | RecordedFrames | None = None
        """None until they have begun to come."""

    @property
    def live(self) -> bool | None:
        return None if self.frames is None else isinstance(self.frames, LiveFrames)

    def run(self, stop: threading.Event) -> None:
        """Until the recording or the tracks end, or `stop` is set. The service is told which it was."""
        secrets = secrets_in(str(self._settings.video))
        with closing(Reporter(self.name, secrets, self._address, self._key)) as report:
            try:
                self._run(stop, report)
            except Exception as error:
                report("failing", str(error) if isinstance(error, StreamReidError) else f"internal error: {error!r}")
                raise
            if stop.is_set():
                report("stopped", "its feed was stopped")
            elif self.live:
                report("stopped", "its tracks ended")
            else:
                report("ended")

    def _run(self, stop: threading.Event, report: ReportState) -> None:
        settings, piped = self._settings, self._settings.tracks is not None
        if not piped:  # now, since a live stream would queue up during so slow an import
            registry.load("trackers", settings.tracker or DEFAULT_TRACKER)
        open_source = partial(open_video, str(settings.video), settings.fps)
        if (video := connect(self.name, open_source, stop, report=report)) is None:
            return
        timeout = _LIVE_TIMEOUT if video.live else _RECORDING_TIMEOUT
        with Client(self._address, timeout=timeout, key=self._key) as client, ExitStack() as stack:
            tracking = None if piped else Tracking(video.fps, detector_file(settings.detector), settings.tracker)
            sinks, on_passed = list(self._sinks), None
            if settings.record:
                recorder = VideoRecorder(Path(settings.record), video.fps, piped, video.live, settings.buffer)
                stack.callback(recorder.close)
                sinks.append(recorder)
                # The built-in tracker's live frames leave the buffer while an earlier one is still being decided.
                on_passed = recorder.passed if piped or not video.live else None
            sender = Sender(self.name, client, sinks, self._geometry.size if piped else None)
            frames: LiveFrames | RecordedFrames
            if video.live:
                frames = LiveFrames(self.name, video, open_source, settings.buffer if piped else 0, report, on_passed)
            else:
                _wait_for_service(client, stop)
                timeline = Timeline(video, self._start, counted=settings.first_frame is not None)
                frames = RecordedFrames(video, open_source, timeline, on_passed)
                report("live")
            self.frames = frames
            with closing(frames):
                if tracking:
                    self._track(tracking, frames, sender, stop)
                else:
                    self._join(frames, sender, stop)
            sender.end()
            _log.info("%s", sender.summary(frames.count, frames.reconnects))
            if failure := sender.failure(self._address):
                raise StreamReidError(failure)

    def _track(
        self, tracking: Tracking, frames: LiveFrames | RecordedFrames, sender: Sender, stop: threading.Event
    ) -> None:
        """Always on the newest frame: a slow detector lowers the rate, and adds no lag."""
        last = -1
        while not stop.is_set() and not (isinstance(frames, RecordedFrames) and frames.exhausted):
            if frame := frames.latest(last, POLL):
                sender.decide_tracked(frame, tracking.rows(frame.image, frame.timestamp), tracking)
                last = frame.number

    def _join(self, frames: LiveFrames | RecordedFrames, sender: Sender, stop: threading.Event) -> None:
        def unreadable(error: Exception) -> None:
            sender.counts["unreadable"] += 1
            sender.warn("a line was skipped", error)

        def preview(frame: Frame) -> None:
            if self._viewer:
                self._viewer(Result(self.name, frame, [], []))

        if isinstance(frames, RecordedFrames) and (first := frames.oldest()):
            preview(first)
        with closing(PipedRows(self._settings, frames.fps, isinstance(frames, LiveFrames), unreadable)) as rows:
            Joiner(frames, rows, sender, self._geometry, self._settings.buffer, preview).run(stop)
        if isinstance(frames, RecordedFrames) and not stop.is_set():
            frames.pass_rest()
        if rows.reader.not_people:
            sender.counts["not people"] = rows.reader.not_people


def _wait_for_service(client: Client, stop: threading.Event) -> None:
    for _ in range(_SERVICE_START):
        with suppress(StreamReidError):
            if not stop.is_set():
                client.wait_ready(1)
            return
