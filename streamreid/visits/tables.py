"""Visits and reports as rows: for a terminal, a spreadsheet, or JSON."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from typing import Any, TextIO

from msgspec.structs import asdict

from streamreid.text import csv_cell, table
from streamreid.visits.answers import Report, Visit
from streamreid.visits.times import iso

VISIT_COLUMNS = "identity", "name", "camera", "zone", "first", "last", "seconds", "confidence", "status", "tracks"
_FIGURES = "visitors", "returning", "visits", "dwell", "median_dwell", "peak", "occupancy", "count"
_CROSSINGS = "visitors_in", "visitors_out", "crossings_in", "crossings_out"
REPORT_COLUMNS = "section", "start", "end", "camera", "zone", "line", "from", "to", *_FIGURES, *_CROSSINGS, "note"
_HOURS_SHOWN = 72  # in a terminal; a longer report shows its days alone

Row = dict[str, Any]


def visit_row(visit: Visit, zone: tzinfo | None) -> Row:
    first, last = (iso(seconds, zone, "milliseconds") for seconds in (visit.first, visit.last))
    return asdict(visit) | {"first": first, "last": last, "seconds": round(visit.last - visit.first, 3)}


def report_rows(report: Report) -> Iterator[Row]:
    """One table that holds all of a report, with a `section` to filter by."""
    yield asdict(report) | {"section": "total"}
    yield from (asdict(day) | {"section": "day"} for day in report.days)
    yield from (asdict(hour) | {"section": "hour"} for hour in report.hours)
    yield from (asdict(place) | {"section": "zone" if place.zone else "camera"} for place in report.places)
    for flow in report.flows:
        yield {"section": "flow", "from": flow.source, "to": flow.target, "count": flow.count}
    yield from (asdict(line) | {"section": "line"} for line in report.lines)
    yield from ({"section": "note", "note": note} for note in report.notes)


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """The file must be UTF-8 and leave newlines alone."""
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> Any:
    # Several ids are parted by " | ", since a spreadsheet takes "3 4" or "3,4" for a number.
    value = " | ".join(map(str, value)) if isinstance(value, tuple) else value
    return csv_cell(value) if isinstance(value, str) else value


def visits_as_text(visits: Iterable[Visit], zone: tzinfo | None) -> str:
    rows = [
        [
            visit.id, visit.identity, visit.name or "", _place(visit.camera, visit.zone), iso(visit.first, zone),
            _clock(visit.last - visit.first), f"{visit.confidence:.0%}{' doubtful' * (visit.status != 'confirmed')}",
        ]
        for visit in visits
    ]  # fmt: skip
    header = ["visit", "identity", "name", "place", "first", "stayed", "confidence"]
    return table(header, rows) if rows else "there are no such visits"


def report_as_text(report: Report) -> str:
    parts = [
        f"From {report.start} to {report.end} ({report.time_zone})\n"
        f"Visitors: {report.visitors:,}, of whom returning: {report.returning:,}\n"
        f"Visits: {report.visits:,}, of which doubtful: {report.doubtful:,}\n"
        f"Time in view: {_clock(report.dwell)}; most people at once: {report.peak:,}"
    ]
    for title, periods, shown in (
        ("day", report.days, len(report.days) > 1),
        ("hour", report.hours, 0 < len(report.hours) <= _HOURS_SHOWN),
    ):
        rows = [[p.start, p.visitors, p.returning, p.visits, _clock(p.dwell), p.peak] for p in periods]
        parts += [table([title, "visitors", "returning", "visits", "time", "at once"], rows)] if shown else []
    places = [
        [_place(p.camera, p.zone), p.visitors, p.visits, _clock(p.dwell), _clock(p.median_dwell), p.peak, p.occupancy]
        for p in report.places
    ]
    lines = [
        [_place(each.camera, each.line), each.visitors, *(getattr(each, name) for name in _CROSSINGS)]
        for each in report.lines
    ]
    sections: list[tuple[list[str], list[list[Any]]]] = [
        (["place", "visitors", "visits", "time", "median stay", "at once", "on average"], places),
        (["from", "to", "times"], [[flow.source, flow.target, flow.count] for flow in report.flows]),
        (["line", "visitors", *(name.replace("_", " ") for name in _CROSSINGS)], lines),
    ]
    parts += [table(header, rows) for header, rows in sections if rows]
    return "\n\n".join([*parts, "\n".join(report.notes)])


def _place(camera: str, within: str | None) -> str:
    return camera if within is None else f"{camera}/{within}"


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
