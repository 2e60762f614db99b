"""A folder of pictures, one a frame, in the order of their names."""

import configparser
import os
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from streamreid.errors import InputError
from streamreid.inputs.records import list_files
from streamreid.inputs.video import USUAL_FPS
from streamreid.pictures import SUFFIXES


class ImageFolder:
    live = False

    def __init__(self, location: str, fps: float | None = None) -> None:
        folder = Path(location)
        if (folder / "img1").is_dir():  # a MOTChallenge sequence
            folder /= "img1"
        self._files = list_files(folder, SUFFIXES)
        if not self._files:
            raise InputError(f"the folder {folder} holds no pictures ({', '.join(sorted(SUFFIXES))})")
        self.fps = fps or _stated_rate(folder.absolute().parent / "seqinfo.ini") or USUAL_FPS
        self._index = -1

    @staticmethod
    def recognises(location: str) -> int:
        return 2 * os.path.isdir(location)

    def times(self) -> Sequence[float]:
        return [index / self.fps for index in range(len(self._files))]

    def grab(self) -> bool:
        self._index += 1
        return self._index < len(self._files)

    def retrieve(self) -> np.ndarray:
        image = cv2.imread(str(self._files[self._index]))
        if image is None:
            raise InputError(f"{self._files[self._index]} is not a picture that OpenCV can read")
        return image

    def close(self) -> None:
        pass


def _stated_rate(file: Path) -> float | None:
    sequence = configparser.ConfigParser()
    try:
        sequence.read(file, "utf-8-sig")
        rate = sequence.getfloat("Sequence", "frameRate", fallback=0)
    except (configparser.Error, ValueError) as error:
        raise InputError(f"cannot read the frame rate in {file}; give it with --fps") from error
    return rate if 0 < rate <= 1000 else None


SOURCE = ImageFolder
