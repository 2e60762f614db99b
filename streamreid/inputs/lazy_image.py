"""A picture whose pixels are made only when someone asks for them."""

from abc import ABC, abstractmethod
from typing import Any

import cv2
import numpy as np

from streamreid.errors import StreamReidError


class Undecodable(StreamReidError):
    """A lazy image turned out to be damaged, or what it builds on is gone."""


class LazyImage(ABC):
    """Stands in for a BGR array: `image[top:bottom, left:right]` makes only that part, and `np.asarray` the whole.

    Any thread may ask. Whatever gives pixels may raise `Undecodable`.
    """

    shape: tuple[int, int, int]
    nbytes: int
    """Of memory that it holds."""

    @abstractmethod
    def whole(self) -> np.ndarray:
        """An array of the caller's own."""

    @abstractmethod
    def part(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        """The same pixels as in `whole`, of a region that is inside the picture and not empty."""

    def brightness(self) -> np.ndarray:
        """A grey or BGR picture that is only to be read, by the cheapest way."""
        return self.whole()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.whole(), dtype)

    def __getitem__(self, key: Any) -> np.ndarray:
        if isinstance(key, tuple) and len(key) == 2 and all(isinstance(each, slice) for each in key):
            rows, columns = (range(side)[each] for side, each in zip(self.shape, key, strict=False))
            if rows and columns and rows.step == columns.step == 1:
                return self.part(columns.start, rows.start, columns.stop, rows.stop)
        pixels: np.ndarray = self.whole()[key]
        return pixels


class PackedImage(LazyImage):
    """One that is still compressed, and can be decoded only after some of the pictures before it."""

    @property
    @abstractmethod
    def earlier_bytes(self) -> int:
        """Of those earlier pictures, which it keeps in memory."""

    @property
    @abstractmethod
    def backlog(self) -> float:
        """The work that this thread has to do to reach it, in frames of 1080p."""

    @property
    @abstractmethod
    def avoidable(self) -> bool:
        """Whether it need never be decoded, unless its own pixels are asked for."""

    @abstractmethod
    def catch_up(self) -> None:
        """Do that work now."""


Image = np.ndarray | LazyImage


def thumbnail(image: Image, size: tuple[int, int]) -> np.ndarray:
    """The picture in grey, at `size` (width, height)."""
    pixels = image.brightness() if isinstance(image, LazyImage) else image
    # INTER_AREA is quick only for a factor of two. With the step before it, each pixel is a mean of up to 16.
    if pixels.shape[1] > 2 * size[0]:
        pixels = cv2.resize(pixels, (2 * size[0], 2 * size[1]))
    small = cv2.resize(
        pixels, size, interpolation=cv2.INTER_AREA if pixels.shape[1] == 2 * size[0] else cv2.INTER_LINEAR
    )
    return small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
