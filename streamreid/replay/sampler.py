"""Decodes one recorded camera and describes its crops. A cluster can run this in another process."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np

from streamreid import crops
from streamreid.cameras.passwords import shown
from streamreid.cameras.video import Cursor, open_video
from streamreid.errors import InputError
from streamreid.features.describer import Describer


class Pending(Protocol):
    def result(self) -> Any: ...


class Sampler(Protocol):
    """One camera's decoding and describing, wherever that runs. It has one request at a time, in rising frame order."""

    def describe(self, frame: int, regions: np.ndarray, tone: Any) -> Pending:
        """Start on what `FrameDescriber.describe` returns."""

    def close(self) -> None: ...


class FrameDescriber:
    """The work itself. It keeps only its place in the video, so a new one can take over at any frame."""

    def __init__(self, video: str, size: tuple[int, int], frames: int, describer: Describer) -> None:
        self._name, self._size, self._describer = shown(video), size, describer
        self._video = open_video(video)
        self._cursor = Cursor(self._video, frames)

    def describe(self, frame: int, regions: np.ndarray, tone: Any) -> Any:
        """The samples of some regions of the frame at an index, or None if the video ends just short of it."""
        try:
            image = self._cursor.image(frame)
        except InputError as error:
            raise InputError(f"{self._name}: {error}") from error
        if image is None:
            return None
        if image.shape[1::-1] != self._size:
            raise InputError(f"{self._name} changes its size at frame {frame + 1}; replay each part on its own")
        return self._describer.describe(crops.cut(image, regions, self._describer.size), tone)

    def close(self) -> None:
        self._video.close()


class ThreadSampler:
    """A sampler on a thread of this process. Decoding and the kernels release the GIL, so cameras overlap."""

    def __init__(self, work: FrameDescriber) -> None:
        self._work = work
        self._thread = ThreadPoolExecutor(1, "sampler")

    def describe(self, frame: int, regions: np.ndarray, tone: Any) -> Future[Any]:
        return self._thread.submit(self._work.describe, frame, regions, tone)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._work.close()
