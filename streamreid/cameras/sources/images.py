"""A folder of pictures, one a frame, numbered in their names."""

import configparser
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from streamreid.cameras.folders import list_files
from streamreid.errors import InputError
from streamreid.inputs.video import USUAL_FPS
from streamreid.pictures import SUFFIXES

_NUMBER = re.compile(r"[0-9]+")
_DATES = 10**8  # a number in a name that is larger is a date or a time, not a frame


class ImageFolder:
    live = False

    def __init__(self, location: str, fps: float | None = None) -> None:
        folder = Path(location)
        if (folder / "img1").is_dir():  # a MOTChallenge sequence
            folder /= "img1"
        self._files = _sequence(list_files(folder, SUFFIXES))
        if not self._files:
            raise InputError(f"the folder {folder} holds no pictures ({', '.join(sorted(SUFFIXES))})")
        self.numbers = _frame_numbers(self._files)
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


def _sequence(files: list[Path]) -> list[Path]:
    """The pictures that are named alike, less strays such as a cover. Names of no one pattern are all taken."""
    patterns = defaultdict(list)
    for file in files:
        if _NUMBER.search(file.stem):
            patterns[_NUMBER.sub("0", file.stem.casefold())].append(file)
    if not patterns:
        return files
    most, *others = sorted(patterns.values(), key=len, reverse=True)
    if len(others) > max(2, len(most) / 10):
        return [file for file in files if _NUMBER.search(file.stem)]
    if others and len(others[0]) > max(2, len(most) / 10):
        raise InputError(f"{most[0]} and {others[0][0].name} begin two sequences; give each a folder of its own")
    return most if len(most) > 1 else files


def _frame_numbers(files: list[Path]) -> list[int] | None:
    """The one number that changes from name to name, if there is such a one and it is no date."""
    found = [[int(digits) for digits in _NUMBER.findall(file.stem)] for file in files]
    if len(set(map(len, found))) > 1:
        return None
    changing = [column for column in zip(*found, strict=True) if len(set(column)) > 1]
    if len(changing) != 1 or max(numbers := changing[0]) >= _DATES or sorted(numbers) != list(numbers):
        return None
    for (file, number), (other, following) in pairwise(zip(files, numbers, strict=True)):
        if number == following:
            raise InputError(f"{file} and {other.name} are both frame {number}; remove one")
    return list(numbers)


def _stated_rate(file: Path) -> float | None:
    sequence = configparser.ConfigParser()
    try:
        sequence.read(file, "utf-8-sig")
        rate = sequence.getfloat("Sequence", "frameRate", fallback=0)
    except (configparser.Error, ValueError) as error:
        raise InputError(f"cannot read the frame rate in {file}; give it with --fps") from error
    return rate if 0 < rate <= 1000 else None
