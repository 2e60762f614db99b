"""A recording, played at its own pace."""

import time
from bisect import bisect_right

from streamreid.errors import InputError
from streamreid.inputs.rows import frame_index
from streamreid.inputs.video import Cursor, Video
from streamreid.tracks import Row
from streamreid_plugins.feed.frame import Frame


class RecordedFrames:
    """No frame is given before it is due. A file can wait, so no row is ever too late and nothing is buffered."""

    reconnects = 0

    def __init__(self, video: Video, start: float | None) -> None:
        self.fps = video.fps
        self.count = 0
        self._times = list(video.times())
        self._video, self._cursor, self._start = video, Cursor(video), start
        if not self._times or self._cursor.image(0) is None:
            raise InputError("the video has no frame that can be decoded")
        # A binary fraction, so that the differences between timestamps round the same way in every run.
        self._began = round(time.time() * 1024) / 1024
        self._clock = time.monotonic()

    @property
    def played(self) -> bool:
        """Whether the last frame is due."""
        return self._position() >= self._times[-1]

    @property
    def exhausted(self) -> bool:
        return self.count >= len(self._times)

    def latest(self, after: int, timeout: float) -> Frame | None:
        """The newest frame that is due, if one later than number `after` is due in time."""
        if self.exhausted or not self._wait(after + 1, timeout):
            return None
        number = max(after + 1, bisect_right(self._times, self._position()) - 1)
        frame = self._frame(number)
        self.count = number + 1 if frame else len(self._times)  # a clip cut without re-encoding lists too many frames
        return frame

    def number(self, row: Row, first_frame: int) -> int:
        """Raises InputError for a row that is outside the video."""
        return frame_index(row, first_frame, self._times, self.fps, self._start)

    def has_reached(self, row: Row, first_frame: int, timeout: float) -> bool:
        return self._wait(self.number(row, first_frame), timeout)

    def find(self, row: Row, first_frame: int) -> Frame | None:
        """The row's frame, unless a later one has been read."""
        number = self.number(row, first_frame)
        return self._frame(number) if self.count - 1 <= number < len(self._times) else None

    def passed(self, number: int | None = None) -> list[float]:
        """Give up the frames before `number`. Returns the times of unclaimed ones."""
        if number is None:
            return []
        unclaimed, self.count = self._times[self.count : number], number + 1
        return [self._began + seconds for seconds in unclaimed]

    def close(self) -> None:
        self._video.close()

    def _frame(self, number: int) -> Frame | None:
        image = self._cursor.image(number)
        return None if image is None else Frame(number, self._began + self._times[number], image)

    def _position(self) -> float:
        return time.monotonic() - self._clock

    def _wait(self, number: int, timeout: float) -> bool:
        early = self._times[min(number, len(self._times) - 1)] - self._position()
        if early > 0:
            time.sleep(min(early, timeout))
        return early <= timeout
