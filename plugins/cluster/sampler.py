"""One recorded camera, decoded and described by a worker."""

from typing import Any

import numpy as np
from ray.exceptions import RayActorError

from streamreid.cameras.passwords import shown
from streamreid.errors import StreamReidError
from streamreid.features.describer import Samples
from streamreid_plugins.cluster.calls import fetch
from streamreid_plugins.cluster.worker import Footage

_RETRIES = 5  # a video that crashes the decoder would otherwise be tried for ever


class Request:
    def __init__(self, call: Any, footage: Footage, space: str) -> None:
        self._call, self._footage, self._space = call, footage, space

    def result(self) -> Samples | None:
        try:
            samples: Samples | None = fetch(self._call)
        except RayActorError as error:
            raise StreamReidError(f"workers keep dying on {shown(self._footage.video)}: {error}") from error
        if samples is not None and samples.space != self._space:
            raise StreamReidError(f"a worker has the extractor {samples.space!r}, not {self._space!r}")
        return samples


class WorkerSampler:
    """Ray repeats a request whose worker was lost, and the new worker decodes its way back to that frame."""

    def __init__(self, worker: Any, footage: Footage, space: str) -> None:
        self._worker, self._footage, self._space = worker, footage, space
        self._sample = worker.sample.options(max_task_retries=_RETRIES)

    def describe(self, frame: int, regions: np.ndarray, tone: Any) -> Request:
        return Request(self._sample.remote(self._footage, frame, regions, tone), self._footage, self._space)

    def close(self) -> None:
        self._worker.release.remote(self._footage.camera)
