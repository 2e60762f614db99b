"""Decodes one recorded camera and describes its crops. A cluster can run this in another process."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np

from streamreid import crops
from streamreid.features.describer import Describer
from streamreid.inputs.lazy_image import Undecodable
from streamreid.replay.frames import Frames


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
        self._frames, self._describer = Frames(video, size, frames), describer

    def describe(self, frame: int, regions: np.ndarray, tone: Any) -> Any:
        """The samples of some regions of the frame at an index, or None if it is damaged or just past the end."""
        if (image := self._frames.image(frame)) is None:
            return None
        try:
            return self._describer.describe(crops.cut(image, regions, self._describer.size), tone)
        except Undecodable:
            return None

    def close(self) -> None:
        self._frames.close()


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
