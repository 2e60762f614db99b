"""Lists a folder of track files or of pictures in the order of their frames."""

import re
from collections.abc import Container
from pathlib import Path

LABELS_FILE = "labels.txt"  # the names of classes, which CVAT saves beside its tracks


def _natural_order(path: Path) -> list[str]:
    """A sort key under which 2.txt comes before 10.txt."""
    return [part.zfill(20) if part.isdigit() else part.casefold() for part in re.split(r"(\d+)", path.name)]


def list_files(folder: Path, suffixes: Container[str] = (".txt",)) -> list[Path]:
    """A folder's files of some kinds, in the order of the numbers in their names."""
    files = (file for file in folder.iterdir() if file.suffix.lower() in suffixes and not file.name.startswith("."))
    return sorted((file for file in files if file.name != LABELS_FILE), key=_natural_order)
