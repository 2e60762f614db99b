"""What the page is told. Each answer has a bounded size, however large the site or the gallery."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode
from xml.etree.ElementTree import Element

import msgspec
from msgspec.structs import asdict

from streamreid.decisions import LiveTrack, Match, Person, Sighting
from streamreid.errors import InputError, StreamReidError
from streamreid.service.console import wording
from streamreid.service.local_client import LocalClient
from streamreid.service.thumbnails import Thumbnail
from streamreid.visits.answers import Visit

PAGE = 24  # people
VISITS = 100  # on a page of a path
PAIRS = 24
CAMERAS = 48
TRACKS = 20  # in each camera

_URGENCY = "failing", "stalled", "connecting", "live", "ended"
_CROP_SECONDS = 2  # for which the page keeps a live track's picture
_HIGHEST = 2**53  # JavaScript's, and far above any number that is given

Json = dict[str, Any]


def status(service: LocalClient) -> Json:
    """The service's figures, and its cameras with the people in view."""
    stats = service.stats()
    live = {camera.camera for camera in stats.cameras if camera.state == "live"}
    tracks = [track for track in service.snapshot().tracks if track.in_view and track.camera in live]
    in_view = defaultdict(list)
    for track in tracks:
        in_view[track.camera].append(track)
    urgent = sorted(stats.cameras, key=lambda one: (one.healthy, _URGENCY.index(one.state), one.camera))[:CAMERAS]
    cameras = []
    for camera in sorted(urgent, key=lambda one: one.camera):  # so each keeps its place as its state changes
        there = in_view[camera.camera]
        shown = [_track(track, int(stats.uptime / _CROP_SECONDS)) for track in there[:TRACKS]]
        cause = camera.cause and wording.sentence(camera.cause)
        cameras.append(asdict(camera) | {"cause": cause, "in_view": len(there), "tracks": shown})
    return asdict(stats) | {
        "cameras": cameras,
        "camera_count": len(stats.cameras),
        "states": Counter(camera.state for camera in stats.cameras),
        "down": sum(not camera.healthy for camera in stats.cameras),
        "has_pictures": service.has_pictures,
        "fps": sum(camera.fps for camera in stats.cameras),
        "in_view": len({track.decision.identity or track for track in tracks}),  # cameras may overlap
    }


def places(service: LocalClient) -> list[tuple[str, list[Json]]]:
    """Each camera's zones and lines."""
    answer, shapes = service.places(), defaultdict(list)
    for kind, table in (("zone", answer.places.zones), ("line", answer.places.lines)):
        for camera, named in table.items():
            for name, points in named.items():
                fixed = name in answer.fixed.get(camera, ())
                shapes[camera].append({"kind": kind, "name": name, "points": points, "fixed": fixed})
    return list(shapes.items())


def people(service: LocalClient, query: str, named: bool, page: int) -> Json:
    """One page of the gallery, newest first. `query` is a number, or words of a name."""
    first: list[Json] = []
    if query.strip() or named:
        first = [one for one in _numbered(service, query) if one["name"] or not named]
        words, taken = wording.words_of(query), {one["identity"] for one in first}
        found = [one for one in reversed(service.people()) if one.name and wording.matches(one.name, words)]
        found = [one for one in found if one.identity not in taken]
        total = len(first) + len(found)
    else:
        found, total = service.people(newest=(page + 1) * PAGE)[::-1], service.stats().identities
    last_page = max(0, (total - 1) // PAGE)
    page = min(page, last_page)
    listed: list[Json | Person] = [*first, *found]
    shown = [_card(service, one) if isinstance(one, Person) else one for one in listed[page * PAGE :][:PAGE]]
    return {"people": shown, "total": total, "page": page, "last_page": last_page}


def person(service: LocalClient, identity: int, before: float | None) -> Json:
    """Whoever has that number now, with the latest of their visits that began `before`."""
    one, expired = _find(service, identity)
    note = earlier = None
    try:
        visits = service.visits(end=before, identity=one.identity, newest=VISITS + 1)
    except InputError:
        raise
    except StreamReidError as error:
        note = f"Only their latest visits are shown. {wording.sentence(error)}"
        visits = [
            Visit(0, one.identity, one.name, stay.camera, None, stay.first, stay.last, 1.0, "confirmed", ())
            for stay in one.sightings
        ]
    if len(visits) > VISITS and (later := [visit for visit in visits if visit.first > visits[0].first]):
        earlier, visits = (visits[0].first + later[0].first) / 2, later  # visits that begin together stay together
    here = {t.camera for t in service.snapshot().tracks if t.in_view and t.decision.identity == one.identity}
    latest = {visit.camera: visit for visit in visits if visit.zone is None and visit.camera in here and before is None}
    pictures = service.thumbnails(one.identity)
    path = [
        asdict(visit)
        | {"id": None if note else visit.id, "current": visit is latest.get(visit.camera)}
        | {"thumbnail": next(iter(_links(one.identity, (p for p in pictures if _shows(p, visit)))), None)}
        for visit in visits
    ]
    return _card(service, one) | {"expired": expired, "visits": path, "earlier": earlier, "note": note}


def duplicates(service: LocalClient) -> list[Json]:
    return [
        {"one": _card(service, pair.one), "other": _card(service, pair.other), "confidence": pair.confidence}
        for pair in service.duplicates()[:PAIRS]
    ]


def matches(service: LocalClient, found: list[Match]) -> list[Json]:
    return [_card(service, match.person) | {"confidence": match.confidence} for match in found]


def tree(element: Element) -> list[Any]:
    """Tag, attributes and children, from which the page builds the same without parsing any markup."""
    children = [element.text, *(part for child in element for part in (tree(child), child.tail))]
    return [element.tag, element.attrib, [child for child in children if child]]


def jpeg(service: LocalClient, identity: int, key: int) -> bytes:
    for thumbnail in service.thumbnails(identity):
        if _key(thumbnail) == key:
            return thumbnail.jpeg
    raise InputError(f"person {identity} has no such picture now")


def _find(service: LocalClient, identity: int) -> tuple[Person, bool]:
    """Whoever has that number now, and whether they have expired, so that only the log knows them."""
    if not 0 < identity < _HIGHEST:
        raise InputError(f"there is no person {identity}")
    identity = service.current(identity)
    try:
        return service.person(identity), False
    except InputError:
        with suppress(StreamReidError):  # the log is off
            for visit in service.visits(identity=identity, newest=1):
                return Person(identity, visit.name, 0, (Sighting(visit.camera, visit.first, visit.last),)), True
        raise


def _numbered(service: LocalClient, query: str) -> list[Json]:
    """The card of whoever has the number that was typed, if anyone does."""
    try:
        number = int(query.strip().removeprefix("#"))
        one, _ = _find(service, number)
    except ValueError:  # no number, or nobody's
        return []
    return [_card(service, one) | {"note": None if one.identity == number else f"Person {number} is now part of them"}]


def _card(service: LocalClient, one: Person) -> Json:
    return {
        "identity": one.identity,
        "name": one.name,
        "route": [stay.camera for stay in one.sightings],
        "seen": max((stay.last for stay in one.sightings), default=None),
        "thumbnails": _links(one.identity, service.thumbnails(one.identity)),
    }


def _track(track: LiveTrack, turn: int) -> Json:
    key = msgspec.json.encode((track.camera, track.run, track.decision.track_id)).decode()
    thumbnail = {"key": key, "url": f"api/crop?{urlencode({'track': key, 'turn': turn})}", "camera": track.camera}
    # JavaScript's numbers would round a long track id.
    return asdict(track.decision) | {"track_id": str(track.decision.track_id), "thumbnail": thumbnail}


def _shows(picture: Thumbnail, visit: Visit) -> bool:
    return picture.camera == visit.camera and visit.first <= picture.timestamp <= visit.last


def _links(identity: int, thumbnails: Iterable[Thumbnail]) -> list[Json]:
    return [{"url": f"api/people/{identity}/thumbnails/{_key(one)}", "camera": one.camera} for one in thumbnails]


def _key(thumbnail: Thumbnail) -> int:
    """It changes with the picture, so the page fetches each one once."""
    return zlib.crc32(thumbnail.jpeg)
