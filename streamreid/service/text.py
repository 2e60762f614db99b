"""Names and labels come from users: these keep them plain text in a terminal or a spreadsheet."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from streamreid.alerts.alert import Alert
from streamreid.decisions import Decision, Event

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
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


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


def announce(alert: Alert) -> str:
    """One line for a terminal."""
    person = who(alert.identity, alert.name) if alert.identity else "someone"
    place = alert.camera if alert.zone is None else f"{alert.camera}/{alert.zone}"
    seen = "tentative" if alert.status != "confirmed" else {True: "known", False: "new", None: "confirmed"}[alert.known]
    after = f"after {alert.seconds or 0:.0f} s{', when the frames stopped' if alert.lost else ''}"
    before = who(alert.previous, alert.previous_name) if alert.previous else "nobody"
    sentences = {
        "arrived": f"{place}: {person} arrived, {seen}",
        "recognised": f"{place}: {person} is recognised, {seen}",
        "entered": f"{place}: {person} entered",
        "exited": f"{place}: {person} went out {after}",
        "crossed": f"{place}: {person} crossed {alert.line}, going {alert.direction}",
        "overstayed": f"{place}: {person} is still there {after}",
        "left": f"{place}: {person} left {after}",
        "corrected": f"{place}: what was taken for {before} was {f'{person}, {seen}' if alert.identity else 'nobody'}",
        "withdrawn": f"{place}: an arrival of {person} is withdrawn",
        "merged": f"{before} is {person}",
        "renamed": f"{who(alert.identity)} {f'is named {alert.name}' if alert.name else 'has no name now'}",
        "forgotten": f"{person} was forgotten",
    }
    return printable(sentences[alert.kind])


def describe(event: Event) -> str:
    """One line for a terminal."""
    track = printable(f"{event.camera} track {event.decision.track_id}" if event.decision else event.camera)
    match event.kind:
        case "decided":
            revised = event.previous is not None and event.decision and event.previous != event.decision.identity
            return f"{track}: {verdict(event.decision)}" + (f" (was {who(event.previous)})" if revised else "")
        case "split":
            return f"{track} now holds someone else: {verdict(event.decision)}"
        case "revised" | "retracted":
            was = who(event.identity, event.name) if event.identity else f"not {who(event.previous)}"
            return f"{track} was {was} from {moment(event.since or 0)} to {moment(event.until or 0)}"
        case "ended":
            return f"{track} left: {verdict(event.decision)}"
        case "merged":
            return f"{who(event.previous)} is {who(event.identity, event.name)}"
        case "named" if event.name:
            return f"{who(event.identity)} is named {printable(event.name)}"
        case "named":
            return f"{who(event.identity)} has no name now"
        case "forgotten":
            return f"{who(event.identity)} was forgotten"
        case "expired":
            return f"{who(event.identity)} expired"
