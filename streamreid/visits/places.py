"""Zones and lines: the `[zones.CAMERA]` and `[lines.CAMERA]` tables of the settings file."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from streamreid import limits
from streamreid.errors import InputError
from streamreid.settings import checked, read_table

_Coordinate = Annotated[float, Meta(ge=0, le=limits.FRAME_SIDE)]
_Name = Annotated[str, Meta(min_length=1, max_length=limits.LABEL_LENGTH)]
Point = tuple[_Coordinate, _Coordinate]
Size = tuple[int, int]
Zones = Annotated[dict[_Name, Annotated[list[Point], Meta(min_length=3, max_length=200)]], Meta(max_length=100)]
Lines = Annotated[dict[_Name, Annotated[list[Point], Meta(min_length=2, max_length=2)]], Meta(max_length=100)]


class Places(Struct, frozen=True, forbid_unknown_fields=True):
    """By camera, then by name. A shape is in fractions of the picture if no number exceeds 1, and else in pixels."""

    zones: dict[_Name, Zones] = {}
    lines: dict[_Name, Lines] = {}


def read_places(config: Path | None) -> Places:
    tables = {table: read_table(config, table, dict[str, object]) for table in ("zones", "lines")}
    return checked_places(tables, config)


def checked_places(value: object, file: Path | None = None) -> Places:
    places, where = checked(value, Places, str(file or "zones and lines")), f"{file}: " if file else ""
    for camera, zones in places.zones.items():
        for name, corners in zones.items():
            if not any(turn(corners[0], a, b) for a in corners for b in corners):
                raise InputError(f"{where}the zone {name!r} of camera {camera!r} has no area")
    for camera, lines in places.lines.items():
        for name, (one, other) in lines.items():
            if one == other:
                raise InputError(f"{where}the line {name!r} of camera {camera!r} has no length")
    return places


def in_pixels(shape: list[Point], size: Size | None) -> list[Point]:
    width, height = size if size and max(map(max, shape)) <= 1 else (1, 1)
    return [(x * width, y * height) for x, y in shape]


def turn(a: Point, b: Point, point: Point) -> float:
    """Positive if the point lies to the right of the way from a to b, in a picture whose y runs downwards."""
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])
