"""The arrays that requests carry as bytes."""

import numpy as np

from streamreid.crops import checked_embeddings
from streamreid.errors import InputError


def unpack_crops(pixels: bytes, size: tuple[int, int]) -> np.ndarray:
    """uint8 (n, height, width, 3)."""
    width, height = size
    if len(pixels) % (width * height * 3):
        raise InputError(f"{len(pixels):,} bytes are not a whole number of BGR crops of {width}x{height}")
    return np.frombuffer(pixels, np.uint8).reshape(-1, height, width, 3)


def unpack_embeddings(data: bytes, count: int) -> np.ndarray:
    """float32 (count, length)."""
    if not data or len(data) % (4 * count):
        raise InputError(f"{len(data):,} bytes of embeddings are not {count} equal rows of float32")
    return checked_embeddings(np.frombuffer(data, "<f4").reshape(count, -1), count)
