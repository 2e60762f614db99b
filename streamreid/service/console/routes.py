"""The console's URLs. Plain functions run on worker threads, as `LocalClient` blocks."""

import asyncio
from collections.abc import Callable
from importlib import resources
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from streamreid.crops import is_scene
from streamreid.errors import InputError, StreamReidError
from streamreid.pictures import decode_picture
from streamreid.service.console import changes, content, wording
from streamreid.service.local_client import LocalClient
from streamreid.service.logs import QuietLog
from streamreid.service.thumbnails import Track
from streamreid.visits import page
from streamreid.visits.answers import Report
from streamreid.visits.times import span

BODY_BYTES = 8_192
PICTURE_BYTES = 8 * 2**20  # the page scales a picture down before it sends it

_MATCHES = 12
_BAD_REQUEST = (InputError, msgspec.DecodeError, UnicodeError, RecursionError, ClientDisconnect)
_JSON = "application/json"
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4" fill="#2f6fed"/>'
    '<g fill="#fff"><circle cx="8" cy="5.5" r="2.5"/><path d="M3.5 13a4.5 4 0 0 1 9 0z"/></g></svg>'
)


class _Listing(Struct):
    query: str = ""
    named: bool = False
    page: Annotated[int, Meta(ge=0)] = 0


class _Path(Struct):
    before: float | None = None


class _Days(Struct):
    first: str
    last: str
    zone: str
    without_named: bool = False


class _Span(Struct):
    start: float | None = None
    end: float | None = None


def application(service: LocalClient) -> Starlette:
    log = QuietLog()
    searching = asyncio.Lock()  # a small file can decode to hundreds of megabytes

    def health(_: Request) -> Response:
        healthy, text = service.health()
        return PlainTextResponse(f"{text}\n", 200 if healthy else 503)

    def metrics(_: Request) -> Response:
        page, kind = service.metrics()
        return Response(page, headers={"Content-Type": kind})

    def status(_: Request) -> Response:
        return _json(content.status(service))

    def people(request: Request) -> Response:
        listing = _query(request, _Listing)
        return _json(content.people(service, listing.query, listing.named, listing.page))

    def person(request: Request) -> Response:
        return _json(content.person(service, _number(request, "identity"), _query(request, _Path).before))

    def thumbnail(request: Request) -> Response:
        return _jpeg(content.jpeg(service, _number(request, "identity"), _number(request, "key")))

    def crop(request: Request) -> Response:
        return _jpeg(service.crop(msgspec.json.decode(request.query_params.get("track", ""), type=Track)))

    def picture(request: Request) -> Response:
        return _jpeg(service.picture(request.query_params.get("camera", "")))

    def places(_: Request) -> Response:
        return _json(content.places(service))

    def figures(request: Request) -> Response:
        return _json(content.tree(page.article(_report(service, request))))

    def report_file(request: Request) -> Response:
        headers = {"Content-Disposition": "attachment"}
        return Response(page.page(_report(service, request)), headers=headers, media_type="text/html")

    def duplicates(_: Request) -> Response:
        return _json(content.duplicates(service))

    async def search(request: Request) -> Response:
        upload = await _body(request, "a picture", "application/octet-stream", PICTURE_BYTES)
        async with searching:
            return _json(await run_in_threadpool(_search, service, request, upload))

    async def change(request: Request) -> Response:
        asked = msgspec.json.decode(await _body(request, "a change", _JSON, BODY_BYTES), type=changes.Change)
        return _json({"identity": await run_in_threadpool(_apply, service, asked)})

    def fault(request: Request, error: Exception) -> Response:
        log.warn("internal error", f"while the console answered {request.scope['path']}", error)
        return PlainTextResponse("Something went wrong. The service's log says what.\n", 500)

    routes = [
        *_files(),
        Route("/health", health),
        Route("/metrics", metrics),
        Route("/api/status", status),
        Route("/api/people", people),
        Route("/api/people/{identity}", person),
        Route("/api/people/{identity}/thumbnails/{key}", thumbnail),
        Route("/api/crop", crop),
        Route("/api/picture", picture),
        Route("/api/places", places),
        Route("/api/report", figures),
        Route("/api/report.html", report_file),
        Route("/api/duplicates", duplicates),
        Route("/api/search", search, methods=["POST"]),
        Route("/api/change", change, methods=["POST"]),
    ]
    handlers: dict[Any, Any] = dict.fromkeys(_BAD_REQUEST, _explain(400))
    return Starlette(routes=routes, exception_handlers=handlers | {StreamReidError: _explain(503), Exception: fault})


def _apply(service: LocalClient, change: changes.Change) -> int | None:
    if change.epoch != service.stats().epoch:
        raise HTTPException(409, "Nothing was changed, as the service has restarted. Look at the person again.")
    return changes.apply(service, change)


def _report(service: LocalClient, request: Request) -> Report:
    days = _query(request, _Days)
    return service.report(
        *span(days.first, days.last, days.zone), time_zone=days.zone, without_named=days.without_named
    )


def _search(service: LocalClient, request: Request, upload: bytes) -> list[content.Json]:
    within, cameras = _query(request, _Span), request.query_params.getlist("camera")
    image = decode_picture(upload, "the file")
    if is_scene(image):
        raise InputError("the picture looks like a whole frame: drag a box round one upright person")
    return content.matches(
        service, service.search(image, _MATCHES, start=within.start, end=within.end, cameras=cameras)
    )


async def _body(request: Request, what: str, kind: str, most: int) -> bytes:
    # Another site's form cannot send these types, and its script would have to ask first.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != kind:
        raise HTTPException(415, wording.sentence(f"{what} must be sent as {kind}"))
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise HTTPException(413, wording.sentence(f"{what} may have at most {most:,} bytes"))
    return bytes(body)


def _query[Query](request: Request, shape: type[Query]) -> Query:
    return msgspec.convert(dict(request.query_params), shape, strict=False)


def _number(request: Request, name: str) -> int:
    return msgspec.convert(request.path_params[name], int, strict=False)


def _files() -> list[Route]:
    routes = [Route("/icon.svg", _fixed(_ICON.encode(), "image/svg+xml"))]
    routes.append(Route("/page.css", _fixed(page.STYLE.encode(), "text/css")))
    for file in resources.files(__package__).iterdir():
        if kind := _TYPES.get(file.name.rpartition(".")[2]):
            routes.append(Route(f"/{file.name.removesuffix('index.html')}", _fixed(file.read_bytes(), kind)))
    return routes


def _fixed(body: bytes, kind: str) -> Callable[[Request], Response]:
    return lambda _: Response(body, media_type=kind)


def _explain(status: int) -> Callable[[Request, Exception], Response]:
    return lambda _, error: PlainTextResponse(f"{wording.sentence(error)}\n", status)


def _jpeg(picture: bytes | None) -> Response:
    return Response(picture, media_type="image/jpeg") if picture else Response(status_code=204)


def _json(value: Any) -> Response:
    return Response(msgspec.json.encode(value), media_type=_JSON)
