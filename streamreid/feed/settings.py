"""The `[cameras.NAME]` tables of the settings file, and the command's options laid over them."""

import os
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from streamreid import models
from streamreid.cameras.geometry import Geometry, Origin, parse_size
from streamreid.crops import checked_label
from streamreid.errors import InputError
from streamreid.feed.video_file import SUFFIXES
from streamreid.settings import checked, read_table
from streamreid.tracks import ReadOptions

STANDARD_INPUT = "-"
DEFAULT_TRACKER = "bytetrack"

_Location = Annotated[str, Meta(min_length=1)]  # an empty path would mean the folder


class CameraSettings(Struct, frozen=True, forbid_unknown_fields=True):
    video: _Location | int
    tracks: _Location | None = None
    tracker: str | None = None
    detector: str | None = None
    fps: float | None = None
    buffer: Annotated[float, Meta(gt=0, le=600)] = 3.0
    """Seconds for which a live frame waits for its rows. Raising it allows a later tracker, and costs memory."""
    time_offset: Annotated[float, Meta(ge=-1e9, le=1e9)] = 0.0
    """Seconds added to the rows' times."""
    start: str | None = None
    format: str | None = None
    first_frame: int | None = None
    frame_column: str | None = None
    person_class: str | int | None = None
    sensor: str | int | None = None
    track_size: str | None = None
    box_origin: Origin | None = None
    record: str | None = None
    """A video to write, with the identities drawn."""

    @property
    def tracks_itself(self) -> bool:
        """Whether the built-in tracker runs, rather than a plugin or an outside one."""
        return self.tracks is None and self.tracker in (None, DEFAULT_TRACKER)

    @property
    def geometry(self) -> Geometry:
        return Geometry(None if self.track_size is None else parse_size(self.track_size), self.box_origin)

    @property
    def read_options(self) -> ReadOptions:
        person_class, sensor = (None if value is None else str(value) for value in (self.person_class, self.sensor))
        return ReadOptions(self.format, self.first_frame, self.frame_column, person_class, sensor)


def choose_cameras(config: Path | None, name: str | None, options: dict[str, Any]) -> dict[str, CameraSettings]:
    """The camera called `name`, or else all in the file. Options that are not None replace the file's values."""
    tables = read_table(config, "cameras", dict[str, dict[str, Any]])
    given = {key: value for key, value in options.items() if value is not None}
    if name is None and (not tables or "video" in given or "tracks" in given):
        raise InputError("give --camera NAME and --video SOURCE, or a --config file with [cameras.NAME] tables")
    if name is not None and name not in tables and "video" not in given:
        raise InputError(f"give --video SOURCE{f', or add [cameras.{name}] to {config}' if config else ''}")
    cameras = {}
    for chosen in tables if name is None else [name]:
        table = _beside(config, tables.get(chosen, {})) | given
        camera = checked(table, CameraSettings, f"camera {checked_label(chosen, 'a camera name')!r}")
        if camera.tracks is not None and (camera.tracker or camera.detector):
            raise InputError(f"camera {chosen!r} has tracks of its own, so it can take no tracker or detector")
        cameras[chosen] = camera
    if sum(camera.tracks == STANDARD_INPUT for camera in cameras.values()) > 1:
        raise InputError("only one camera can read its tracks from standard input; give the others named pipes")
    _check_records(cameras)
    return cameras


def with_detector_file(camera: CameraSettings) -> CameraSettings:
    """With a detector's name replaced by its file, which is downloaded if need be."""
    path = models.detector_file(camera.detector)
    return replace(camera, detector=str(path)) if path else camera


def _check_records(cameras: dict[str, CameraSettings]) -> None:
    taken = {os.path.realpath(str(path)) for camera in cameras.values() for path in (camera.video, camera.tracks)}
    for name, camera in cameras.items():
        if camera.record is None:
            continue
        if Path(camera.record).suffix.lower() not in SUFFIXES:
            raise InputError(f"camera {name!r} cannot record to {camera.record}: use one of {', '.join(SUFFIXES)}")
        if (path := os.path.realpath(camera.record)) in taken:
            raise InputError(f"camera {name!r} cannot record to {camera.record}, which a camera reads or writes")
        taken.add(path)


def _beside(config: Path | None, table: dict[str, Any]) -> dict[str, Any]:
    """`table`, with its paths taken from the settings file's folder."""
    paths = {
        key: str(config.parent / Path(value).expanduser())
        for key in ("video", "tracks", "detector", "record")
        if config and isinstance(value := table.get(key), str)
        if value not in ("", STANDARD_INPUT) and "://" not in value and not value.isdecimal()
        if not (key == "detector" and models.is_name(value))
    }
    return table | paths
