"""A recording's frames in time, and which of them each of a tracker's rows belongs to."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from streamreid.cameras.times import EPOCH_TIMES, nearest, time_of
from streamreid.cameras.video import FRAMES_OVER
from streamreid.errors import InputError
from streamreid.inputs.video import Video
from streamreid.tracks import Row


class FramePosition(NamedTuple):
    frame: int
    """The index of the row's frame, from 0. If its picture is missing, of the frame before, or else 0."""
    number: int
    """What the row's frame is called in results: its place from 1, or the number in its picture's name."""
    pictured: bool = True


class Timeline:
    def __init__(self, video: Video, start: float | None, counted: bool) -> None:
        """`start` dates the first frame. `counted` means that the tracker numbered the pictures itself."""
        self.fps, self._start = video.fps, start
        self.times = list(video.times())
        """Each frame's seconds since the first."""
        self.numbers: Sequence[int] = range(1, len(self.times) + FRAMES_OVER + 1)
        """What each frame is called in results, and each of a few past the end."""
        names = None if counted else getattr(video, "numbers", None)
        self._named_from = names[0] if names else None
        if names:
            self.times = [(name - names[0]) / self.fps for name in names]
            ends = range(names[-1] + 1, names[-1] + FRAMES_OVER + 1)
            self.numbers = [name + (names[0] == 0) for name in (*names, *ends)]

    def place(self, row: Row, first_frame: int) -> FramePosition:
        """Raises InputError for a row that is outside the video."""
        time = time_of(row, by_date=self._start is not None)
        if self._named_from is None or time is not None:
            index = self._index(row, first_frame, time)
            if self._named_from is None:
                return FramePosition(index, self.numbers[index])
        if time is not None:
            seconds = time - (self._start or 0) * (time > EPOCH_TIMES)
            number = self.numbers[0] + max(0, round(seconds * self.fps))
        else:  # pictures and rows may each count from 0 or from 1, but later numbers are the same for both
            number = (row.frame or 0) + (1 - first_frame if self._named_from <= 1 else 0)
        if number > self.numbers[-1]:
            raise InputError(
                f"{row.place}: frame {row.frame} is outside the video, whose last picture is "
                f"{self.numbers[len(self.times) - 1]}; the tracks seem to belong to another video"
            )
        index = max(0, bisect_right(self.numbers, number) - 1)
        return FramePosition(index, number, self.numbers[index] == number)

    def check_numbering(self, rows: Sequence[Row], first_frame: int) -> None:
        """Refuse rows that fit the pictures' names badly, and would fit if they counted the pictures instead."""
        if self._named_from is None:
            return
        places = {row.frame: (row, self.place(row, first_frame)) for row in rows if row.frame is not None}
        missing = [(row, place) for row, place in places.values() if not place.pictured]
        early = any(place.number < self.numbers[0] for _, place in missing)
        if (early or len(missing) > max(len(places) / 3, FRAMES_OVER)) and max(places) - first_frame < len(self.times):
            raise InputError(
                f"{missing[0][0].place}: frame {missing[0][0].frame} has no picture with that number in its name; "
                f"if the tracker counted the pictures one by one, give --first-frame {first_frame}"
            )

    def _index(self, row: Row, first_frame: int, time: float | None) -> int:
        """The row's frame, from 0: the nearest to its `time`, or without one the frame that it numbers."""
        if time is None:
            index: int | None = (row.frame or 0) - first_frame
        elif time <= EPOCH_TIMES:
            index = nearest(self.times, time, 1 / self.fps)
        elif self._start is None:
            raise InputError(f"{row.place}: the row has a date but no frame number; date the video with --start")
        else:
            index = nearest(self.times, time - self._start, 1 / self.fps)
        if index is None or not 0 <= index < len(self.times) + FRAMES_OVER:
            when = f"frame {row.frame}" if time is None else f"time {time}"
            raise InputError(
                f"{row.place}: {when} is outside the video, which has {len(self.times)} frames; "
                "the tracks seem to belong to another video"
            )
        return index
