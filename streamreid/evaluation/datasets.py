"""Labelled person crops, from a folder or a zip file."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from streamreid.crops import fit
from streamreid.errors import InputError
from streamreid.evaluation.layouts import label_files
from streamreid.pictures import SUFFIXES, decode_picture

MAX_IMAGES = 200_000
MAX_BYTES = 4 << 30  # of all the picture files together, which are held in memory undecoded


class CropTrack(NamedTuple):
    """One person in one camera; `images` index the set, in frame order."""

    person: int
    camera: int
    images: np.ndarray


@dataclass(frozen=True, eq=False)
class CropSet:
    """Pictures in order of person, camera and frame. People and cameras are numbered from 0."""

    name: str
    files: list[str] = field(repr=False)
    people: np.ndarray
    cameras: np.ndarray
    """All 0 where the set has no camera labels."""
    encoded: list[bytes] = field(repr=False)

    def __len__(self) -> int:
        return len(self.files)

    @property
    def camera_count(self) -> int:
        return int(self.cameras.max()) + 1

    def image(self, index: int) -> np.ndarray:
        """One picture at its own size, as BGR uint8."""
        return decode_picture(self.encoded[index], f"{self.files[index]!r} in {self.name!r}")

    def crops(self, size: tuple[int, int], indices: Iterable[int] | None = None) -> np.ndarray:
        """The pictures, or some of them, at one width and height: BGR uint8 (n, height, width, 3)."""
        chosen = range(len(self)) if indices is None else list(indices)
        crops = np.empty((len(chosen), size[1], size[0], 3), np.uint8)
        for row, index in enumerate(chosen):
            crops[row] = fit(self.image(index), size)
        return crops

    def tracks(self) -> list[CropTrack]:
        starts = np.flatnonzero(np.diff(self.people) | np.diff(self.cameras)) + 1
        runs = np.split(np.arange(len(self)), starts)
        return [CropTrack(int(self.people[run[0]]), int(self.cameras[run[0]]), run) for run in runs]


def load_crops(path: Path) -> CropSet:
    """The crop set in a folder or zip file, in any layout that `layouts` knows."""
    try:
        if path.is_dir():
            files = (file for file in path.rglob("*") if file.is_file())
            sizes = _pictures(path, ((file.relative_to(path).as_posix(), file.stat().st_size) for file in files))
            return _assemble(path, sizes, lambda name: (path / name).read_bytes())
        with zipfile.ZipFile(path) as archive:
            entries = {entry.filename.replace("\\", "/"): entry for entry in archive.infolist() if not entry.is_dir()}
            sizes = _pictures(path, ((name, entry.file_size) for name, entry in entries.items()))
            return _assemble(path, sizes, lambda name: archive.read(entries[name]))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:  # RuntimeError: encrypted
        raise InputError(f"{path} is neither a folder nor a readable zip file: {error}") from error


def load_sets(paths: list[Path]) -> list[CropSet]:
    """Several crop sets, whose names can label their results."""
    sets = [load_crops(path) for path in paths]
    if len({crops.name for crops in sets}) < len(sets):
        raise InputError("two of the crop sets have one name, so their results would overwrite each other")
    return sets


def _pictures(path: Path, files: Iterable[tuple[str, int]]) -> dict[str, int]:
    """The size in bytes of each picture, leaving out what file managers and archivers add."""
    sizes = {}
    for name, size in files:
        file = PurePosixPath(name)
        if file.suffix.lower() in SUFFIXES and not any(part.startswith((".", "__MACOSX")) for part in file.parts):
            sizes[name] = size
        if len(sizes) > MAX_IMAGES:
            raise InputError(f"{path} holds more than {MAX_IMAGES:,} pictures, the limit for a crop set")
    if sum(sizes.values()) > MAX_BYTES:
        raise InputError(f"{path} holds more than {MAX_BYTES >> 30} GiB of pictures, the limit for a crop set")
    return sizes


def _assemble(path: Path, sizes: Mapping[str, int], read: Callable[[str], bytes]) -> CropSet:
    labels = label_files(sorted(sizes))
    if not labels:
        raise InputError(f"{path} holds no pictures of people ({', '.join(sorted(SUFFIXES))})")
    files = sorted(labels, key=lambda name: [_natural(text or "") for text in (*labels[name], name.casefold())])
    people = _numbered([labels[name].person for name in files])
    cameras = _numbered([labels[name].camera or "" for name in files])
    return CropSet(path.resolve().name.removesuffix(".zip"), files, people, cameras, [read(name) for name in files])


def _numbered(labels: list[str]) -> np.ndarray:
    numbers = {label: number for number, label in enumerate(sorted(set(labels), key=_natural))}
    return np.array([numbers[label] for label in labels])


def _natural(text: str) -> tuple[str, str]:
    """A sorting key that puts frame 9 before frame 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text), text
