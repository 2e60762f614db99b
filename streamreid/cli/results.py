"""Nested results as plain text for a terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from streamreid.text import printable


def as_text(result: Mapping[str, Any]) -> str:
    """Single values as lines, and groups of like rows as tables. Lists, such as whole curves, are left to JSON."""
    return "\n".join(_lines(result, "")).strip("\n")


def _lines(result: Mapping[str, Any], title: str) -> Iterator[str]:
    values = {key: value for key, value in result.items() if not isinstance(value, Mapping | list)}
    groups = {key: value for key, value in result.items() if isinstance(value, Mapping)}
    rows = {key: row for key, row in groups.items() if not any(isinstance(value, Mapping) for value in row.values())}
    if title and (values or rows):
        yield from ("", printable(title))
    yield from _aligned([[key, value] for key, value in values.items()])
    if rows:
        columns = list({column: 0 for row in rows.values() for column in row if not isinstance(row[column], list)})
        yield from _aligned([["", *columns], *([key, *(row.get(c, "") for c in columns)] for key, row in rows.items())])
    for key, group in groups.items():
        if key not in rows:
            yield from _lines(group, f"{title}, {key}" if title else key)


def _aligned(rows: list[list[Any]]) -> Iterator[str]:
    cells = [[f"{cell:.1f}" if isinstance(cell, float) else printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *rest in cells:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=True)])
