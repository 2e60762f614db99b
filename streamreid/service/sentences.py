"""Events and alerts as lines for a terminal."""

from streamreid.alerts.alert import Alert
from streamreid.decisions import Event
from streamreid.text import moment, printable, verdict, who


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
