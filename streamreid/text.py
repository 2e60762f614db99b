"""Names and labels come from users: these keep them plain text in a terminal or a spreadsheet."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from streamreid.decisions import Decision

_SPELLING = "\u00a0\u3000\u200c\u200d"  # spaces and joiners that Python calls unprintable, but ordinary names hold


def printable(text: object) -> str:
    """With control characters, escape sequences and changes of direction spelled out."""
    return "".join(c if c.isprintable() or c in _SPELLING else ascii(c)[1:-1] for c in str(text))


def csv_cell(text: str) -> str:
    """Printable, and behind an apostrophe if a spreadsheet would run it as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)


def moment(timestamp: float) -> str:
    """Local time for a wall clock's timestamp, and seconds for a recording's."""
    return f"{datetime.fromtimestamp(timestamp):%Y-%m-%d %H:%M:%S}" if 1e9 < timestamp < 1e10 else f"{timestamp:.1f} s"


def who(identity: int | None, name: str | None = None) -> str:
    return f"person {identity} ({printable(name)})" if name else f"person {identity}"


def verdict(decision: Decision | None) -> str:
    if decision is None or decision.identity is None:
        return "undecided"
    seen = "known" if decision.known else "new"
    return f"{who(decision.identity, decision.name)}, {seen}, {decision.status}, {decision.confidence:.0%}"
