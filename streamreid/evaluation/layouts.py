"""Who is in each picture of a crop set, and on which camera, from the files' names alone."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from streamreid.errors import InputError

_MARKET_FOLDERS = {"bounding_box_train", "bounding_box_test", "query"}  # gt_bbox holds the same sightings again
_MARKET_JUNK = ("-1_", "0000_")  # false detections and distractors: neither is one person

_NAMED = re.compile(r"(?:^|/)(?P<person>[^/]+?)_c(?P<camera>\d+)(?:s\d+)?(?:_[^/]*)?\.\w+$", re.IGNORECASE)
_CAMERA_FOLDER = re.compile(r"(?:^|/)cam(?:era)?[_-]?(?P<camera>\d+|[a-z])/(?P<person>\d+)(?:_[^/]*)?\.\w+$", re.I)
_NUMBERED = re.compile(r"(?:^|/)(?P<person>[^/]+(?=_\d+\.)|\d{4}(?=\d{3}\.))_?\d+\.\w+$")
_EXPECTED = "PERSON_cCAMERA_FRAME.jpg, cam_a/PERSON_ANGLE.bmp, PERSON_NUMBER.jpg or PERSON/ANY_NAME.jpg"


class Label(NamedTuple):
    person: str
    camera: str | None


def label_files(names: list[str]) -> dict[str, Label]:
    """The label of each picture that belongs in the set. `names` are relative paths with forward slashes."""
    folders = {name: PurePosixPath(name).parent for name in names}
    if any(folder.name.lower() == "bounding_box_test" for folder in folders.values()):
        names = [
            name
            for name in names
            if folders[name].name.lower() in _MARKET_FOLDERS and not PurePosixPath(name).name.startswith(_MARKET_JUNK)
        ]
    for pattern in (_NAMED, _CAMERA_FOLDER):
        if any(pattern.search(name) for name in names):
            return _by_pattern(names, pattern)
    if len({folders[name] for name in names}) > 1:
        return _by_folder({name: folders[name] for name in names})
    return _by_pattern(names, _NUMBERED)


def _by_pattern(names: list[str], pattern: re.Pattern[str]) -> dict[str, Label]:
    labels = {}
    for name in names:
        if not (match := pattern.search(name)):
            raise InputError(f"cannot tell who is in {name!r}: name all the pictures in one way, as {_EXPECTED}")
        camera = match.groupdict().get("camera")
        labels[name] = Label(_canonical(match["person"]), camera and _canonical(camera))
    return labels


def _by_folder(folders: dict[str, PurePosixPath]) -> dict[str, Label]:
    depth = max(len(folder.parts) for folder in folders.values())
    if strays := [name for name, folder in folders.items() if len(folder.parts) < depth]:
        raise InputError(f"cannot tell who is in {strays[0]!r}: the other pictures are in a folder for each person")
    labels = {name: Label(_canonical(folder.name), None) for name, folder in folders.items()}
    if len({label.person for label in labels.values()}) < len(set(folders.values())):
        raise InputError("two folders have one name, so it is not clear whether they hold one person or two")
    prefixes = [re.match(r"(\d{1,5})_", PurePosixPath(name).name) for name in folders]
    numbers = [int(prefix[1]) for prefix in prefixes if prefix]
    if len(numbers) == len(folders):
        groups = set(zip(numbers, folders.values(), strict=True))
        if len(set(folders.values())) < len(groups) < len(numbers):
            raise InputError(
                "it is not clear whether the folders or the numbers that start the files' names are the people: "
                f"name the pictures as {_EXPECTED}"
            )
    return labels


def _canonical(label: str) -> str:
    """One spelling for 7 and 0007, and for A and a."""
    return (label.lstrip("0") or "0") if label.isdecimal() else label.casefold()
