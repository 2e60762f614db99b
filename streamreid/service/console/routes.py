"""The console's URLs. Plain functions run on worker threads, as `View` blocks."""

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

from streamreid.errors import InputError, StreamReidError
from streamreid.service.console import content
from streamreid.service.logs import QuietLog
from streamreid.service.view import View

BODY_BYTES = 8_192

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


class _Change(Struct, tag_field="action", tag=str.lower, forbid_unknown_fields=True):
    epoch: str
    """The run of the service that the page was showing: in another, a number may be someone else's."""
    identity: int


class Name(_Change):
    name: str | None


class Merge(_Change):
    target: int


class Forget(_Change):
    pass


def application(view: View) -> Starlette:
    log = QuietLog()

    def health(_: Request) -> Response:
        healthy, text = view.health()
        return PlainTextResponse(f"{text}\n", 200 if healthy else 503)

    def metrics(_: Request) -> Response:
        page, kind = view.metrics()
        return Response(page, headers={"Content-Type": kind})

    def status(_: Request) -> Response:
        return _json(content.status(view))

    def people(request: Request) -> Response:
        listing = msgspec.convert(dict(request.query_params), _Listing, strict=False)
        return _json(content.people(view, listing.query, listing.named, listing.page))

    def person(request: Request) -> Response:
        return _json(content.person(view, view.person(_number(request, "identity"))))

    def thumbnail(request: Request) -> Response:
        jpeg = content.jpeg(view, _number(request, "identity"), _number(request, "key"))
        return Response(jpeg, media_type="image/jpeg")

    async def change(request: Request) -> Response:
        asked = msgspec.json.decode(await _body(request), type=Name | Merge | Forget)
        await run_in_threadpool(_apply, view, asked)
        return _json({})

    def fault(request: Request, error: Exception) -> Response:
        log.warn("internal error", f"while the console answered {request.scope['path']}", error)
        return PlainTextResponse("internal error: see the service's log\n", 500)

    routes = [
        *_files(),
        Route("/health", health),
        Route("/metrics", metrics),
        Route("/api/status", status),
        Route("/api/people", people),
        Route("/api/people/{identity}", person),
        Route("/api/people/{identity}/thumbnails/{key}", thumbnail),
        Route("/api/change", change, methods=["POST"]),
    ]
    handlers: dict[Any, Any] = dict.fromkeys(_BAD_REQUEST, _explain(400))
    return Starlette(routes=routes, exception_handlers=handlers | {StreamReidError: _explain(503), Exception: fault})


def _apply(view: View, change: Name | Merge | Forget) -> None:
    if change.epoch != view.stats().epoch:
        raise HTTPException(409, "nothing was changed, as the service has restarted: look at the person again")
    match change:
        case Name():
            view.rename(change.identity, change.name)
        case Merge():
            view.merge(change.identity, change.target)
        case Forget():
            view.forget(change.identity)


async def _body(request: Request) -> bytes:
    # Another site's form cannot send this type, and its script would have to ask first.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != _JSON:
        raise HTTPException(415, f"a change must be sent as {_JSON}")
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > BODY_BYTES:
            raise HTTPException(413, f"a change may have at most {BODY_BYTES:,} bytes")
    return body


def _number(request: Request, name: str) -> int:
    return msgspec.convert(request.path_params[name], int, strict=False)


def _files() -> list[Route]:
    routes = [Route("/icon.svg", _fixed(_ICON.encode(), "image/svg+xml"))]
    for file in resources.files(__package__).iterdir():
        if kind := _TYPES.get(file.name.rpartition(".")[2]):
            routes.append(Route(f"/{file.name.removesuffix('index.html')}", _fixed(file.read_bytes(), kind)))
    return routes


def _fixed(body: bytes, kind: str) -> Callable[[Request], Response]:
    return lambda _: Response(body, media_type=kind)


def _explain(status: int) -> Callable[[Request, Exception], Response]:
    return lambda _, error: PlainTextResponse(f"{error}\n", status)


def _json(value: Any) -> Response:
    return Response(msgspec.json.encode(value), media_type=_JSON)
