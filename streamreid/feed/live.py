"""A live source, drained into a bounded buffer and reconnected when lost."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing

from streamreid.cameras.times import EPOCH_TIMES, nearest, time_of
from streamreid.cameras.video import current_image
from streamreid.feed.connecting import FIRST_WAIT, LONGEST_WAIT, connect, longer_wait, unreported
from streamreid.feed.frame import Frame
from streamreid.feed.reporter import ReportState
from streamreid.feed.stream_clock import StreamClock
from streamreid.inputs.lazy_image import PackedImage
from streamreid.inputs.video import Unreachable, Video
from streamreid.text import printable
from streamreid.tracks import Row

_log = logging.getLogger("streamreid")
_DECODED_BYTES = 2 * 2**30  # of a source that gives only decoded pictures
_PACKED_BYTES, _PACKED_SECONDS = 48_000_000, 3.0  # a longer buffer gets more, in proportion
_MATCH_SECONDS = 0.25  # the most that a row's time may differ from its frame's, unless frames are further apart
_PASSED_KEPT = 1000
_LOST = 2.0  # seconds without a frame, after which the camera counts as lost


class LiveFrames:
    """A thread reads every frame as it comes, so that none queues up in the camera or the decoder."""

    def __init__(
        self,
        name: str,
        video: Video,
        reopen: Callable[[], Video],
        seconds: float,
        report: ReportState = unreported,
        on_passed: Callable[[Frame], None] | None = None,
    ) -> None:
        """Frames are kept for `seconds`. `on_passed` is given each one as it leaves the buffer, on any thread."""
        self._report, self._on_passed = report, on_passed
        self.fps = video.fps
        self.count = 0
        self.reconnects = 0
        self.grace = 0.0
        """Seconds for which `catch_up` has held the rows up. Frames are kept so much longer, until it is reset."""
        self._name, self._reopen, self._seconds = name, reopen, seconds
        self._frames: deque[Frame] = deque()
        self._bytes = 0
        self._unclaimed: deque[tuple[int, float]] = deque(maxlen=_PASSED_KEPT)
        self._began = self._last_dropped = 0.0
        self._origin = 0  # the frame from which the tracker counts
        self._heard = time.monotonic()
        self._error: Exception | None = None
        self._changed = threading.Condition()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._read, args=(video,), name=f"video {name}", daemon=True)
        self._thread.start()

    def oldest(self) -> Frame | None:
        """The earliest frame in the buffer, unless the camera has stopped sending."""
        with self._changed:
            return self._frames[0] if self._frames and time.monotonic() - self._heard < _LOST else None

    def restart(self, row: Row, first_frame: int, captured: float) -> None:
        """Follow a tracker that counts anew: `row` belongs to the first frame that came at or after `captured`."""
        with self._changed:
            soonest = captured - 0.5 / self.fps
            number = next((frame.number for frame in self._frames if frame.timestamp >= soonest), self.count)
            self._origin = number - ((row.frame or 0) - first_frame)
            self._began = captured - (row.time or 0)

    def latest(self, after: int, timeout: float) -> Frame | None:
        """The newest frame, if one later than number `after` comes in time."""
        with self._changed:
            return self._frames[-1] if self._wait(lambda: self.count > after + 1, timeout) else None

    def has_reached(self, row: Row, first_frame: int, timeout: float) -> bool:
        """Whether the row's frame has come, or never will. Waits up to `timeout` for it."""
        with self._changed:
            if time.monotonic() - self._heard > self._seconds and not self._error:  # the camera is lost
                return True
            if (seconds := time_of(row, by_date=True)) is None:
                return self._wait(lambda: self.count > self._number(row, first_frame), timeout)
            if not self._wait(lambda: self.count > 0, timeout):
                return False
            wanted = self._date(seconds)
            hopeless = not -self._tolerance() < wanted - time.time() < self._seconds  # too old, or clocks apart
            return hopeless or self._wait(lambda: self._frames[-1].timestamp >= wanted, timeout)

    def find(self, row: Row, first_frame: int) -> Frame | None:
        """The row's frame, unless that has left the buffer."""
        with self._changed:
            if (seconds := time_of(row, by_date=True)) is None:
                place: int | None = self._number(row, first_frame) - self._frames[0].number if self._frames else None
                return self._frames[place] if place is not None and 0 <= place < len(self._frames) else None
            stamps, wanted = [self._last_dropped, *(frame.timestamp for frame in self._frames)], self._date(seconds)
            place = nearest(stamps, wanted, self._tolerance())
            return self._frames[place - 1] if place and abs(stamps[place] - wanted) <= self._tolerance() else None

    def passed(self, number: int | None = None) -> list[float]:
        """Give up the frames before `number`, or those that left the buffer. Returns the times of unclaimed ones."""
        with self._changed:
            while number is not None and self._frames[0].number < number:
                self._drop()
            last = self.count - len(self._frames) - 1 if number is None else number
            gone = []
            while self._unclaimed and self._unclaimed[0][0] <= last:
                gone.append(self._unclaimed.popleft())
            return [timestamp for unclaimed, timestamp in gone if unclaimed != number]

    def catch_up(self, image: PackedImage) -> None:
        """Decode as far as `image`. No frame grows too old meanwhile."""
        began, grace, self.grace = time.monotonic(), self.grace, math.inf
        image.catch_up()
        self.grace = max(grace, time.monotonic() - began)

    @property
    def nbytes(self) -> int:
        """The memory of the frames, and of the packets before them that they build on."""
        with self._changed:
            oldest = self._frames[0].image if self._frames else None
            return self._bytes + (oldest.earlier_bytes if isinstance(oldest, PackedImage) else 0)

    def close(self) -> None:
        self._stop.set()
        self._thread.join(LONGEST_WAIT)  # a decoder that is still running as Python exits can abort it

    def _number(self, row: Row, first_frame: int) -> int:
        return self._origin + (row.frame or 0) - first_frame

    def _date(self, seconds: float) -> float:
        return seconds if seconds > EPOCH_TIMES else self._began + seconds

    def _tolerance(self) -> float:
        return max(_MATCH_SECONDS, 1 / self.fps)

    def _wait(self, condition: Callable[[], bool], timeout: float) -> bool:
        if self._error:
            raise self._error
        return self._changed.wait_for(condition, timeout)

    def _is_full(self) -> bool:
        packed = isinstance(self._frames[-1].image, PackedImage)
        most = _PACKED_BYTES * max(1, self._seconds / _PACKED_SECONDS) if packed else math.inf
        return self.nbytes > min(most, _DECODED_BYTES)

    def _drop(self) -> None:
        frame = self._frames.popleft()
        self._last_dropped = frame.timestamp
        self._bytes -= frame.image.nbytes
        if self._on_passed:
            self._on_passed(frame)

    def _read(self, first: Video) -> None:
        video: Video | None = first
        wait = 0.0
        try:
            while video:
                before = self.count
                with closing(video):
                    self._drain(video)
                    frames = self.count - before
                    if frames > 1 and not self._stop.is_set():  # a URL of one still picture ends every time
                        self.reconnects += 1
                        _log.warning("%s: the stream ended or fell silent; reconnecting", printable(self._name))
                        self._report("stalled", "the stream ended or fell silent")
                    elif not frames and not self._stop.is_set():
                        self._report("failing", "the stream opens, but gives no picture")
                wait = FIRST_WAIT if frames else longer_wait(wait)
                video = connect(self._name, self._reopen, self._stop, wait, self._report)
        except Exception as error:
            self._error = error

    def _drain(self, video: Video) -> None:
        clock, first = StreamClock(), self.count
        while not self._stop.is_set() and video.grab():
            arrived = time.time()
            if (stamp := getattr(video, "stamp", None)) is not None:
                arrived = clock.date(arrived, stamp)
            try:
                frame = Frame(self.count, arrived, current_image(video), self.count + 1)
            except Unreachable:
                return
            if frame.number == first:
                self._report("live")
            with self._changed:
                self._began, self._heard = self._began or arrived, time.monotonic()
                self._frames.append(frame)
                self._unclaimed.append(frame[:2])
                self._bytes += frame.image.nbytes
                self.count += 1
                while len(self._frames) > 1 and (
                    abs(arrived - self._frames[0].timestamp) > self._seconds + self.grace or self._is_full()
                ):
                    self._drop()
                self._changed.notify_all()
