"""A replay's log of visits, and the two files that it makes of it."""

import io
import time
from contextlib import closing
from math import ceil
from pathlib import Path

from streamreid.visits import tables, times
from streamreid.visits.log import Log
from streamreid.visits.page import page
from streamreid.visits.recorder import VisitRecorder
from streamreid.visits.report import report
from streamreid.visits.settings import AWAY

VISITS, REPORT = "visits.csv", "report.html"


def visit_files(recorder: VisitRecorder, max_age: float, start: float | None, seconds: float) -> dict[str, bytes]:
    """By name. Footage with no `start` begins at midnight on 1 January 1970 in UTC, so its times read as its own."""
    zone, start = ("UTC", 0.0) if start is None else (None, start)
    text = io.StringIO(newline="")
    with closing(Log(None)) as log:
        log.begin(recorder.take(), time.time(), max_age)
        with log.reading() as reader:
            rows = (tables.visit_row(visit, times.zone_of(zone)) for visit in reader.visits())
            tables.write_csv(text, tables.VISIT_COLUMNS, rows)
            html = page(report(reader, start, start + ceil(seconds), zone, False, (), AWAY))
    return {VISITS: text.getvalue().encode("utf-8-sig"), REPORT: html.encode()}


def is_ours(path: Path) -> bool:
    """Whether a file begins as the one that a replay writes under its name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1_000)
    if path.name == VISITS:
        return start.removeprefix(b"\xef\xbb\xbf").startswith(",".join(tables.VISIT_COLUMNS).encode())
    return b"<title>Visitors, " in start
