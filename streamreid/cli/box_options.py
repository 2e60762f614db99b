"""Options on what a track file's boxes mean, which `replay` and `feed` share."""

from typing import Annotated, Literal

from typer import Option

from streamreid.cli.track_options import PANEL

_SIZE = "The size of the picture that the tracker saw, if it is not the video's."

TrackSize = Annotated[str | None, Option(metavar="WxH", help=_SIZE, rich_help_panel=PANEL)]
TrackSizes = Annotated[
    list[str] | None,
    Option(metavar="[NAME=]WxH", help=f"{_SIZE} With NAME=, for that camera alone.", rich_help_panel=PANEL),
]
BoxOrigin = Annotated[
    Literal["corner", "centre"] | None,
    Option(help="What x and y mark, in rows that give a width and a height.", rich_help_panel=PANEL),
]
