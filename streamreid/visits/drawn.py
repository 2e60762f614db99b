"""Zones and lines that were drawn in the console, kept in the state folder, beside those of the settings file."""

import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from streamreid import limits
from streamreid.errors import InputError, StreamReidError
from streamreid.visits.places import Lines, Places, Size, Zones, checked_places

FILE_NAME = "places.json"
_Shapes = dict[str, dict[str, list[tuple[float, float]]]]


class DrawnPlaces:
    def __init__(self, fixed: Places, folder: Path | None) -> None:
        self._fixed, self._drawn, self._path = fixed, Places(), folder and folder / FILE_NAME
        if self._path and self._path.exists():
            try:
                self._drawn = checked_places(msgspec.json.decode(self._path.read_bytes()), self._path)
            except (OSError, msgspec.DecodeError) as error:
                raise StreamReidError(f"cannot read {self._path}: {error}") from error

    @property
    def all(self) -> Places:
        """Of two with one name, that of the settings file counts."""
        return Places(_both(self._drawn.zones, self._fixed.zones), _both(self._drawn.lines, self._fixed.lines))

    def fixed_names(self) -> dict[str, list[str]]:
        """By camera, those that only the settings file can change."""
        return {camera: list(shapes) for camera, shapes in _both(self._fixed.zones, self._fixed.lines).items()}

    def as_fractions(self, size_of: Callable[[str], Size | None]) -> Places:
        """Shapes in pixels stay so until their camera has sent a frame."""
        places = self.all
        for table in (places.zones, places.lines):
            for camera, shapes in table.items():
                for name, shape in shapes.items():
                    if (size := size_of(camera)) and max(map(max, shape)) > 1:
                        shapes[name] = [(min(x / size[0], 1.0), min(y / size[1], 1.0)) for x, y in shape]
        return places

    def draw(self, camera: str, zones: Zones, lines: Lines) -> None:
        """Replace all that was drawn on one camera."""
        if taken := sorted({*zones, *lines}.intersection(self.fixed_names().get(camera, ()))):
            raise InputError(f"{taken[0]!r} is in the settings file, and can only be changed there")
        tables = self._drawn.zones | {camera: zones}, self._drawn.lines | {camera: lines}
        if max(map(len, tables)) > limits.CAMERAS:
            raise InputError(f"{limits.CAMERAS} cameras have zones or lines, which is the limit")
        kept = ({name: shapes for name, shapes in table.items() if shapes} for table in tables)
        drawn = checked_places(Places(*kept))
        if self._path:
            _replace(self._path, msgspec.json.encode(drawn))
        self._drawn = drawn


def _both(under: _Shapes, over: _Shapes) -> _Shapes:
    return {camera: under.get(camera, {}) | over.get(camera, {}) for camera in under | over}


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_suffix(".new")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise StreamReidError(f"nothing was changed, as {path} cannot be written: {error.strerror}") from error
