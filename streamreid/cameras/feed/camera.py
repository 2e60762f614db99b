"""One camera's feed, from opening its video to its closing summary."""

import logging
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from streamreid import registry
from streamreid.cameras.feed.frame import Frame
from streamreid.cameras.feed.joining import POLL, Joiner
from streamreid.cameras.feed.live import LiveFrames, connect
from streamreid.cameras.feed.piped import PipedRows
from streamreid.cameras.feed.recorded import RecordedFrames
from streamreid.cameras.feed.sender import Result, Sender, Sink
from streamreid.cameras.feed.settings import CameraSettings
from streamreid.cameras.rows import start_seconds
from streamreid.cameras.timeline import Timeline
from streamreid.cameras.video import open_video
from streamreid.errors import StreamReidError
from streamreid.service.client import Client
from streamreid.service.connection import KeyPath
from streamreid.tracks import Row, Tracker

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
        self._create_tracker = None
        if settings.tracks is None:
            self._create_tracker = registry.load("trackers", settings.tracker or "bytetrack")

    def run(self, stop: threading.Event) -> None:
        """Until the recording or the tracks end, or `stop` is set."""
        open_source = partial(open_video, str(self._settings.video), self._settings.fps)
        if (video := connect(self.name, open_source, stop)) is None:
            return
        timeout = _LIVE_TIMEOUT if video.live else _RECORDING_TIMEOUT
        with Client(self._address, timeout=timeout, key=self._key) as client:
            sender = Sender(self.name, client, self._sinks, None if self._create_tracker else self._geometry.size)
            tracker = self._new_tracker(video.fps)
            frames: LiveFrames | RecordedFrames
            if video.live:
                frames = LiveFrames(self.name, video, open_source, 0 if tracker else self._settings.buffer)
            else:
                _wait_for_service(client, stop)
                timeline = Timeline(video, self._start, counted=self._settings.first_frame is not None)
                frames = RecordedFrames(video, open_source, timeline)
            with closing(frames):
                if tracker:
                    self._track(tracker, frames, sender, stop)
                else:
                    self._join(frames, sender, stop)
            sender.end()
            _log.info("%s", sender.summary(frames.count, frames.reconnects))
            if failure := sender.failure(self._address):
                raise StreamReidError(failure)

    def _new_tracker(self, fps: float) -> Tracker | None:
        detector = Path(self._settings.detector) if self._settings.detector else None
        return self._create_tracker(fps, detector) if self._create_tracker else None

    def _track(
        self, tracker: Tracker, frames: LiveFrames | RecordedFrames, sender: Sender, stop: threading.Event
    ) -> None:
        """Always on the newest frame: a slow detector lowers the rate, and adds no lag."""
        last: Frame | None = None
        run = 0
        while not stop.is_set() and not (isinstance(frames, RecordedFrames) and frames.exhausted):
            if (frame := frames.latest(last.number if last else -1, POLL)) is None:
                continue
            # Old tracks mean nothing at a new size, and a tracker cannot go back in time with the clock.
            if last and (frame.image.shape != last.image.shape or frame.timestamp < last.timestamp):
                tracker, run = self._new_tracker(frames.fps) or tracker, run + 1
            boxes, track_ids = tracker.update(frame.image, frame.timestamp)
            rows = [Row(track_id, tuple(box)) for track_id, box in zip(track_ids, boxes.tolist(), strict=True)]
            sender.decide(frame, rows, run)
            last = frame

    def _join(self, frames: LiveFrames | RecordedFrames, sender: Sender, stop: threading.Event) -> None:
        def unreadable(error: Exception) -> None:
            sender.counts["unreadable"] += 1
            sender.warn("a line was skipped", error)

        def preview(frame: Frame) -> None:
            if self._viewer:
                self._viewer(Result(self.name, frame, [], []))

        with closing(PipedRows(self._settings, frames.fps, isinstance(frames, LiveFrames), unreadable)) as rows:
            Joiner(frames, rows, sender, self._geometry, self._settings.buffer, preview).run(stop)
        if rows.reader.not_people:
            sender.counts["not people"] = rows.reader.not_people


def _wait_for_service(client: Client, stop: threading.Event) -> None:
    for _ in range(_SERVICE_START):
        with suppress(StreamReidError):
            if not stop.is_set():
                client.wait_ready(1)
            return
