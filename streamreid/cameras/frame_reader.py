"""A recording's pictures, checked against what was found when it was loaded."""

from typing import NamedTuple

from streamreid.cameras.passwords import shown
from streamreid.cameras.video import Cursor, open_video
from streamreid.errors import InputError
from streamreid.inputs.lazy_image import Image


class FrameReader:
    def __init__(self, video: str, size: tuple[int, int], count: int) -> None:
        self._name, self._size = shown(video), size
        self._video = open_video(video)
        self._cursor = Cursor(self._video, count)

    def image(self, index: int) -> Image | None:
        """The frame at an index, which may only rise; None if the video ends just short of it."""
        try:
            image = self._cursor.lazy_image(index)
        except InputError as error:
            raise InputError(f"{self._name}: {error}") from error
        if image is not None and image.shape[1::-1] != self._size:
            raise InputError(f"{self._name} changes its size at frame {index + 1}; replay each part on its own")
        return image

    def close(self) -> None:
        self._video.close()


class RecordedVideo(NamedTuple):
    """What any process needs to read one camera's recording."""

    camera: str
    """Two cameras may play one file, each from its own place."""
    path: str
    size: tuple[int, int]
    frames: int

    def open(self) -> FrameReader:
        return FrameReader(self.path, self.size, self.frames)

    def __str__(self) -> str:
        return shown(self.path)
