"""How `gallery enroll` and `gallery search` settle which person in a photo is meant."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamreid.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from streamreid.photos import Box

_PHOTOS = "Whole photos"
Choice = Annotated[
    int | None,
    typer.Option("--person", min=1, metavar="N", help="Take the Nth person from the left.", rich_help_panel=_PHOTOS),
]
PhotoDetector = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE",
        help="Look for people in every picture, with this detector.",
        show_default="yolox-nano, in whole photos",
        rich_help_panel=_PHOTOS,
    ),
]
Cropped = Annotated[
    bool, typer.Option("--cropped", help="Take each picture as it is, and look for nobody.", rich_help_panel=_PHOTOS)
]


def portraits(paths: list[Path], choice: int | None, detector: str | None, as_given: bool) -> Iterator[np.ndarray]:
    """Each picture, cropped to the person who is meant."""
    from streamreid.models import DEFAULT_DETECTOR
    from streamreid.photos import PeopleFinder, cropped
    from streamreid.pictures import read_pictures
    from streamreid.service.protocol import PICTURES

    if as_given and (choice or detector):
        raise InputError("--cropped looks for nobody, so it takes no --person or --detector")
    if choice and (len(paths) > 1 or paths[0].is_dir()):
        raise InputError("--person chooses within one photo, so give only one; enrolling a name again adds to it")
    finder = PeopleFinder(detector or (DEFAULT_DETECTOR if choice else None))

    def chosen(image: np.ndarray, where: str) -> np.ndarray:
        people = finder.candidates(image)
        if not people:
            raise InputError(f"found nobody in {where}, which looks like a whole frame: crop it to one upright person")
        number = choice or (1 if len(people) == 1 else _ask(people, image.shape[1], where))
        if number > len(people):
            raise InputError(f"there is no person {number}: {_listing(people, image.shape[1], where)}")
        portrait = cropped(image, people[number - 1])
        if portrait.shape != image.shape:
            typer.echo(f"{where}: took the person {_place(people[number - 1], image.shape[1])}", err=True)
        return portrait

    return read_pictures(paths, PICTURES) if as_given else read_pictures(paths, PICTURES, chosen)


def _ask(people: list[Box], width: int, where: str) -> int:
    listing = _listing(people, width, where)
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(f"{listing}\nSay which one is meant with --person N.")
    typer.echo(listing, err=True)
    while not 1 <= (number := typer.prompt("Which one", type=int, err=True)) <= len(people):
        typer.echo(f"Give a number from 1 to {len(people)}.", err=True)
    return number


def _listing(people: list[Box], width: int, where: str) -> str:
    count = "one person" if len(people) == 1 else f"{len(people)} people, from left to right"
    lines = (f"{number:>4}  {_place(box, width)}" for number, box in enumerate(people, 1))
    return "\n".join([f"{where} shows {count}:", *lines])


def _place(box: Box, width: int) -> str:
    left, top, right, bottom = box
    return f"{(left + right) / 2 / width:.0%} of the way across, at x {left}-{right}, y {top}-{bottom}"
