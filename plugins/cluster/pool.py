"""A `Pool` whose work is done by Ray's actors."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import cycle
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from ray.exceptions import GetTimeoutError, RayActorError, RayError

from streamreid.describing import Regions, StoredVideo, ThreadPool
from streamreid.errors import StreamReidError
from streamreid.features.describer import Describer, Samples
from streamreid_plugins.cluster.calls import fetch

_log = logging.getLogger("streamreid")
# Ray takes tens of seconds to declare a silent node dead, so a worker counts as lost after this many, and so many
# more for each crop.
_PATIENCE, _PATIENCE_PER_CROP = 2.0, 0.25
_RETRIES = 5  # a video that crashes the decoder would otherwise be tried for ever


class RayPool:
    """Crops go to any free worker. If there is none, or it is lost, they are described here, to the same result.

    A video stays with one worker. Ray restarts a lost one, which decodes its way back to the frame.
    """

    def __init__(self, workers: list[Any], describer: Describer) -> None:
        self._space, self._here = describer.space, ThreadPool(describer, 1)
        self._free: SimpleQueue[Any] = SimpleQueue()
        # A thread for each worker. Crops that wait for one can still be cancelled, which is how the service sheds.
        self._threads = ThreadPoolExecutor(len(workers), "streamreid-workers")
        self._in_turn = cycle(workers)
        self._decoders: dict[StoredVideo, Any] = {}
        self._closed = False
        for worker in workers:
            self._admit(worker)

    def submit(self, crops: np.ndarray | Regions, tone: np.ndarray | None) -> Future[Samples | None]:
        if not isinstance(crops, Regions):
            return self._threads.submit(self._describe, crops, tone)
        if crops.video not in self._decoders:
            self._decoders[crops.video] = next(self._in_turn).describe.options(max_task_retries=_RETRIES)
        return self._threads.submit(self._decoded, self._decoders[crops.video].remote(crops, tone), crops.video)

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._here.close()

    def _decoded(self, call: Any, video: StoredVideo) -> Samples | None:
        try:
            samples: Samples | None = fetch(call)
        except RayActorError as error:
            raise StreamReidError(f"workers keep dying on {video}: {error}") from error
        if samples is not None and samples.space != self._space:
            raise StreamReidError(f"a worker has the extractor {samples.space!r}, not {self._space!r}")
        return samples

    def _describe(self, crops: np.ndarray, tone: np.ndarray | None) -> Samples | None:
        try:
            worker = self._free.get_nowait()
        except Empty:
            return self._here.submit(crops, tone).result()
        try:
            samples: Samples = fetch(worker.describe.remote(crops, tone), _PATIENCE + _PATIENCE_PER_CROP * len(crops))
        except RayActorError, GetTimeoutError:
            self._admit(worker)
            return self._describe(crops, tone)
        except RayError, StreamReidError:
            self._admit(worker)
            return self._here.submit(crops, tone).result()
        if samples.space != self._space:  # restarted unnoticed, on a node with another file
            self._admit(worker)
            return self._describe(crops, tone)
        self._free.put(worker)
        return samples

    def _admit(self, worker: Any) -> None:
        """Give the worker crops once it is running, with the same extractors loaded."""

        def answered(call: Future[str]) -> None:
            if self._closed:
                return
            if error := call.exception():
                _log.warning("a worker is left out: %s", getattr(error, "cause", error))
            elif call.result() != self._space:
                _log.warning("a worker is left out: it has %r, not %r", call.result(), self._space)
            else:
                self._free.put(worker)

        worker.space.options(max_task_retries=-1).remote().future().add_done_callback(answered)
