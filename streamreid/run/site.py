"""The cameras that `run` was asked for."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from streamreid.errors import InputError
from streamreid.feed.settings import CameraSettings, choose_cameras, with_detector_file
from streamreid.models import DEFAULT_DETECTOR, MOTION
from streamreid.run.naming import name_sources
from streamreid.service.config import camera_names
from streamreid.settings import read_integrations


def choose_site(
    config: Path | None, arguments: Sequence[str], detector: str | None
) -> tuple[Path | None, dict[str, CameraSettings]]:
    """The settings file, which may be among the arguments, and its cameras followed by the other arguments'."""
    files = [argument for argument in arguments if argument.lower().endswith(".toml") and "://" not in argument]
    if len(files) + (config is not None) > 1:
        raise InputError("give one settings file")
    config = Path(files[0]) if files else config
    cameras = choose_cameras(config, None, {}) if camera_names(config) else {}
    for name, video in name_sources([each for each in arguments if each not in files], list(cameras)).items():
        cameras |= choose_cameras(None, name, {"video": video})
    if not cameras and "frigate" not in read_integrations(config):  # whose cameras are its own
        raise InputError(f"give a camera's URL or a video, or add [cameras.NAME] tables to {config or 'a .toml file'}")
    return config, {name: _with_detector(camera, detector) for name, camera in cameras.items()}


def with_detector_files(cameras: Mapping[str, CameraSettings]) -> dict[str, CameraSettings]:
    """Detectors are downloaded here, once, and not by each camera's process."""
    ready = {name: with_detector_file(camera) for name, camera in cameras.items()}
    for camera in ready.values():
        if camera.tracks_itself and camera.detector != MOTION and not os.path.isfile(camera.detector or ""):
            raise InputError(f"there is no detector {camera.detector}")
    return ready


def _with_detector(camera: CameraSettings, given: str | None) -> CameraSettings:
    if camera.tracks is not None:
        return camera
    return replace(camera, detector=given or camera.detector or (DEFAULT_DETECTOR if camera.tracks_itself else None))
