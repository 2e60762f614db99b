"""The files that a replay writes."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from streamreid.errors import InputError
from streamreid.replay.run import Outcome
from streamreid.tracks import mot_line

# What some file system forbids or a shell misreads, and the escape character itself.
_UNSAFE = re.compile(r'^[.\-]|[/\\:*?"<>|%\x00-\x1f\x7f-\x9f]')
_LONGEST_STEM = 240  # bytes; a file name holds 255


def file_stem(camera: str) -> str:
    """A camera's name as one file name, with what is unsafe there escaped as in a URL."""
    stem = _UNSAFE.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", camera)
    if len(os.fsencode(stem)) > _LONGEST_STEM:
        raise InputError(f"the camera name {camera!r:.60} is too long for a file name")
    return stem


class OutputFolder:
    def __init__(self, path: Path, cameras: Sequence[str], inputs: Iterable[str]) -> None:
        """Refuses, before any work is done, names under which one file would overwrite another."""
        self.path = path
        self.overview = path / "identities.jpg"
        self.sheets = path / "identities"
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
        return self.path / f"{file_stem(camera)}.txt"

    def live(self, camera: str) -> Path:
        return self.path / f"{file_stem(camera)}.live.txt"

    def video(self, camera: str) -> Path:
        return self.path / f"{file_stem(camera)}.annotated.mp4"

    def sheet(self, identity: int) -> Path:
        return self.sheets / f"identity-{identity:04}.jpg"

    def clear_sheets(self) -> None:
        """Remove an earlier replay's sheets, whose numbers meant other people."""
        self.sheets.mkdir(exist_ok=True)
        for file in self.sheets.glob("identity-[0-9][0-9][0-9][0-9]*.jpg"):
            file.unlink()

    def write_rows(self, outcome: Outcome) -> None:
        camera = outcome.recording.camera
        for path, identities in ((self.final(camera), outcome.final), (self.live(camera), outcome.live)):
            with path.open("w", encoding="ascii") as file:
                file.writelines(f"{mot_line(index + 1, who, row)}\n" for index, row, who in outcome.rows(identities))
