"""What the page is told. Each answer has a bounded size, however large the site or the gallery."""

import zlib
from collections import defaultdict
from contextlib import suppress
from typing import Any

from msgspec.structs import asdict

from streamreid.decisions import Person
from streamreid.errors import InputError
from streamreid.service import text
from streamreid.service.thumbnails import Thumbnail
from streamreid.service.view import View

PAGE = 24  # people
CAMERAS = 48
TRACKS = 20  # in each camera
SILENT = 5.0  # seconds without a frame, after which a camera counts as silent

Json = dict[str, Any]


def status(view: View) -> Json:
    """The service's figures, and its cameras with the people in view. Silent cameras come first."""
    stats, tracks = view.stats(), [track for track in view.snapshot().tracks if track.in_view]
    in_view = defaultdict(list)
    for track in tracks:
        in_view[track.camera].append(track.decision)
    cameras = []
    for camera in sorted(stats.cameras, key=lambda camera: (camera.silent < SILENT, camera.camera))[:CAMERAS]:
        decisions = in_view[camera.camera]
        shown = [
            # JavaScript's numbers would round a long track id.
            asdict(decision) | {"track_id": str(decision.track_id), "thumbnails": _thumbnails(view, decision.identity)}
            for decision in decisions[:TRACKS]
        ]
        cameras.append(asdict(camera) | {"live": camera.silent < SILENT, "in_view": len(decisions), "tracks": shown})
    return asdict(stats) | {
        "cameras": cameras,
        "camera_count": len(stats.cameras),
        "silent_cameras": sum(camera.silent >= SILENT for camera in stats.cameras),
        "fps": sum(camera.fps for camera in stats.cameras),
        "in_view": len(tracks),
    }


def people(view: View, query: str, named: bool, page: int) -> Json:
    """One page of the gallery, newest first. `query` is a number, or part of a name."""
    query = query.strip().casefold()
    if query or named:
        found = [one for one in reversed(view.people()) if _has_name(one, query)]
        with suppress(ValueError):  # no number, or nobody's
            numbered = view.person(int(query.removeprefix("#")))
            if numbered.name or not named:
                found = [numbered, *(one for one in found if one.identity != numbered.identity)]
        total = len(found)
    else:
        found, total = view.people(newest=(page + 1) * PAGE)[::-1], view.stats().identities
    last_page = max(0, (total - 1) // PAGE)
    page = min(page, last_page)
    shown = [person(view, one) for one in found[page * PAGE : (page + 1) * PAGE]]
    return {"people": shown, "total": total, "page": page, "last_page": last_page}


def person(view: View, one: Person) -> Json:
    path = [
        {"camera": stay.camera, "from": text.moment(stay.first), "seconds": max(0.0, stay.last - stay.first)}
        for stay in one.sightings
    ]
    pictures = _thumbnails(view, one.identity)
    return {"identity": one.identity, "name": one.name, "samples": one.samples, "path": path, "thumbnails": pictures}


def jpeg(view: View, identity: int, key: int) -> bytes:
    for thumbnail in view.thumbnails(identity):
        if _key(thumbnail) == key:
            return thumbnail.jpeg
    raise InputError(f"identity {identity} has no such thumbnail now")


def _has_name(one: Person, part: str) -> bool:
    return one.name is not None and part in one.name.casefold()


def _thumbnails(view: View, identity: int | None) -> list[Json]:
    return [
        {"url": f"api/people/{identity}/thumbnails/{_key(thumbnail)}", "camera": thumbnail.camera}
        for thumbnail in ([] if identity is None else view.thumbnails(identity))
    ]


def _key(thumbnail: Thumbnail) -> int:
    """It changes with the picture, so the page fetches each one once."""
    return zlib.crc32(thumbnail.jpeg)
