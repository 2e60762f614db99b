"""`feed --record`: a camera's frames, with their identities drawn, as a video."""

import logging
import queue
import threading
from contextlib import closing, suppress
from pathlib import Path

import av

from streamreid.cameras.stride import Stride
from streamreid.errors import StreamReidError
from streamreid.feed.annotating import annotated
from streamreid.feed.frame import Frame
from streamreid.feed.results import Result
from streamreid.feed.video_file import VideoFile
from streamreid.inputs.lazy_image import Undecodable

_log = logging.getLogger("streamreid")
_WAITING = 25  # frames that may wait for the encoder


class VideoRecorder:
    """A sink that encodes on a thread of its own. Any thread may call it."""

    def __init__(self, path: Path, fps: float, piped: bool, live: bool, buffer: float) -> None:
        """The queue has room for `buffer` seconds of frames, which come at once when a piped tracker finds someone."""
        self._path = path
        try:
            self._file = VideoFile(path, fps)
        except OSError as error:
            raise StreamReidError(f"cannot write {path}: {error.strerror}") from error
        self._stride = Stride(fps) if piped else None
        self._waits = piped and not live  # elsewhere, waiting for the encoder would cost the tracker frames
        self._held: Result | None = None  # more rows may come for its frame
        self._lock = threading.Lock()
        self._queue: queue.Queue[Result | None] = queue.Queue(_WAITING + round(buffer * fps * (piped and live)))
        self._left_out = 0
        self._failure: str | None = None
        self._thread = threading.Thread(target=self._encode, name=f"recorder {path.name}", daemon=True)
        self._thread.start()

    def __call__(self, result: Result) -> None:
        if not result.frame:
            return
        with self._lock:
            held = self._held
            if held and held.frame and held.frame[:2] == result.frame[:2]:
                rows, decisions = [*held.rows, *result.rows], [*held.decisions, *result.decisions]
                self._held = result._replace(rows=rows, decisions=decisions)
            elif self._is_new(result.frame):
                self._hold(result)
            if self._stride:
                self._stride.note_rows(result.frame.timestamp)

    def passed(self, frame: Frame) -> None:
        """A frame that may have had no result. If the tracker skipped it, it shows the boxes of the one before."""
        with self._lock:
            if self._is_new(frame):
                skipped = not self._stride or self._stride.skipped(frame.timestamp)
                self._hold(self._held._replace(frame=frame) if self._held and skipped else Result("", frame, [], []))

    def close(self) -> None:
        """Raises StreamReidError if the video could not be written."""
        if self._held:
            self._queue.put(self._held)
        self._queue.put(None)
        self._thread.join()
        if self._failure:
            raise StreamReidError(self._failure)
        if self._left_out:
            _log.warning("%s lacks %d frames, which came faster than they were encoded", self._path, self._left_out)

    def _is_new(self, frame: Frame) -> bool:
        """Numbers go back when a recording is played again, and times when the clock is set."""
        last = self._held.frame if self._held else None
        return last is None or frame.number > last.number or frame.timestamp > last.timestamp

    def _hold(self, result: Result) -> None:
        held, self._held = self._held, result
        try:
            if held:
                self._queue.put(held, self._waits)
        except queue.Full:
            self._left_out += 1

    def _encode(self) -> None:
        results = iter(self._queue.get, None)
        try:
            with closing(self._file):
                for result in results:
                    assert result.frame
                    with suppress(Undecodable):
                        self._file.write(annotated(result), result.frame.timestamp)
        except (av.FFmpegError, OSError) as error:
            self._failure = f"cannot write {self._path}: {error.strerror}"
            _log.warning("%s; the camera goes on without recording", self._failure)
        finally:
            for _ in results:  # or the camera would wait for room
                pass
