"""What the commands that read the log of visits have in common."""

import io
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from streamreid.errors import InputError

_TIME = "such as 2027-01-04, 2027-01-04T09:30, 09:30, yesterday or 7d (ago)"
From = Annotated[str | None, Option("--from", metavar="TIME", help=f"The span's start, {_TIME}.")]
To = Annotated[str | None, Option("--to", metavar="TIME", help="The span's end. A date includes that day.")]
Cameras = Annotated[list[str] | None, Option("--camera", metavar="NAME", help="Only this camera. Repeat for more.")]
TimeZone = Annotated[
    str | None, Option(metavar="NAME", help="Such as Europe/Lisbon or UTC.", show_default="this machine's")
]
State = Annotated[Path | None, Option(metavar="DIR", help="Read a service's folder, whether or not it is running.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV.")]


def own_zone(time_zone: str | None) -> str | None:
    """The service may run in another zone, so it is told this machine's by name, where that has one."""
    from tzlocal import get_localzone_name

    try:
        return time_zone or get_localzone_name()
    except LookupError, ValueError, OSError:
        return None


def check_one_form(**forms: object) -> None:
    if sum(map(bool, forms.values())) > 1:
        *others, last = (f"--{name}" for name in forms)
        raise InputError(f"choose one of {', '.join(others)} and {last}")


def print_csv(columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    """Excel needs a byte order mark to read UTF-8. A file gets one; a program at the end of a pipe does not."""
    from streamreid.visits.tables import write_csv

    if isinstance(sys.stdout, io.TextIOWrapper):
        in_file = sys.stdout.seekable() and not sys.stdout.isatty()
        sys.stdout.reconfigure(encoding="utf-8-sig" if in_file else "utf-8", newline="")
    write_csv(sys.stdout, columns, rows)
