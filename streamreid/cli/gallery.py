import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamreid.cli import visit_options
from streamreid.cli.photo_options import Choice, Cropped, PhotoDetector, portraits
from streamreid.cli.service_options import ConfigFile, Key, ServiceAddress, connect
from streamreid.cli.visit_options import Json
from streamreid.errors import InputError

if TYPE_CHECKING:
    from streamreid.decisions import Person, TrackId
    from streamreid.service.client import Client

gallery = typer.Typer(help="Manage the identities of a running service.", no_args_is_help=True)

Identity = Annotated[int, typer.Argument(min=0, help="An identity's number.")]
_OUTCOMES = {"added": ", adding to the person who had that name", "joined": ", who was already in the gallery"}
_PICTURES = "Photos or crops of one person, or folders of them."
_SHOWN = 3  # sightings in a row of the table


@gallery.command("list")
def list_people(
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with one row a sighting.")] = False,
    address: ServiceAddress = None,
    key: Key = None,
    config: ConfigFile = None,
) -> None:
    """List everyone, with when and where they were last seen."""
    visit_options.check_one_form(json=json, csv=csv)
    with connect(address, key, config) as client:
        people = client.people()
    if json:
        _print_json(people)
    elif csv:
        _print_csv(people)
    else:
        _print_table(["identity", "name", "samples", "seen"], [_row(person) for person in people])


@gallery.command()
def enroll(
    name: Annotated[str, typer.Argument(help="The person's name.")],
    pictures: Annotated[list[Path] | None, typer.Argument(help=_PICTURES, show_default=False)] = None,
    camera: Annotated[str | None, typer.Option(help="With --track, enrol someone who is in view.")] = None,
    track: Annotated[str | None, typer.Option(help="The tracker's id for them, as `watch` shows it.")] = None,
    person: Choice = None,
    detector: PhotoDetector = None,
    cropped: Cropped = False,
    address: ServiceAddress = None,
    key: Key = None,
    config: ConfigFile = None,
) -> None:
    """Name a person, who then never expires, from pictures or from a live track."""
    from streamreid.text import who

    with connect(address, key, config) as client:
        if pictures and camera is None and track is None:
            identity = client.enroll(name, portraits(pictures, person, detector, cropped))
        elif not pictures and camera is not None and track is not None:
            identity = client.enroll_track(camera, _live_id(client, camera, track), name)
        else:
            raise InputError("give either pictures, or both --camera and --track")
    print(f"enrolled {who(identity, name)}{_OUTCOMES.get(identity.outcome, '')}")


@gallery.command()
def name(
    identity: Identity,
    name: Annotated[str | None, typer.Argument(help="The new name.", show_default=False)] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Take the name away, so that they can expire.")] = False,
    address: ServiceAddress = None,
    key: Key = None,
    config: ConfigFile = None,
) -> None:
    """Name a person, who then never expires."""
    from streamreid.text import who

    if clear == (name is not None):
        raise InputError("give either a name or --clear")
    with connect(address, key, config) as client:
        client.rename(identity, name)
    print(f"{who(identity)} has no name now" if clear else f"named {who(identity, name)}")


@gallery.command()
def merge(
    source: Annotated[int, typer.Argument(min=0, help="The number that goes.")],
    target: Annotated[int, typer.Argument(min=0, help="The number that stays.")],
    address: ServiceAddress = None,
    key: Key = None,
    config: ConfigFile = None,
) -> None:
    """Declare two identities one person."""
    with connect(address, key, config) as client:
        client.merge(source, target)
    print(f"person {source} is now person {target}")


@gallery.command()
def detach(
    visit: Annotated[int, typer.Argument(min=0, help="A visit's id, as `streamreid visits` shows it.")],
    address: ServiceAddress = None,
    key: Key = None,
    config: ConfigFile = None,
) -> None:
    """Declare that a visit was not its person. It gets a new number, which the engine keeps apart from theirs."""
    with connect(address, key, config) as client:
        print(f"visit {visit} is now person {client.detach(visit)}")


@gallery.command()
def forget(identity: Identity, address: ServiceAddress = None, key: Key = None, config: ConfigFile = None) -> None:
    """Erase a person and their visits from memory and from disk."""
    with connect(address, key, config) as client:
        client.forget(identity)
    print(f"forgot person {identity}")


@gallery.command()
def search(
    pictures: Annotated[list[Path], typer.Argument(help=_PICTURES)],
    count: Annotated[int, typer.Option(min=1, help="How many candidates to show.")] = 10,
    start: visit_options.From = None,
    end: visit_options.To = None,
    camera: visit_options.Cameras = None,
    json: Json = False,
    person: Choice = None,
    detector: PhotoDetector = None,
    cropped: Cropped = False,
    address: ServiceAddress = None,
    key: Key = None,
    config: ConfigFile = None,
) -> None:
    """Find the people who look most like a picture, with when and where they were seen."""
    from streamreid.visits.times import bounds

    since, until = bounds(start, end, None)
    with connect(address, key, config) as client:
        given = portraits(pictures, person, detector, cropped)
        matches = client.search(given, count, start=since, end=until, cameras=camera or ())
    if json:
        _print_json(matches)
    else:
        rows = [[f"{match.confidence:.0%}", *_row(match.person)] for match in matches]
        _print_table(["confidence", "identity", "name", "samples", "seen"], rows, "there is nobody to compare with")


def _live_id(client: Client, camera: str, track: str) -> TrackId:
    """A command line cannot tell the id 7 from "7"; the tracks in view can."""
    ids = (live.decision.track_id for live in client.snapshot().tracks if live.camera == camera)
    return next((id_ for id_ in ids if str(id_) == track), track)


def _row(person: Person) -> list[str]:
    from streamreid.text import moment

    seen = [f"{stay.camera} {moment(stay.last)}" for stay in reversed(person.sightings[-_SHOWN:])]
    return [str(person.identity), person.name or "", str(person.samples), ", ".join(seen)]


def _print_table(header: list[str], rows: list[list[str]], empty: str = "the gallery is empty") -> None:
    from streamreid.text import table

    print(table(header, rows) if rows else empty)


def _print_json(value: Any) -> None:
    import json

    import msgspec

    print(json.dumps(msgspec.to_builtins(value), indent=2))


def _print_csv(people: list[Person]) -> None:
    import csv

    from streamreid.text import csv_cell

    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["identity", "name", "samples", "camera", "first", "last"])
    for person in people:
        stays: list[tuple[object, ...]] = [(csv_cell(stay.camera), stay.first, stay.last) for stay in person.sightings]
        for stay in stays or [("", "", "")]:
            writer.writerow([person.identity, csv_cell(person.name or ""), person.samples, *stay])
