"""A recording, played at its own pace."""

import time
from bisect import bisect_right
from collections.abc import Callable

from streamreid.cameras.timeline import Timeline
from streamreid.cameras.video import Cursor
from streamreid.errors import InputError
from streamreid.feed.frame import Frame
from streamreid.inputs.video import Video
from streamreid.tracks import Row


class RecordedFrames:
    """No frame is given before it is due. A file can wait, so no row is ever too late and nothing is buffered."""

    reconnects = 0

    def __init__(
        self,
        video: Video,
        reopen: Callable[[], Video],
        timeline: Timeline,
        on_passed: Callable[[Frame], None] | None = None,
    ) -> None:
        """`on_passed` is given, in order, each frame that is played past."""
        self._on_passed, self._unshown = on_passed, 0
        self.fps, self.timeline = video.fps, timeline
        self.count = 0
        self._times = timeline.times
        self._video, self._cursor, self._reopen = video, Cursor(video), reopen
        self._passed = 0
        self._play(0, time.time())
        if not self._times or (first := self._frame(0)) is None:
            raise InputError("the video has no frame that can be decoded")
        self._first = first

    @property
    def played(self) -> bool:
        """Whether the last frame is due."""
        return self._position() >= self._times[-1]

    @property
    def exhausted(self) -> bool:
        return self.count >= len(self._times)

    def oldest(self) -> Frame | None:
        """The first frame."""
        return self._first

    def latest(self, after: int, timeout: float) -> Frame | None:
        """The newest frame that is due, if one later than number `after` is due in time."""
        if self.exhausted or not self._wait(after + 1, timeout):
            return None
        number = max(after + 1, self._due() - 1)
        frame = self._frame(number)
        self.count = number + 1 if frame else len(self._times)  # a damaged file lists too many frames
        return frame

    def has_reached(self, row: Row, first_frame: int, timeout: float) -> bool:
        return self._wait(self.timeline.place(row, first_frame).frame, timeout)

    def find(self, row: Row, first_frame: int) -> Frame | None:
        """The row's frame, unless it is missing or a later one has been read."""
        number, _, pictured = self.timeline.place(row, first_frame)
        return self._frame(number) if pictured and self.count - 1 <= number < len(self._times) else None

    def passed(self, number: int) -> list[float]:
        """Give up the frames before `number`. Returns the times of unclaimed ones."""
        unclaimed = self._pass_to(number)
        self.count, self._passed = number + 1, max(self._passed, number + 1)
        return unclaimed

    def passed_before(self, row: Row, first_frame: int) -> list[float]:
        """The times of the unclaimed frames that are due, and lie before the row's."""
        return self._pass_to(min(self._due(), self.timeline.place(row, first_frame).frame))

    def restart(self, row: Row, first_frame: int, captured: float) -> None:
        """Play on from the row's frame, which lies behind. Timestamps go on rising."""
        self._video.close()
        self._video = self._reopen()
        self._cursor = Cursor(self._video)
        number = min(self.timeline.place(row, first_frame).frame, len(self._times) - 1)
        self._play(self._times[number], max(time.time(), self._began + self._position() + 1 / self.fps))
        self.count = self._passed = self._unshown = number

    def pass_rest(self) -> None:
        """Give `on_passed` the frames that are due and that nobody has asked for."""
        self._show_before(self._due())

    def close(self) -> None:
        self._video.close()

    def _play(self, position: float, now: float) -> None:
        # A binary fraction, so that the differences between timestamps round the same way in every run.
        self._began = round((now - position) * 1024) / 1024
        self._clock = time.monotonic() - position

    def _pass_to(self, number: int) -> list[float]:
        unclaimed, self._passed = self._times[self._passed : number], max(self._passed, number)
        return [self._began + seconds for seconds in unclaimed]

    def _frame(self, number: int) -> Frame | None:
        self._show_before(number)
        return self._decoded(number)

    def _show_before(self, number: int) -> None:
        while self._on_passed and self._unshown < number and (frame := self._decoded(self._unshown)):
            self._on_passed(frame)
            self._unshown += 1

    def _decoded(self, number: int) -> Frame | None:
        if (image := self._cursor.lazy_image(number)) is None:
            return None
        return Frame(number, self._began + self._times[number], image, self.timeline.numbers[number])

    def _position(self) -> float:
        return time.monotonic() - self._clock

    def _due(self) -> int:
        return bisect_right(self._times, self._position())

    def _wait(self, number: int, timeout: float) -> bool:
        early = self._times[min(number, len(self._times) - 1)] - self._position()
        if early > 0:
            time.sleep(min(early, timeout))
        return early <= timeout
