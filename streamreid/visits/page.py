"""A report as HTML, with its plots in SVG. It is built as a tree, so a name can never become markup.

Plots are laid out in percentages, so that their text keeps its size on any screen. They carry no `style` attribute,
which the console's content security policy would refuse.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, time, timedelta
from importlib import resources
from xml.etree.ElementTree import Element, tostring

from streamreid.visits.answers import Flow, Line, Period, Place, Report

STYLE = resources.files("streamreid.visits").joinpath("page.css").read_text("utf-8")

_COLUMN_HOURS = 48  # more hours than this are plotted as a grid of days by hours
_GRID_DAYS = 45  # more days than this are averaged by the day of the week
_FLOWS = 12  # shown unfolded
_LABELS = 6  # under a plot: as many as a phone has room for

_Child = Element | str | None


def page(report: Report) -> str:
    """A whole page, which runs no script and loads nothing."""
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", f"Visitors, {_span(report)}"),
        _tag("style", STYLE),
    )
    body = _tag("body.alone", _tag("h1", "Visitors"), article(report))
    return f"<!doctype html>\n{tostring(_tag('html', head, body, lang='en'), 'unicode', 'html')}\n"


def article(report: Report) -> Element:
    """The figures alone, for a page that has `STYLE`."""
    seen = report.visits or report.places or report.lines
    return _tag(
        "article.report",
        _tag("header", _tag("h2", _span(report)), _tag("p.muted", f"Times are in {report.time_zone}")),
        _totals(report),
        None if seen else _tag("p.card.empty", "Nobody was seen in this time."),
        _by_day(report.days) if len(report.days) > 1 else None,
        _by_hour(report.hours) if len(report.hours) > 1 else None,
        _places(report.places) if report.places else None,
        _tag(
            "div.halves", _flows(report.flows) if report.flows else None, _lines(report.lines) if report.lines else None
        ),
        _tag("ul.notes.muted", *(_tag("li", note) for note in report.notes)),
    )


def _totals(report: Report) -> Element:
    visitors = report.visitors or 1
    totals = (
        ("Visitors", f"{report.visitors:,}", "each counted once"),
        ("Returning", f"{report.returning:,}", f"{report.returning / visitors:.0%} of visitors"),
        ("Visits", f"{report.visits:,}", f"{report.doubtful:,} doubtful"),
        ("Time in view", _duration(report.dwell), f"{_duration(report.dwell / visitors)} a visitor"),
        ("Most at once", f"{report.peak:,}", "in all cameras"),
    )
    cards = (
        _tag("div.card", _tag("dt", name), _tag("dd.value", value), _tag("dd.muted", detail))
        for name, value, detail in totals
    )
    return _tag("dl.totals", *cards)


def _by_day(days: list[Period]) -> Element:
    labels = [_day(_start(day), "{day} %b") for day in days]
    return _section("Visitors by day", _columns(days, labels), _periods(days, "Day", "%Y-%m-%d"))


def _by_hour(hours: list[Period]) -> Element:
    one_day = _start(hours[0]).date() == _start(hours[-1]).date()
    if len(hours) > _COLUMN_HOURS:
        plot = _grid(hours)
    else:
        plot = _columns(hours, [_start(hour).strftime("%H:%M" if one_day else "%a %H") for hour in hours])
    return _section("Visitors by hour", plot, _periods(hours, "Hour", "%H:%M" if one_day else "%Y-%m-%d %H:%M"))


def _places(places: list[Place]) -> Element:
    most = max(place.visitors for place in places)
    rows = (
        (
            _barred(place.visitors / (most or 1), *_place_name(place)),
            f"{place.visitors:,}",
            f"{place.visits:,}",
            _duration(place.dwell),
            _duration(place.median_dwell),
            f"{place.peak:,}",
            f"{place.occupancy:,.2f}",
        )
        for place in places
    )
    heads = "Place", "Visitors", "Visits", "Total time", "Median visit", "Most at once", "Mean at once"
    return _section("Cameras and zones", _table(heads, rows, stacks=True))


def _place_name(place: Place) -> list[_Child]:
    camera = _tag("bdi", place.camera)
    return [camera] if place.zone is None else [_tag("span.within", camera, " / "), _tag("bdi", place.zone)]


def _flows(flows: list[Flow]) -> Element:
    most = flows[0].count or 1
    rows = [
        (_barred(flow.count / most, _tag("bdi", flow.source), " → ", _tag("bdi", flow.target)), f"{flow.count:,}")
        for flow in flows
    ]
    heads, rest = ("From and to", "Times"), rows[_FLOWS:]
    folded = _tag("details", _tag("summary", f"{len(rest):,} more"), _table(heads, rest)) if rest else None
    return _section("Where people went", _table(heads, rows[:_FLOWS]), folded)


def _lines(lines: list[Line]) -> Element:
    most = max(line.visitors for line in lines) or 1
    rows: Iterable[Sequence[_Child]] = (
        (
            _barred(line.visitors / most, _tag("span.within", _tag("bdi", line.camera), " / "), _tag("bdi", line.line)),
            *(f"{count:,}" for count in (line.visitors, line.visitors_in, line.visitors_out)),
            *(f"{count:,}" for count in (line.crossings_in, line.crossings_out)),
        )
        for line in lines
    )
    heads = "Line", "Visitors", "Visitors in", "Visitors out", "Crossings in", "Crossings out"
    return _section("Lines", _table(heads, rows, stacks=True))


def _periods(periods: list[Period], head: str, pattern: str) -> Element:
    rows: Iterable[Sequence[_Child]] = (
        (
            _tag("time", _start(period).strftime(pattern), datetime=period.start),
            *(f"{count:,}" for count in (period.visitors, period.returning, period.visits)),
            _duration(period.dwell),
            f"{period.peak:,}",
        )
        for period in periods
    )
    heads = head, "Visitors", "Returning", "Visits", "Time in view", "Most at once"
    return _tag("details", _tag("summary", "As a table"), _table(heads, rows))


def _columns(periods: list[Period], labels: list[str]) -> Element:
    """Visitors in each period, with the returning ones at the foot of the column."""
    most = max(period.visitors for period in periods)
    step = _round_up(most / 4)
    top = step * max(1, math.ceil(most / step))
    plot = _tag("svg.columns", role="img", aria_label=f"Up to {most:,} visitors; the table below has the figures")
    for value in range(0, top + 1, step):
        y = _percent(1 - value / top)
        plot.append(_tag("line", x1="0", x2="100%", y1=y, y2=y))
        plot.append(_tag("text.scale", f"{value:,}", x="-8", y=y, dy="4"))
    slot, every = 1 / len(periods), math.ceil(len(periods) / _LABELS)
    width = min(0.8 * slot, 0.12)
    for place, (period, label) in enumerate(zip(periods, labels, strict=True)):
        middle = (place + 0.5) * slot
        column = _tag("g", _tag("title", f"{label}: {period.visitors:,} visitors, {period.returning:,} returning"))
        for kind, share in (("visitors", period.visitors / top), ("returning", period.returning / top)):
            x, y = _percent(middle - width / 2), _percent(1 - share)
            column.append(_tag(f"rect.{kind}", x=x, y=y, width=_percent(width), height=_percent(share)))
        plot.append(column)
        if place % every == 0:
            plot.append(_tag("text", label, x=_percent(middle), y="100%", dy="17"))
    key = _tag(
        "figcaption.muted", _tag("span.key.visitors", "Visitors"), _tag("span.key.returning", "Of whom returning")
    )
    return _tag("figure", plot, key)


def _grid(hours: list[Period]) -> Element:
    """A row for each day, or for each day of the week, and a cell for each hour, stronger for more visitors."""
    averaged = (_start(hours[-1]).date() - _start(hours[0]).date()).days >= _GRID_DAYS
    rows: dict[tuple[int, str], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for hour in hours:
        start = _start(hour)
        row = (start.weekday(), f"{start:%a}") if averaged else (start.toordinal(), _day(start, "%a {day} %b"))
        rows[row][start.hour].append(hour.visitors)
    most = max(sum(counts) / len(counts) for cells in rows.values() for counts in cells.values())
    plot = _tag("svg.grid", height=str(18 * len(rows)), role="img", aria_label="The table below has the figures")
    for place, ((_, label), cells) in enumerate(sorted(rows.items())):
        plot.append(_tag("text.scale", label, x="-8", y=str(18 * place + 12)))
        for hour_of_day, counts in cells.items():
            mean = sum(counts) / len(counts)
            title = _tag("title", f"{label} {hour_of_day:02}:00: {mean:,.0f} visitors")
            box = {"x": _percent(hour_of_day / 24), "y": str(18 * place), "width": _percent(0.9 / 24), "height": "16"}
            plot.append(_tag("rect.returning", title, opacity=f"{0.05 + 0.95 * mean / (most or 1):.2f}", **box))
    for hour_of_day in range(0, 24, 24 // _LABELS):
        plot.append(_tag("text", f"{hour_of_day:02}:00", x=_percent((hour_of_day + 0.45) / 24), y="100%", dy="15"))
    meaning = f"The strongest colour is {most:,.0f} visitors in an hour{', on average' if averaged else ''}."
    return _tag("figure", plot, _tag("figcaption.muted", meaning))


def _barred(share: float, *name: _Child) -> Element:
    bar = _tag("rect.returning", width=_percent(share), height="100%", rx="3")
    return _tag("div", *name, _tag("svg.bar", bar, aria_hidden="true"))


def _section(title: str, *parts: _Child) -> Element:
    return _tag("section.card", _tag("h3", title), *parts)


def _table(heads: Sequence[str], rows: Iterable[Sequence[_Child]], stacks: bool = False) -> Element:
    """If it `stacks`, a narrow screen shows each figure under its own heading."""
    labels = [{"data_head": head} if stacks else {} for head in heads[1:]]
    body = _tag("tbody")
    for name, *figures in rows:
        cells = (_tag("td", figure, **label) for figure, label in zip(figures, labels, strict=True))
        body.append(_tag("tr", _tag("th", name, scope="row"), *cells))
    head = _tag("thead", _tag("tr", *(_tag("th", head, scope="col") for head in heads)))
    return _tag("div.scrolls", _tag("table.stacks" if stacks else "table", head, body))


def _span(report: Report) -> str:
    start, end = datetime.fromisoformat(report.start), datetime.fromisoformat(report.end)
    day = "{day} %B %Y"
    if start.time() == end.time() == time() and end > start:
        last = end - timedelta(days=1)
        return _day(start, f"%A {day}") if last.date() == start.date() else f"{_day(start, day)} to {_day(last, day)}"
    clock = "%H:%M:%S" if start.second or end.second else "%H:%M"
    until = clock if start.date() == end.date() else f"{day}, {clock}"
    return f"{_day(start, f'{day}, {clock}')} to {_day(end, until)}"


def _start(period: Period) -> datetime:
    return datetime.fromisoformat(period.start)


def _day(moment: datetime, pattern: str) -> str:
    """`strftime` has no portable way to leave out the day's leading zero."""
    return moment.strftime(pattern.format(day=moment.day))


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes >= 6000:
        return f"{seconds / 3600:,.0f} h"
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    whole = round(seconds)
    return f"{whole // 60} min {whole % 60} s" if whole >= 60 else f"{whole} s"


def _round_up(value: float) -> int:
    """To 1, 2 or 5 times a power of ten."""
    power = 10 ** math.floor(math.log10(max(value, 1)))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= value)


def _percent(share: float) -> str:
    return f"{100 * share:.2f}%"


def _tag(selector: str, /, *children: _Child, **attributes: str) -> Element:
    """`_tag("p.muted", "text", child, data_head="...")`. Children that are None are left out."""
    tag, *classes = selector.split(".")
    element = Element(tag, {name.replace("_", "-"): value for name, value in attributes.items()})
    if classes:
        element.set("class", " ".join(classes))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif child:
            element.text = (element.text or "") + child
    return element
