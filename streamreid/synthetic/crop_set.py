"""A generated crop set: each person has two colours of clothes, and each camera its own colour cast."""

from pathlib import Path

import cv2
import numpy as np


def write_people(folder: Path, people: int = 16, cameras: int = 2, frames: int = 1) -> Path:
    """With `cameras=0`, the names carry no camera."""
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    for person in range(people):
        clothes = np.repeat(rng.uniform(30, 220, (2, 1, 3)), 32, axis=0)
        for camera in range(max(cameras, 1)):
            for frame in range(frames):
                picture = clothes + camera * np.array([6, 0, -6]) + rng.normal(0, 10, (64, 32, 3))
                name = f"{person}_c{camera}_{frame}.png" if cameras else f"{person}_{frame}.png"
                cv2.imwrite(str(folder / name), picture.clip(0, 255).astype(np.uint8))
    return folder
