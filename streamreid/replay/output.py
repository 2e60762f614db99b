"""The files that a replay writes. It replaces an earlier replay's, and never another file."""

import heapq
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from operator import itemgetter
from pathlib import Path

from streamreid.cameras.geometry import resized
from streamreid.errors import InputError
from streamreid.replay.run import FrameIdentities, Outcome
from streamreid.replay.visit_files import REPORT, VISITS, is_ours
from streamreid.tracks import mot_line

# What some file system forbids or a shell misreads, and the escape character itself.
_UNSAFE = re.compile(r'^[.\-]|[/\\:*?"<>|%\x00-\x1f\x7f-\x9f]')
_LONGEST_STEM = 240  # bytes; a file name holds 255
_FINAL, _LIVE, _VIDEO = ".txt", ".live.txt", ".annotated.mp4"
_SHEET = re.compile(r"identity-\d{4,}\.jpg")
_ROW = re.compile(rb"(\d+,)-?\d+((?:,[^,]+){5},-1,-1,-1)\r?\n")
_LONGEST_ROW = 200  # bytes


def file_stem(camera: str) -> str:
    """A camera's name as one file name, with what is unsafe there escaped as in a URL."""
    stem = _UNSAFE.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", camera)
    if len(os.fsencode(stem)) > _LONGEST_STEM:
        raise InputError(f"the camera name {camera!r:.60} is too long for a file name")
    return stem


class OutputFolder:
    def __init__(self, path: Path, cameras: Sequence[str], inputs: Iterable[str], render: bool = False) -> None:
        """Refuses, before any work is done, names under which one file would overwrite another."""
        self.path = path
        self.overview = path / "identities.jpg"
        self.sheets = path / "identities"
        self._cameras, self._render = cameras, render
        read = {os.path.realpath(name) for name in inputs}
        owners: dict[str, str] = {}
        for camera in cameras:
            for file in (self.final(camera), self.live(camera), self.video(camera)):
                if os.path.realpath(file) in read:
                    raise InputError(f"the output {file} would overwrite an input; choose another --out")
                if (key := file.name.casefold()) in owners:  # as on macOS and Windows
                    raise InputError(f"the cameras {owners[key]!r} and {camera!r} would both write {file}; rename one")
                owners[key] = camera

    def final(self, camera: str) -> Path:
        return self.path / f"{file_stem(camera)}{_FINAL}"

    def live(self, camera: str) -> Path:
        return self.path / f"{file_stem(camera)}{_LIVE}"

    def video(self, camera: str) -> Path:
        return self.path / f"{file_stem(camera)}{_VIDEO}"

    def sheet(self, identity: int) -> Path:
        return self.sheets / f"identity-{identity:04}.jpg"

    def left_over(self) -> list[Path]:
        """An earlier replay's results for other cameras, whose identities' numbers mean other people."""
        own = {file_stem(camera) for camera in self._cameras}
        stems = sorted({file.name.removesuffix(_LIVE) for file in self.path.glob(f"*{_LIVE}")} - own)
        pairs = ((self.path / f"{stem}{_FINAL}", self.path / f"{stem}{_LIVE}") for stem in stems)
        return [final for final, live in pairs if _are_results(final, live)]

    def write(self, outcomes: Sequence[Outcome], visits: Mapping[str, bytes]) -> None:
        """Write the rows and the files of visits, and remove the pictures of the replay that they replace."""
        replaced = self.replaceable()  # again, as a replay can take hours
        parts: dict[Path, Path] = {}
        try:
            for outcome in outcomes:
                camera = outcome.recording.camera
                for path, identities in ((self.final(camera), outcome.final), (self.live(camera), outcome.live)):
                    part = parts[path] = path.with_name(f".{os.getpid()}-{len(parts)}.part")
                    with part.open("w", encoding="ascii") as file:
                        file.writelines(f"{line}\n" for line in _lines(outcome, identities))
            for name, content in visits.items():
                parts[self.path / name] = self.path / f".{os.getpid()}-{len(parts)}.part"
                parts[self.path / name].write_bytes(content)
            for path in replaced - parts.keys():
                path.unlink(missing_ok=True)
            for path, part in parts.items():
                part.replace(path)
        finally:
            for part in parts.values():
                part.unlink(missing_ok=True)
        if self._render:
            self.sheets.mkdir(exist_ok=True)
        elif self.overview in replaced and not any(self.path.glob(f"*{_VIDEO}")):
            with suppress(OSError):  # it holds other files
                self.sheets.rmdir()

    def replaceable(self) -> set[Path]:
        """What an earlier replay wrote and this one supersedes. Refuses any other file that is in the way.

        Rows are known by their content, and pictures by standing beside such rows and the folder of sheets.
        """
        again = [camera for camera in self._cameras if _are_results(self.final(camera), self.live(camera))]
        earlier = {name(camera) for camera in again for name in (self.final, self.live)}
        wanted = [name(camera) for camera in self._cameras for name in (self.final, self.live)]
        wanted += (reports := [self.path / VISITS, self.path / REPORT])
        earlier |= {file for file in reports if (again or self.left_over()) and is_ours(file)}
        sheets = [file for file in self.sheets.glob("*.jpg") if _SHEET.fullmatch(file.name)]
        if self.sheets.is_dir() and (again or self.left_over()):
            earlier |= {*map(self.video, again), self.overview, *sheets}
        if self._render:
            wanted += [*map(self.video, self._cameras), self.overview, *sheets]
            wanted += [] if self.sheets.is_dir() else [self.sheets]
        for file in wanted:
            if file not in earlier and os.path.lexists(file):
                raise InputError(
                    f"{file} is in the way, and not from an earlier replay; move it, or give another --out"
                )
        return earlier


def _are_results(final: Path, live: Path) -> bool:
    """Whether two files hold the same rows apart from the identities, as only a replay's do."""
    if not (os.path.isfile(final) and os.path.isfile(live)):
        return False
    with suppress(OSError):
        return all(one and one == other for one, other in zip_longest(_boxes_in(final), _boxes_in(live)))
    return False


def _boxes_in(path: Path) -> Iterator[tuple[bytes, ...] | None]:
    with path.open("rb") as file:
        while line := file.readline(_LONGEST_ROW):
            yield row.groups() if (row := _ROW.fullmatch(line)) else None


def _lines(outcome: Outcome, identities: list[FrameIdentities]) -> Iterator[str]:
    """Each row in the tracker's own pixels. One without a picture goes by the frame before."""
    recording = outcome.recording
    pictured = (
        (recording.numbers[index], who, resized(row, recording.size, recording.track_size))
        for index, row, who in outcome.rows(identities)
    )
    unpictured = (
        (place.number, identities[place.frame].get(row.track_id) if place.number > recording.numbers[0] else None, row)
        for place in sorted(recording.unpictured)
        for row in recording.unpictured[place]
    )
    return (mot_line(*entry) for entry in heapq.merge(pictured, unpictured, key=itemgetter(0)))
