"""What `feed` writes to standard output."""

import csv
import json
import math
import re
import threading
from collections.abc import Callable
from typing import Any, TextIO

from streamreid import limits
from streamreid.decisions import Decision, TrackId
from streamreid.feed.results import Result
from streamreid.text import csv_cell, printable, verdict
from streamreid.tracks import Row, mot_line

_NUMBER = re.compile(r"\s*[+-]?[\d.,]+([eE][+-]?\d+)?\s*")  # a spreadsheet takes its sign for no formula


class Output:
    """Writes every row with its identity as `jsonl`, `csv` or `mot`, or with no format a line for each change."""

    def __init__(self, stream: TextIO, form: str | None, on_closed: Callable[[], None]) -> None:
        self._stream, self._on_closed = stream, on_closed
        self._write = {None: self._change, "jsonl": self._json, "csv": self._csv, "mot": self._mot}[form]
        self._lock = threading.Lock()
        self._table: csv.DictWriter[str] | None = None
        self._told: dict[tuple[str, TrackId], tuple[int | None, str, str | None]] = {}

    def __call__(self, result: Result) -> None:
        with self._lock:
            try:
                for row, decision in zip(result.rows, result.decisions, strict=True):
                    self._write(result, row, decision)
                self._stream.flush()
            except BrokenPipeError:  # the next command of the pipeline has ended
                self._on_closed()

    def _change(self, result: Result, row: Row, decision: Decision | None) -> None:
        if decision is None or decision.identity is None:
            return
        key, state = (result.camera, decision.track_id), (decision.identity, decision.status, decision.name)
        if self._told.pop(key, None) != state:
            print(printable(f"{result.camera} track {decision.track_id}:"), verdict(decision), file=self._stream)
        self._told[key] = state
        if len(self._told) > limits.LIVE_TRACKS_PER_CAMERA:
            del self._told[next(iter(self._told))]

    def _json(self, result: Result, row: Row, decision: Decision | None) -> None:
        self._stream.write(json.dumps(_fields(result, row, decision)) + "\n")

    def _csv(self, result: Result, row: Row, decision: Decision | None) -> None:
        fields = {csv_cell(name): _cell(value) for name, value in _fields(result, row, decision).items()}
        if self._table is None:
            self._table = csv.DictWriter(self._stream, list(fields), extrasaction="ignore", lineterminator="\n")
            self._table.writeheader()
        self._table.writerow(fields)

    def _mot(self, result: Result, row: Row, decision: Decision | None) -> None:
        number = result.frame.label if result.frame else row.frame or 0
        print(mot_line(number, decision.identity if decision else None, row), file=self._stream)


def _cell(value: Any) -> Any:
    return csv_cell(value) if isinstance(value, str) and not _NUMBER.fullmatch(value) else value


def _fields(result: Result, row: Row, decision: Decision | None) -> dict[str, Any]:
    """A row keeps its own frame number and time, and takes its frame's where it has none."""
    frame = result.frame
    fields: dict[str, Any] = {
        "camera": result.camera,
        "frame": frame.label if row.frame is None and frame else row.frame,
        "timestamp": frame.timestamp if row.time is None and frame else row.time,
        "track_id": row.track_id,
        **{side: _finite(value) for side, value in zip(("x1", "y1", "x2", "y2"), row.box, strict=True)},
        "confidence": _finite(row.confidence),
        "identity": decision and decision.identity,
        "status": decision.status if decision else "skipped",
        "identity_confidence": decision and round(decision.confidence, 4),
        "identity_name": decision and decision.name,
        "stale": decision and decision.stale,
    }
    return fields | {name: value for name, value in (row.extra or {}).items() if name not in fields}


def _finite(value: float | None) -> float | None:
    return round(value, 6) if value is not None and math.isfinite(value) else None
