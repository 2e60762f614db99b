"""DeepStream messages in the minimal schema, where an object is `id|left|top|right|bottom|label|#|...|confidence`."""

import re
from collections.abc import Iterator

from streamreid.tracks import ReadOptions, Record, Row
from streamreid_plugins.formats import values
from streamreid_plugins.formats.json_objects import parse_object

_OBJECTS = re.compile(r'"objects"\s*:\s*\[\s*["\]]')


class DeepStream:
    first_frame = 0

    def __init__(self, options: ReadOptions) -> None: ...

    @staticmethod
    def recognises(record: Record) -> int:
        return 3 * ('"sensorId"' in record.text and _OBJECTS.search(record.text) is not None)

    def rows(self, record: Record) -> Iterator[Row]:
        message = parse_object(record)
        objects = message.get("objects")
        if not isinstance(objects, list) or not all(isinstance(text, str) for text in objects):
            raise ValueError("`objects` is not a list of strings; set DeepStream's msg-conv-payload-type to 1, minimal")
        frame = values.whole(message["id"], "`id`, the frame number,") if "id" in message else None
        time = values.seconds(message["@timestamp"]) if "@timestamp" in message else None
        for text in objects:
            parts = text.split("|")
            if len(parts) < 6:
                raise ValueError(f"the object {text[:60]!r} is not id|left|top|right|bottom|label")
            left, top, right, bottom = (values.number(part, "a side of the box") for part in parts[1:5])
            row = Row(values.track_id(parts[0]), (left, top, right, bottom), frame, time, label=values.label(parts[5]))
            row.sensor = str(message.get("sensorId", ""))
            # The attributes after the first # end in the confidence. Further sections may follow.
            attributes = text.partition("|#|")[2].partition("|#|")[0].split("|")
            row.confidence = values.confidence(attributes[-1]) if values.is_number(attributes[-1]) else None
            yield row
