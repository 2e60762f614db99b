"""Finds a box among named fields, for CSV headers and JSON keys alike."""

import re
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from streamreid.tracks import Box, ReadOptions, Row
from streamreid_plugins.formats import values

MOST_SHARED = 100  # fields that a row takes from its surroundings; more would let a small file fill the memory

# Names are compared in lower case, without spaces or punctuation. Where a file has several, the first listed wins.
_FRAME = "frame frameindex frameidx frameid framenumber framenum frameno framenr"
_TIME = "timestamp time ts t seconds times timesec timestamps datetime"
_MILLISECONDS = "timestampms timems posmsec"
_TRACK = "trackerid trackid track objectid objid targetid tid id personid"
_CONFIDENCE = "confidence conf score"
_CLASSES = ("classname label class category type", "classname label category name", "classid cls class categoryid")
_SENSOR = "sensorid sensor cameraid camera"

_SIZES = ("width height", "w h")
_BOXES = (  # what the four numbers are, the names that they can begin with, and those that then follow
    ("corners", ("x1 y1 x2 y2", "xmin ymin xmax ymax", "left top right bottom", "x0 y0 x1 y1"), [""]),
    ("size", ("left top", "x1 y1", "xmin ymin"), _SIZES),
    ("centre", ("cx cy", "xc yc", "xcenter ycenter", "centerx centery", "xcentre ycentre", "centrex centrey"), _SIZES),
    ("size", ["x y"], _SIZES),
    ("corners", ("xyxy", "ltrb", "tlbr"), [""]),
    ("size", ("ltwh", "tlwh"), [""]),
    ("centre", ["cxcywh"], [""]),
    ("corners", ("box", "bbox"), [""]),
)
_LISTS = "call the field `ltwh` if it is left, top, width, height, or `cxcywh` if it starts with the centre"


def _plain(name: str) -> str:
    """`BB_Left (px)` as `left`."""
    return re.sub(r"^(?:bbox|bb|box)(?=.)(?!ox$)|px$", "", re.sub(r"[\W_]", "", name.casefold()))


class Fields:
    """Which of a set of names hold the parts of a row. `inside` names the list that holds the row."""

    def __init__(self, names: Iterable[str], options: ReadOptions, inside: str = "") -> None:
        self._given = list(names)
        self._names = {_plain(name): name for name in reversed(self._given)}
        self._layout, self.box = self._find_box()
        if list(map(_plain, self.box)) == ["x", "y", "width", "height"] and self._find("class"):  # as Roboflow writes
            self._layout = "centre" if inside == "predictions" or self._find("detectionid") else "size"
        self._frame = self._find_frame(options.frame_column)
        self._time = self._find(_TIME) or self._find(_MILLISECONDS)
        self.track = self._find(_TRACK)
        self._confidence = self._find(_CONFIDENCE)
        self._sensor = self._find(_SENSOR)
        self._class_kind = int if (options.person_class or "").isdecimal() else str
        classes = [name for name in map(self._find, _CLASSES) if name]
        self._classes = [] if classes == [self._find("name")] else classes  # alone, it may be a person's name
        self._used = {"", *self.box, self._frame, self._time, self.track, self._confidence}
        self._blanks = dict.fromkeys(name for name in self._given[:MOST_SHARED] if name not in self._used)
        # A field called an index comes from enumerate().
        self.first_frame = 0 if self._frame and re.search("index|idx", _plain(self._frame)) else 1

    def check(self) -> None:
        """Raise a ValueError that says what is lacking, if anything."""
        found = f"the fields are {', '.join(repr(name[:30]) for name in self._given[:20])}"
        if not self.box:
            advice = _LISTS if self._find("xywh") else found  # a centre in Ultralytics, a corner in supervision
            raise ValueError(f"there is no box, such as x1, y1, x2, y2 or left, top, width, height; {advice}")
        if not self._frame and not self._time:
            raise ValueError(
                "there are no frame numbers or timestamps; add a `frame` field, "
                f"or name the one that holds them with --frame-column; {found}"
            )

    def row(self, cells: Mapping[str, Any]) -> Row:
        row = Row(values.track_id(cells.get(self.track)), self._read_box(cells))
        if not values.missing(frame := cells.get(self._frame)):
            row.frame = values.whole(frame, f"{self._frame!r:.40}")
        if not values.missing(time := cells.get(self._time)):
            row.time = self._read_time(time, needed=row.frame is None)
        row.confidence = values.confidence(cells.get(self._confidence))
        # Any model has a class 0, so a name outranks a number, unless the user has chosen by number.
        labels = [label for name in self._classes if (label := values.label(cells.get(name))) is not None]
        row.label = max(labels, key=lambda label: isinstance(label, self._class_kind), default=None)
        if not values.missing(sensor := cells.get(self._sensor)):
            row.sensor = str(sensor)
        row.extra = self._blanks | {name: value for name, value in cells.items() if name not in self._used} or None
        return row

    def _find(self, candidates: str) -> str:
        """The field's name as the file spells it, or "" if there is none."""
        return next((self._names[name] for name in candidates.split() if name in self._names), "")

    def _find_frame(self, chosen: str | None) -> str:
        if chosen:
            return self._names.get(_plain(chosen), "")
        others = [name for name in self._names if re.search("frame(?!rate|width|height|time|size|path|file)", name)]
        return self._find(_FRAME) or (self._names[others[0]] if len(others) == 1 else "")

    def _find_box(self) -> tuple[str, list[str]]:
        for layout, starts, ends in _BOXES:
            for names in (" ".join(pair).split() for pair in product(starts, ends)):
                if all(name in self._names for name in names):
                    return layout, [self._names[name] for name in names]
        return "", []

    def _read_time(self, value: Any, needed: bool) -> float | None:
        try:
            time = values.seconds(value)
        except ValueError:
            if needed:
                raise
            return None
        in_milliseconds = _plain(self._time) in _MILLISECONDS.split() and time == values.number(value, "the time")
        return time / 1000 if in_milliseconds else time

    def _read_box(self, cells: Mapping[str, Any]) -> Box:
        if len(self.box) == 4:
            a, b, c, d = (values.number(cells.get(name), f"{name!r:.40}") for name in self.box)
        else:
            given = cells.get(self.box[0])
            parts = re.findall(r"[^\s,;\[\]()]+", given) if isinstance(given, str) else given
            if not isinstance(parts, list) or len(parts) != 4:
                raise ValueError(f"{self.box[0]!r:.40} is {given!r:.60}, not four numbers")
            a, b, c, d = (values.number(part, "a part of the box") for part in parts)
            if self._layout == "corners" and (c < a or d < b):
                raise ValueError(f"{self.box[0]!r:.40} is {given!r:.60}, which is not x1, y1, x2, y2; {_LISTS}")
        if self._layout == "centre":
            return a - c / 2, b - d / 2, a + c / 2, b + d / 2
        return (a, b, a + c, b + d) if self._layout == "size" else (a, b, c, d)
