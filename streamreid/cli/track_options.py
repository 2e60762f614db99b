"""Options on how to read a track file, which `replay` and `feed` share."""

from typing import Annotated

from typer import Option

PANEL = "Reading the tracks"

TrackFormat = Annotated[
    str | None,
    Option("--format", metavar="NAME", help="The tracks' format, if it is not recognised.", rich_help_panel=PANEL),
]
FirstFrame = Annotated[
    int | None,
    Option(metavar="N", help="The number that the tracks give to the video's first frame.", rich_help_panel=PANEL),
]
FrameColumn = Annotated[
    str | None,
    Option(metavar="NAME", help="The CSV column or JSON key of the frame number.", rich_help_panel=PANEL),
]
PersonClass = Annotated[
    str | None,
    Option(metavar="CLASS", help='The class to take, if it is not "person" or 0.', rich_help_panel=PANEL),
]
Sensor = Annotated[
    str | None,
    Option(metavar="ID", help="The camera to take from tracks that hold several.", rich_help_panel=PANEL),
]
Start = Annotated[
    str | None,
    Option(metavar="DATE", help="When the recording began (ISO 8601), for rows with dates.", rich_help_panel=PANEL),
]
Fps = Annotated[
    float | None,
    Option(metavar="RATE", help="Frames a second, for a folder of pictures or a file that states a wrong rate."),
]
