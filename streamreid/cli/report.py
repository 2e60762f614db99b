"""`streamreid report`."""

from json import dumps
from pathlib import Path
from typing import Annotated

from typer import Option

from streamreid.cli import visit_options as options
from streamreid.cli.service_options import ConfigFile, Key, ServiceAddress, connect
from streamreid.errors import InputError, StreamReidError
from streamreid.visits.settings import AWAY


def report(
    start: options.From = None,
    end: options.To = None,
    json: options.Json = False,
    csv: options.Csv = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write one page with plots.")] = None,
    without_named: Annotated[bool, Option("--without-named", help="Leave out everyone who has a name.")] = False,
    without: Annotated[
        list[str] | None, Option(metavar="PERSON", help="Leave out this name or number. Repeat for more.")
    ] = None,
    away: Annotated[
        float, Option(metavar="SECONDS", min=1, max=86_400, help="Unseen for so long, a visitor is returning.")
    ] = AWAY,
    time_zone: options.TimeZone = None,
    state: options.State = None,
    address: ServiceAddress = None,
    key: Key = None,
    config: ConfigFile = None,
) -> None:
    """Count visitors, their time and their paths: today's, unless a span is given."""
    import msgspec

    from streamreid.visits import tables, times

    options.check_one_form(json=json, csv=csv, html=html)
    if html and html.is_file() and html.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{html} exists, and is not a page: give a name that ends in .html")
    zone = options.own_zone(time_zone)
    span = times.span(start, end, zone)
    if state is None:
        with connect(address, key, config) as client:
            result = client.report(*span, time_zone=zone, without_named=without_named, without=without or (), away=away)
    else:
        from streamreid.visits.log import read_folder
        from streamreid.visits.report import report as count

        with read_folder(state) as reader:
            result = count(reader, *span, zone, without_named, without or (), away)
    if html:
        from streamreid.visits.page import page

        try:
            html.write_text(page(result), "utf-8")
        except OSError as error:
            raise StreamReidError(f"cannot write {html}: {error.strerror}") from error
    elif json:
        print(dumps(msgspec.to_builtins(result), indent=2))
    elif csv:
        options.print_csv(tables.REPORT_COLUMNS, tables.report_rows(result))
    else:
        print(tables.report_as_text(result))
