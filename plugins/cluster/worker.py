"""The actor that decodes and describes. It holds nothing that is lost with it."""

from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
import ray

from streamreid.features.describer import Describer, Samples
from streamreid.replay.sampler import FrameDescriber

# Of a core. Workers are idle between frames, so many sites' workers share the cores; above 0, so that none lands on
# a node that offers no cores.
_CLAIM = 0.01


class Footage(NamedTuple):
    camera: str
    video: str
    size: tuple[int, int]
    frames: int


def warm_describer(features: str, model: str | None) -> Describer:
    describer = Describer(features, model)
    width, height = describer.size
    describer.describe(np.random.default_rng(0).integers(0, 256, (1, height, width, 3), np.uint8))
    return describer


class Worker:
    def __init__(self, features: str, model: str | None) -> None:
        self._features, self._model = features, model
        self._videos: dict[str, FrameDescriber] = {}
        cv2.setNumThreads(1)

    @cached_property
    def _describer(self) -> Describer:
        """Not built in the constructor, where a missing model would be reported as a dead actor."""
        return warm_describer(self._features, self._model)

    def space(self) -> str:
        """Loads the extractors, and names them."""
        return self._describer.space

    def describe(self, crops: np.ndarray, tone: Any) -> Samples:
        return self._describer.describe(crops, tone)

    def sample(self, footage: Footage, frame: int, regions: np.ndarray, tone: Any) -> Samples | None:
        if footage.camera not in self._videos:
            self._videos[footage.camera] = FrameDescriber(footage.video, footage.size, footage.frames, self._describer)
        return self._videos[footage.camera].describe(frame, regions, tone)

    def release(self, camera: str) -> None:
        if video := self._videos.pop(camera, None):
            video.close()


def start_worker(features: str, model: str | None) -> Any:
    actor: Any = ray.remote(Worker)
    return actor.options(
        num_cpus=_CLAIM,
        max_restarts=-1,
        scheduling_strategy="SPREAD",
        enable_task_events=False,  # they feed only Ray's dashboard, and add to the cost of every call
    ).remote(features, model)
