"""Hands a service's crops to whichever worker is free."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from ray.exceptions import GetTimeoutError, RayActorError, RayError

from streamreid.errors import StreamReidError
from streamreid.features.describer import Describer, Samples
from streamreid_plugins.cluster.calls import fetch

_log = logging.getLogger("streamreid")
# Ray takes tens of seconds to declare a silent node dead, so a worker counts as lost after this many, and so many
# more for each crop.
_PATIENCE, _PATIENCE_PER_CROP = 2.0, 0.25


class WorkerPool:
    """Crops that find no worker, or whose worker is lost, are described here: later, but to the same result."""

    def __init__(self, workers: list[Any], describer: Describer) -> None:
        self._describer = describer
        self._free: SimpleQueue[Any] = SimpleQueue()
        # A thread for each worker. Crops that wait for one can still be cancelled, which is how the service sheds.
        self._threads = ThreadPoolExecutor(len(workers), "streamreid-workers")
        self._here = ThreadPoolExecutor(1, "streamreid-describing")
        for worker in workers:
            self._admit(worker)

    def submit(self, crops: np.ndarray, tone: Any) -> Future[Samples]:
        return self._threads.submit(self._describe, crops, tone)

    def _describe(self, crops: np.ndarray, tone: Any) -> Samples:
        try:
            worker = self._free.get_nowait()
        except Empty:
            return self._here.submit(self._describer.describe, crops, tone).result()
        try:
            samples: Samples = fetch(worker.describe.remote(crops, tone), _PATIENCE + _PATIENCE_PER_CROP * len(crops))
        except (RayActorError, GetTimeoutError):
            self._admit(worker)
            return self._describe(crops, tone)
        except (RayError, StreamReidError):
            self._admit(worker)
            return self._here.submit(self._describer.describe, crops, tone).result()
        if samples.space != self._describer.space:  # restarted unnoticed, on a node with another file
            self._admit(worker)
            return self._describe(crops, tone)
        self._free.put(worker)
        return samples

    def _admit(self, worker: Any) -> None:
        """Use the worker once it is running, with the same extractors loaded."""

        def answered(call: Future[str]) -> None:
            if error := call.exception():
                _log.warning("a worker is left out: %s", getattr(error, "cause", error))
            elif call.result() != self._describer.space:
                _log.warning("a worker is left out: it has %r, not %r", call.result(), self._describer.space)
            else:
                self._free.put(worker)

        worker.space.options(max_task_retries=-1).remote().future().add_done_callback(answered)
