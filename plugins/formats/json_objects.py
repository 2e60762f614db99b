"""JSON and JSON Lines: an object for each box, or for each frame with a list of boxes inside."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from streamreid.tracks import ReadOptions, Record, Row
from streamreid_plugins.formats.fields import MOST_SHARED, Fields

_BOX_OBJECTS = ("box", "bbox", "bounding_box", "boundingbox", "rect")
_DEEPEST = 4  # levels of lists of objects
_fields = lru_cache(maxsize=16)(Fields)


def parse_object(record: Record) -> dict[str, Any]:
    try:
        found = json.loads(record.text)
    except json.JSONDecodeError as error:
        raise ValueError(f"{record.text[:60]!r} is not valid JSON: {error.msg}") from error
    except RecursionError as error:
        raise ValueError("the JSON is nested too deeply") from error
    if not isinstance(found, dict):
        raise ValueError(f"{record.text[:60]!r} is not a JSON object")
    return found


class Json:
    first_frame = 1
    guesses_first_frame = True

    def __init__(self, options: ReadOptions) -> None:
        self._options = options

    @staticmethod
    def recognises(record: Record) -> int:
        return 2 * record.text.startswith("{")  # surer than MOTChallenge text, which a list of numbers resembles

    def rows(self, record: Record) -> Iterator[Row]:
        return self._rows(parse_object(record), {}, _DEEPEST)

    def _rows(self, item: dict[str, Any], outer: dict[str, Any], levels: int, inside: str = "") -> Iterator[Row]:
        """A box takes the fields that it lacks, such as the frame number, from the objects around it."""
        own: dict[str, Any] = {}
        for name, value in item.items():
            own |= value if name.lower() in _BOX_OBJECTS and isinstance(value, dict) else {name: value}
        lists = {name: value for name, value in own.items() if _is_list_of_objects(value)}
        if lists and levels and not _fields(tuple(own), self._options).box:
            # An id out here is the message's, never a track's.
            shared = outer | {name: value for name, value in own.items() if name not in lists and name.lower() != "id"}
            if len(shared) > MOST_SHARED:
                raise ValueError(f"a list of boxes stands among more than {MOST_SHARED} other fields")
            for name, inner in lists.items():
                for child in inner:
                    yield from self._rows(child, shared, levels - 1, name)
            return
        cells = own | {name: value for name, value in outer.items() if name not in own}
        fields = _fields(tuple(cells), self._options, inside)
        fields.check()
        self.first_frame = fields.first_frame
        yield fields.row(cells)


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
