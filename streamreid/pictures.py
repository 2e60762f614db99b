"""Reads pictures of people from files, within a limit on their decoded size."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from streamreid.crops import checked_portrait
from streamreid.errors import InputError

MAX_PIXELS = 8192 * 8192  # of one decoded picture
MAX_FILE_BYTES = 128 * 2**20
SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_PILLOW = threading.Lock()


def decode_picture(data: bytes, where: str) -> np.ndarray:
    """BGR uint8, upright. A JPEG of over `MAX_PIXELS` comes at half size. `where` names the file in an error."""
    # OpenCV cannot tell a picture's size without decoding it.
    most = 4 * MAX_PIXELS if data.startswith(b"\xff\xd8\xff") else MAX_PIXELS
    try:
        with _pillow_limit(most), Image.open(io.BytesIO(data)) as header:
            pixels = header.width * header.height
    except Image.DecompressionBombError:
        pixels = most + 1
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{where} is not a picture") from error
    if pixels > most:
        raise InputError(f"{where} has more than {most:,} pixels, the limit for a picture")
    mode = cv2.IMREAD_REDUCED_COLOR_2 if pixels > MAX_PIXELS else cv2.IMREAD_COLOR
    image = cv2.imdecode(np.frombuffer(data, np.uint8), mode)
    if image is None:
        raise InputError(f"{where} is a damaged picture")
    return image


@contextmanager
def _pillow_limit(pixels: int) -> Iterator[None]:
    """Pillow's own limit refuses the largest phones' photos, and can be set only for the whole process."""
    with _PILLOW, warnings.catch_warnings(action="ignore"):
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, pixels
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def read_pictures(
    paths: list[Path], most: int, portrait: Callable[[np.ndarray, str], np.ndarray] = checked_portrait
) -> Iterator[np.ndarray]:
    """These files and the pictures in these folders, one at a time; past `most`, an even spread of them.

    `portrait` is given each picture and its name for an error, and returns the person in it.
    """
    try:
        files = [file for path in paths for file in (_listed(path) if path.is_dir() else [path])]
        for index in np.linspace(0, len(files) - 1, min(most, len(files))).round().astype(int):
            with files[index].open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
            where = repr(str(files[index]))
            if len(data) > MAX_FILE_BYTES:
                raise InputError(f"{where} is larger than {MAX_FILE_BYTES:,} bytes, the limit for a picture")
            yield portrait(decode_picture(data, where), where)
    except OSError as error:
        raise InputError(f"cannot read {error.filename!r}: {error.strerror}") from error


def _listed(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.iterdir() if file.suffix.lower() in SUFFIXES and file.name[0] != ".")
    if not files:
        raise InputError(f"{str(folder)!r} holds no pictures ({', '.join(sorted(SUFFIXES))})")
    return files
