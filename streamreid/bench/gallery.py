"""Fills a gallery of generated people for a service to start from."""

from contextlib import closing
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from tqdm import tqdm

from streamreid import limits
from streamreid.bench.load import CAMERA_PREFIX
from streamreid.identity.engine import Engine
from streamreid.service.store import Batch, Store
from streamreid.settings import Settings
from streamreid.synthetic.crowd import Crowd
from streamreid.synthetic.figures import person_picture

_TRAINING = Crowd(fps=5.0, size=(960, 540))
_TRAINING_FRAMES = 200  # of each of two cameras
_CHUNK = 250  # people described, and saved, at a time


def fill_gallery(folder: Path, count: int, settings: Settings, model: Path | None) -> None:
    """Save, in a new state folder, a site that has learned from some footage and holds `count` unnamed people.

    Most are added from one picture. As tracks they would take ten times as long, and look-alikes would be matched, so
    that the count would never be reached.
    """
    engine = Engine(replace(settings, max_identities=max(count, settings.max_identities)), model=model)
    _learn(engine, count)
    size, tone = engine.describer.size, engine.people.tone
    first = len(engine.people)
    with closing(Store(folder)) as store, tqdm(total=count, desc="gallery", leave=False, disable=None) as progress:
        for start in range(0, count - first, _CHUNK):
            people = range(start, min(start + _CHUNK, count - first))
            for picture in [person_picture(person, size) for person in people]:
                samples = engine.describer.describe(picture[np.newaxis], tone)
                engine.people.add(samples)
            engine.take_events()
            _save(engine, store)
            progress.update(len(people))
        _save(engine, store, engine.saved.site())


def _learn(engine: Engine, most: int) -> None:
    cameras = {f"{CAMERA_PREFIX}{number + 1}": _TRAINING.camera(limits.CAMERAS**2 + number) for number in range(2)}
    for frame in range(_TRAINING_FRAMES):
        for name, camera in cameras.items():
            engine.update(name, *camera.shoot(), frame / _TRAINING.fps)
    for name in cameras:
        engine.end_camera(name)
    for identity in engine.people.identities()[most:]:
        engine.people.forget(identity)


def _save(engine: Engine, store: Store, site: bytes | None = None) -> None:
    records, removed = engine.saved.take_changes()
    store.write(Batch(records | dict.fromkeys(removed), site, engine.saved.next_identity))
