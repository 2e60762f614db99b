"""CSV with a header, as supervision's CSVSink and pandas write it."""

from streamreid.tracks import ReadOptions, Record, Row
from streamreid_plugins.formats import values
from streamreid_plugins.formats.fields import Fields

_HEADER_LENGTH = 100_000  # characters; room for an embedding's columns


def _separator(text: str) -> str | None:
    """The separator under which the line is a header."""
    for separator in values.SEPARATORS:
        names = values.split(text[:_HEADER_LENGTH], separator)
        fields = Fields(names, ReadOptions())
        # A longer header of unknown names is left out as a title, since MOTChallenge rows usually follow it.
        if fields.box or (separator != " " and 3 < len(names) < 6 and fields.track):
            return separator
    return None


class Csv:
    first_frame = 1
    guesses_first_frame = True

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._header: list[str] = []
        self._cells = values.Cells(",")
        self._fields = Fields([], options)

    @staticmethod
    def recognises(record: Record) -> int:
        return int(not record.text.startswith("{") and _separator(record.text) is not None)

    def rows(self, record: Record) -> list[Row]:
        if not self._header:
            self._cells = values.Cells(_separator(record.text) or ",")
            header = self._cells(record.text.lstrip("# "))  # numpy writes it as a comment
            self._fields = Fields(header, self._options)
            self._fields.check()
            self._header, self.first_frame = header, self._fields.first_frame
            return []
        cells = self._cells(record.text)
        if cells == self._header:  # files were joined, or the tracker started again
            return []
        if any(cell != "-1" for cell in cells[len(self._header) :]):  # MOTChallenge pads its rows with -1
            raise ValueError(f"the row has {len(cells)} cells, but the header names {len(self._header)}")
        return [self._fields.row(dict(zip(self._header, cells, strict=False)))]
