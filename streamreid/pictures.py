"""Reads pictures of people from files, within a limit on their decoded size."""

import io
import warnings
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from streamreid.errors import InputError

MAX_PIXELS = 4096 * 4096  # of one picture
MAX_FILE_BYTES = 128 * 2**20
SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def decode_picture(data: bytes, where: str) -> np.ndarray:
    """BGR uint8. `where` names the file in an error."""
    try:
        # OpenCV cannot tell a picture's size without decoding it.
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as header:
            too_large = header.width * header.height > MAX_PIXELS
    except Image.DecompressionBombError:
        too_large = True
    except (OSError, ValueError) as error:
        raise InputError(f"{where} is not a picture") from error
    if too_large:
        raise InputError(f"{where} has more than {MAX_PIXELS:,} pixels, the limit for a crop")
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise InputError(f"{where} is a damaged picture")
    return image


def read_pictures(paths: list[Path], most: int) -> Iterator[np.ndarray]:
    """These files and the pictures in these folders, one at a time; past `most`, an even spread of them."""
    try:
        files = [file for path in paths for file in (_listed(path) if path.is_dir() else [path])]
        for index in np.linspace(0, len(files) - 1, min(most, len(files))).round().astype(int):
            with files[index].open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
            if len(data) > MAX_FILE_BYTES:
                raise InputError(f"{str(files[index])!r} is larger than {MAX_FILE_BYTES:,} bytes, the limit for a crop")
            yield decode_picture(data, repr(str(files[index])))
    except OSError as error:
        raise InputError(f"cannot read {error.filename!r}: {error.strerror}") from error


def _listed(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.iterdir() if file.suffix.lower() in SUFFIXES and file.name[0] != ".")
    if not files:
        raise InputError(f"{str(folder)!r} holds no pictures ({', '.join(sorted(SUFFIXES))})")
    return files
