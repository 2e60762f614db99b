"""The random splits of the CMC protocol."""

from typing import NamedTuple

import numpy as np

from streamreid.errors import InputError
from streamreid.evaluation.datasets import CropSet
from streamreid.evaluation.ranking import Training

TRIALS = 10
MAX_TRAINING = 2_000  # pictures; learning takes time and memory by their square or cube
_MAX_TRAINING_PER_PERSON = 8  # more are mostly neighbouring frames


class Trial(NamedTuple):
    """Indices into a crop set. No person is both among `train` and among the others."""

    seed: int
    train: np.ndarray
    gallery: np.ndarray
    probes: np.ndarray

    def training(self, crops: CropSet, vectors: np.ndarray) -> Training:
        return Training(vectors[self.train], crops.people[self.train], crops.cameras[self.train], self.seed)


def make_trials(crops: CropSet, gallery_size: int | None = None) -> list[Trial]:
    """Ten seeded splits with `gallery_size` test people, half by default. People with no true match take no part."""
    views = crops.cameras if crops.camera_count > 1 else np.arange(len(crops))
    everyone = np.split(np.arange(len(crops)), np.flatnonzero(np.diff(crops.people)) + 1)
    people = [images for images in everyone if np.ptp(views[images])]
    matched = "seen by two cameras" if crops.camera_count > 1 else "with two pictures"
    if len(people) < 4:
        raise InputError(f"CMC needs at least 4 people {matched}, and {crops.name!r} has {len(people)}")
    size = len(people) // 2 if gallery_size is None else gallery_size
    if not 2 <= size <= len(people) - 2:
        raise InputError(
            f"the gallery size must be from 2 to {len(people) - 2}: "
            f"{crops.name!r} has {len(people)} people {matched}, and training needs 2"
        )
    return [_trial(people, views, size, seed, seed % crops.camera_count, crops.cameras) for seed in range(TRIALS)]


def _trial(
    people: list[np.ndarray], views: np.ndarray, size: int, seed: int, gallery_camera: int, cameras: np.ndarray
) -> Trial:
    rng = np.random.default_rng(seed)
    shuffled = [rng.permutation(people[index]) for index in rng.permutation(len(people))]
    gallery, probes = [], []
    for images in shuffled[:size]:
        chosen = images[np.argmax(cameras[images] == gallery_camera)]  # any picture, if that camera has none
        gallery.append(chosen)
        probes.append(images[views[images] != views[chosen]])
    share = int(np.clip(MAX_TRAINING // len(shuffled[size:]), 2, _MAX_TRAINING_PER_PERSON))
    train = [_varied(images, views)[:share] for images in shuffled[size:][: MAX_TRAINING // 2]]
    return Trial(seed, np.concatenate(train), np.array(gallery), np.concatenate(probes))


def _varied(images: np.ndarray, views: np.ndarray) -> np.ndarray:
    """One person's pictures, reordered so that the views take turns."""
    turns = np.empty(len(images), int)
    for view in np.unique(views[images]):
        mine = views[images] == view
        turns[mine] = np.arange(mine.sum())
    return images[np.argsort(turns, kind="stable")]
