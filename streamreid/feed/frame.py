"""One picture of a camera, placed in time."""

from typing import NamedTuple

from streamreid.inputs.lazy_image import Image


class Frame(NamedTuple):
    number: int
    """From 0."""
    timestamp: float
    """Seconds since 1970: when a live frame arrived or should have, or when a recording's frame is due."""
    image: Image
    """`np.asarray` gives all its pixels, and raises `Undecodable` if they turn out to be damaged."""
    label: int
    """Its number in results: from 1, or the one in its picture's name."""

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]
