import sys
from typing import TYPE_CHECKING, Annotated

import typer

from streamreid.cli.service_options import ConfigFile, Key, ServiceAddress, find_service
from streamreid.errors import StreamReidError

if TYPE_CHECKING:
    from streamreid.service.subscriber import Notice, Snapshot, Subscriber


def watch(
    json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
    alerts: Annotated[bool, typer.Option("--alerts", help="Only what is worth acting on, as outputs get it.")] = False,
    address: ServiceAddress = None,
    key: Key = None,
    config: ConfigFile = None,
) -> None:
    """Follow the service's decisions as they are made."""
    from streamreid.service.subscriber import Subscriber

    address, key = find_service(address, key, config)
    with Subscriber(address, key=key) as subscriber:
        try:
            subscriber.wait_ready(2)
        except StreamReidError as error:
            print(f"{error} Waiting for it.", file=sys.stderr)
        try:
            if alerts:
                subscriber.receive()  # the snapshot, from which on nothing is missed
                print("watching for alerts", file=sys.stderr, flush=True)
            while True:
                print(_alert_line(subscriber, json) if alerts else _event_line(subscriber, json), flush=True)
        except KeyboardInterrupt:
            return


def _alert_line(subscriber: Subscriber, json: bool) -> str:
    from json import dumps

    from msgspec import to_builtins

    from streamreid import text
    from streamreid.service import sentences

    alert = subscriber.receive_alert()
    assert alert
    return dumps(to_builtins(alert)) if json else f"{text.moment(alert.time)}  {sentences.announce(alert)}"


def _event_line(subscriber: Subscriber, json: bool) -> str:
    item = subscriber.receive()
    assert item
    return _as_json(item) if json else _as_text(item, subscriber.gaps)


def _as_json(item: Notice | Snapshot) -> str:
    import json

    from msgspec import to_builtins

    from streamreid.service.subscriber import Notice

    fields = to_builtins(item.event) if isinstance(item, Notice) else {"tracks": to_builtins(item.tracks)}
    return json.dumps({"kind": "snapshot", "epoch": item.epoch, "seq": item.seq} | fields)


def _as_text(item: Notice | Snapshot, gaps: int) -> str:
    from streamreid import text
    from streamreid.service import sentences
    from streamreid.service.subscriber import Notice

    if isinstance(item, Notice):
        return f"{text.moment(item.event.timestamp)}  {sentences.describe(item.event)}"
    tracks = [track for track in item.tracks if track.in_view]
    lines = [f"{'some events were missed; ' if gaps else ''}{len(tracks)} in view"]
    for track in tracks:
        lines.append(
            text.printable(f"  {track.camera} track {track.decision.track_id}: {text.verdict(track.decision)}")
        )
    return "\n".join(lines)
