"""How a network wants its pixels, and the file beside a model in which a user says so."""

import tomllib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from streamreid.errors import InputError
from streamreid.settings import checked

_Three = tuple[float, float, float]


class Pixels(NamedTuple):
    """The network is given (level - mean) / deviation, for levels of 0 to 255 in the order of `channels`."""

    channels: str
    mean: _Three = (0, 0, 0)
    deviation: _Three = (1, 1, 1)

    def batch(self, pictures: np.ndarray) -> np.ndarray:
        """BGR (n, height, width, 3) to float32 (n, 3, height, width)."""
        batch = pictures.transpose(0, 3, 1, 2)[:, :: 1 if self.channels == "bgr" else -1].astype(np.float32, order="C")
        if any(self.mean):
            batch -= np.array(self.mean, np.float32)[:, None, None]
        if self.deviation != (1, 1, 1):
            batch /= np.array(self.deviation, np.float32)[:, None, None]
        return batch

    def __str__(self) -> str:
        """The same for equal conventions, on whichever scale they were stated. Saved galleries hold it."""
        mean, deviation = (",".join(f"{value:g}" for value in values) for values in (self.mean, self.deviation))
        return f"{self.channels} less {mean} over {deviation}"


IMAGENET = Pixels("rgb", (123.675, 116.28, 103.53), (58.395, 57.12, 57.375))
RGB_LEVELS, BGR_LEVELS = Pixels("rgb"), Pixels("bgr")
RGB_FRACTIONS, BGR_FRACTIONS = (Pixels(channels, deviation=(255, 255, 255)) for channels in ("rgb", "bgr"))


class Statement(Struct, frozen=True, forbid_unknown_fields=True):
    """What MODEL.toml says. Levels run from 0 to `range`, and `mean` and `deviation` are on that scale."""

    channels: str | None = None
    range: float | None = None
    mean: float | _Three = 0.0
    deviation: float | _Three = 1.0

    def __post_init__(self) -> None:
        self.pixels()

    def pixels(self) -> Pixels | None:
        if (self.channels, self.range, self.mean, self.deviation) == (None, None, 0, 1):
            return None
        if self.channels is None or self.range is None:
            raise ValueError("give both channels and range")
        if self.channels.lower() not in ("rgb", "bgr"):
            raise ValueError('channels must be "rgb" or "bgr"')
        if self.range not in (1, 255):
            raise ValueError("range must be 1 or 255")
        mean, deviation = (np.broadcast_to(value, 3) * (255 / self.range) for value in (self.mean, self.deviation))
        # No real mean or deviation is a part of one level, so such a value was meant for the other scale.
        if not all(1 <= level <= 256 for level in (*mean[mean != 0], *deviation)):
            raise ValueError(f"mean and deviation must be on the scale of range, which is 0 to {self.range:g}")
        return Pixels(self.channels.lower(), tuple(mean.tolist()), tuple(deviation.tolist()))


def statement_path(model: Path) -> Path:
    return Path(f"{model}.toml")


def read_statement[S: Statement](model: Path, kind: type[S]) -> S:
    """What is stated beside `model`, which is nothing if there is no such file."""
    path = statement_path(model)
    try:
        return checked(tomllib.loads(path.read_text("utf-8-sig")), kind, str(path))
    except FileNotFoundError:
        return kind()
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
