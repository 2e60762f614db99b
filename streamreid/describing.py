"""Describes crops away from the engine's thread. The service and `replay` both do that through a `Pool`."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Protocol

import numpy as np

from streamreid.crops import cut
from streamreid.features.describer import Describer, Samples
from streamreid.inputs.lazy_image import Image, Undecodable


class OpenVideo(Protocol):
    def image(self, index: int) -> Image | None:
        """The frame at an index, which may only rise; None if there is none."""

    def close(self) -> None: ...


class StoredVideo(Protocol):
    """One camera's recording. It is pickled to reach another process, so it is hashed and compared by value."""

    def open(self) -> OpenVideo: ...


class Regions(NamedTuple):
    """Crops that are still to be cut. A video has one request at a time, in the order of its frames."""

    video: StoredVideo
    frame: int
    boxes: np.ndarray


class Pool(Protocol):
    def submit(self, crops: np.ndarray | Regions, tone: np.ndarray | None) -> Future[Samples | None]:
        """Start on what `Worker.describe` returns. Work that has not begun can be cancelled."""

    def close(self) -> None: ...


class Worker:
    """The work itself. It keeps only its place in each video, so a new one can take over at any frame."""

    def __init__(self, describer: Describer) -> None:
        self.describer = describer
        self._videos: dict[StoredVideo, OpenVideo] = {}

    def describe(self, crops: np.ndarray | Regions, tone: np.ndarray | None) -> Samples | None:
        """None for the regions of a frame that is damaged or missing."""
        pixels = self._cut(crops) if isinstance(crops, Regions) else crops
        return None if pixels is None else self.describer.describe(pixels, tone)

    def close(self) -> None:
        while self._videos:
            self._videos.popitem()[1].close()

    def _cut(self, regions: Regions) -> np.ndarray | None:
        if regions.video not in self._videos:
            self._videos[regions.video] = regions.video.open()
        image = self._videos[regions.video].image(regions.frame)
        try:
            return None if image is None else cut(image, regions.boxes, self.describer.size)
        except Undecodable:
            return None


class ThreadPool:
    """Threads of this process. Decoders, kernels and networks all release the GIL, so they overlap."""

    def __init__(self, describer: Describer, threads: int) -> None:
        self._worker, self._threads = Worker(describer), ThreadPoolExecutor(threads, "streamreid-describing")
        self._decoding = False

    def submit(self, crops: np.ndarray | Regions, tone: np.ndarray | None) -> Future[Samples | None]:
        self._decoding |= isinstance(crops, Regions)
        return self._threads.submit(self._worker.describe, crops, tone)

    def close(self) -> None:
        # A video must not be closed under its decoder, but a slow network need not be waited for.
        self._threads.shutdown(wait=self._decoding, cancel_futures=True)
        self._worker.close()
