"""The actor that decodes and describes. It holds nothing that is lost with it."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
import ray

from streamreid import describing
from streamreid.features.describer import Describer, Samples

# Of a core. Workers are idle between frames, so many sites' workers share the cores; above 0, so that none lands on
# a node that offers no cores.
_CLAIM = 0.01


def warm_describer(features: str, model: str | None) -> Describer:
    describer = Describer(features, model)
    width, height = describer.size
    describer.describe(np.random.default_rng(0).integers(0, 256, (1, height, width, 3), np.uint8))
    return describer


class Worker:
    def __init__(self, features: str, model: str | None) -> None:
        self._features, self._model = features, model
        cv2.setNumThreads(1)

    @cached_property
    def _worker(self) -> describing.Worker:
        """Not built in the constructor, where a missing model would be reported as a dead actor."""
        return describing.Worker(warm_describer(self._features, self._model))

    def space(self) -> str:
        """Loads the extractors, and names them."""
        return self._worker.describer.space

    def describe(self, crops: np.ndarray | describing.Regions, tone: np.ndarray | None) -> Samples | None:
        return self._worker.describe(crops, tone)


def start_worker(features: str, model: str | None) -> Any:
    actor: Any = ray.remote(Worker)
    return actor.options(
        num_cpus=_CLAIM,
        max_restarts=-1,
        scheduling_strategy="SPREAD",
        enable_task_events=False,  # they feed only Ray's dashboard, and add to the cost of every call
    ).remote(features, model)
