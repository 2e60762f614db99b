"""A picture of identities: a row of crops for each, so that a wrong match stands out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from streamreid import crops
from streamreid.drawing.boxes import colour_of, draw_tag
from streamreid.errors import StreamReidError

VIEWS = 16  # in a row

_CROP = (64, 128)
_GAP = 4
_CAPTION = 28  # pixels, for two lines
_PAPER = 32


class CaptionedCrop(NamedTuple):
    crop: np.ndarray
    camera: str
    time: float


def cut_crop(image: np.ndarray, box: Sequence[float], camera: str, time: float) -> CaptionedCrop | None:
    """The part of `box` that is inside the image, if any."""
    region = np.clip(np.nan_to_num(box), 0, image.shape[1::-1] * 2).round().astype(int)
    if (region[2:] <= region[:2]).any():
        return None
    return CaptionedCrop(crops.cut(image, region[None], _CROP)[0], camera, time)


def spread[T](items: Sequence[T], count: int = VIEWS) -> list[T]:
    """At most `count` items, evenly spaced."""
    count = min(count, len(items))
    return [items[(2 * step + 1) * len(items) // (2 * count)] for step in range(count)]


def contact_sheet(views: Mapping[int, Sequence[CaptionedCrop]]) -> np.ndarray:
    """A BGR picture with a row for each identity, in order of number."""
    cell_width, cell_height = _CROP[0] + _GAP, _CROP[1] + _CAPTION + _GAP
    columns = 1 + min(VIEWS, max(map(len, views.values()), default=0))
    sheet = np.full((max(1, len(views)) * cell_height + _GAP, columns * cell_width + _GAP, 3), _PAPER, np.uint8)
    for row, identity in enumerate(sorted(views)):
        top = _GAP + row * cell_height
        draw_tag(sheet, str(identity), (_GAP, top + _CROP[1] // 2 + 12), colour_of(identity), 0.6)
        for column, view in enumerate(spread(views[identity]), 1):
            left = _GAP + column * cell_width
            sheet[top : top + _CROP[1], left : left + _CROP[0]] = view.crop
            caption = sheet[top + _CROP[1] : top + _CROP[1] + _CAPTION, left : left + _CROP[0]]
            for baseline, text in ((11, view.camera), (24, f"{view.time:.1f} s")):
                cv2.putText(caption, text, (0, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.38, (220,) * 3, 1, cv2.LINE_AA)
    return sheet


def save_picture(path: Path, image: np.ndarray) -> None:
    if not cv2.imwrite(str(path), image):
        raise StreamReidError(f"cannot write {path}")
