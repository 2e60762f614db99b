"""The changes that the page may ask for."""

import threading
from typing import Literal

from msgspec import Struct

from streamreid.errors import InputError
from streamreid.service.local_client import LocalClient
from streamreid.visits.places import Point

_drawing = threading.Lock()  # a camera's shapes are read and then replaced together


class _Change(Struct, tag_field="action", tag=str.lower, forbid_unknown_fields=True):
    epoch: str
    """The run of the service that the page was showing: in another, a number may be someone else's."""


class _OfPerson(_Change):
    identity: int


class Name(_OfPerson):
    name: str | None


class Merge(_OfPerson):
    target: int


class Forget(_OfPerson):
    pass


class Apart(_OfPerson):
    other: int


class Detach(_OfPerson):
    visit: int
    time: float
    """When the visit began."""


class _OfShape(_Change):
    camera: str
    kind: Literal["zone", "line"]
    name: str


class Draw(_OfShape):
    points: list[Point]
    replaces: str | None = None


class Erase(_OfShape):
    pass


Change = Name | Merge | Forget | Apart | Detach | Draw | Erase


def apply(service: LocalClient, change: Change) -> int | None:
    """Returns the new number of a visit that was moved out."""
    match change:
        case Name():
            service.rename(change.identity, change.name)
        case Merge():
            service.merge(change.identity, change.target)
        case Forget():
            service.forget(change.identity)
        case Apart():
            service.keep_apart(change.identity, change.other)
        case Detach():
            theirs = service.visits(change.time - 1, change.time + 1, identity=change.identity)
            if not any(visit.id == change.visit for visit in theirs):
                raise InputError("nothing was changed, as that visit is no longer this person's")
            return service.detach(change.visit)
        case Draw() | Erase():
            with _drawing:
                _redraw(service, change)
    return None


def _redraw(service: LocalClient, change: Draw | Erase) -> None:
    """Only one shape changes, so that two people who draw at once keep each other's."""
    now, camera = service.places(), change.camera
    fixed = now.fixed.get(camera, ())
    if change.name in fixed:
        raise InputError(f"the name {change.name!r} is in the settings file, and can only be changed there")
    zones, lines = (
        {name: points for name, points in table.get(camera, {}).items() if name not in fixed}
        for table in (now.places.zones, now.places.lines)
    )
    shapes = zones if change.kind == "zone" else lines
    if isinstance(change, Erase):
        shapes.pop(change.name, None)
    else:
        shapes.pop(change.replaces or "", None)
        if change.name in shapes:
            raise InputError(f"this camera already has a {change.kind} called {change.name!r}")
        shapes[change.name] = change.points
    service.set_places(camera, zones, lines)
