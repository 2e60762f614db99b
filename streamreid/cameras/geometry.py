"""What a user says about the tracks' boxes: the picture size that they are in, and what their x and y mark."""

import re
from typing import Literal, NamedTuple

from msgspec.structs import replace

from streamreid import limits
from streamreid.errors import InputError
from streamreid.tracks import Row

Size = tuple[int, int]
"""Width and height."""
Origin = Literal["corner", "centre"]


class Geometry(NamedTuple):
    """What is None has not been said. It is taken to be the usual, and checked against the picture."""

    size: Size | None = None
    origin: Origin | None = None

    def cornered(self, row: Row) -> Row:
        """A row that was read as if its x and y marked the top left, with the box that it means."""
        if self.origin != "centre":
            return row
        left, top, right, bottom = row.box
        across, down = (right - left) / 2, (bottom - top) / 2
        return replace(row, box=(left - across, top - down, left + across, top + down))


def parse_size(text: str) -> Size:
    sides = re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", text.strip())
    if not sides or not all(0 < int(side) <= limits.FRAME_SIDE for side in sides.groups()):
        raise InputError(f"the tracks' size is {text!r:.40}, not a width and height such as 640x360")
    return int(sides[1]), int(sides[2])


def resized(row: Row, size: Size | None, to: Size | None) -> Row:
    """A row whose box is in a picture of `size`, with its box in one of the size `to`. None changes nothing."""
    if size is None or to is None:
        return row
    across, down = to[0] / size[0], to[1] / size[1]
    left, top, right, bottom = row.box
    return replace(row, box=(left * across, top * down, right * across, bottom * down))
