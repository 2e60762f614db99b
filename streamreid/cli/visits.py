"""`streamreid visits`."""

from contextlib import ExitStack
from itertools import chain, islice
from json import dumps
from typing import Annotated

from typer import Option

from streamreid.cli import visit_options as options
from streamreid.cli.service_options import ConfigFile, Key, ServiceAddress, connect


def visits(
    start: options.From = None,
    end: options.To = None,
    camera: options.Cameras = None,
    identity: Annotated[
        int | None, Option(metavar="NUMBER", min=0, max=2**63 - 1, help="Only this person's visits.")
    ] = None,
    json: options.Json = False,
    csv: options.Csv = False,
    time_zone: options.TimeZone = None,
    state: options.State = None,
    address: ServiceAddress = None,
    key: Key = None,
    config: ConfigFile = None,
) -> None:
    """List who was in each camera and zone, and when: all that the log holds, unless a span is given."""
    from streamreid.visits import tables, times

    options.check_one_form(json=json, csv=csv)
    span, zone = times.bounds(start, end, time_zone), times.zone_of(time_zone)
    with ExitStack() as stack:
        if state is None:
            client = stack.enter_context(connect(address, key, config))
            found = client.iter_visits(*span, cameras=camera or (), identity=identity and client.current(identity))
        else:
            from streamreid.visits.log import read_folder

            reader = stack.enter_context(read_folder(state))
            found = reader.visits(*span, camera or (), identity and reader.current(identity))
        found = chain(list(islice(found, 1)), found)  # so that a refusal comes before any output
        rows = (tables.visit_row(visit, zone) for visit in found)
        if json:
            print("[", end="")
            for count, row in enumerate(rows):
                print(",\n" if count else "\n", dumps(row), end="")
            print("\n]")
        elif csv:
            options.print_csv(tables.VISIT_COLUMNS, rows)
        else:
            print(tables.visits_as_text(found, zone))
