"""Decides who may reach the console, and what its page may do."""

import base64
import hmac
import os
import re
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamreid.service.addresses import is_loopback

_HOST = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]+)(?::\d{1,5})?")
_ON_EVERY_RESPONSE = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",  # keeps thumbnails and names off the browser's disk
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Stands before every route. `names` are the console's host names, besides loopback and its own address."""

    def __init__(self, app: ASGIApp, names: Iterable[str], token: str | None) -> None:
        self._app = app
        self._names = {_host_name(name) or name for name in map(str.lower, names)}
        self._token = os.fsencode(token) if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ON_EVERY_RESPONSE)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_policy)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name = _host_name(host)
        # Any other name may be a web site's, pointed at this machine to get round the browser's same-origin rule.
        if not name or not (is_loopback(name) or name in self._names or name == scope["server"][0]):
            return PlainTextResponse("foreign Host header: list the console's names in STREAMREID_WEB_NAMES\n", 403)
        if any(origin.lower() not in (f"http://{host}", f"https://{host}") for origin in headers.getlist("origin")):
            return PlainTextResponse("foreign Origin header\n", 403)
        if self._token and not hmac.compare_digest(_secret(headers.get("authorization", "")), self._token):
            challenge = {"WWW-Authenticate": 'Basic realm="streamreid", charset="UTF-8"'}
            return PlainTextResponse("give the token as the password, with any user name\n", 401, challenge)
        return None


def _host_name(host: str) -> str | None:
    match = _HOST.fullmatch(host)
    return match[1].strip("[]") if match else None


def _secret(authorization: str) -> bytes:
    """A bearer token or a basic password. A cookie would also go to every other port of the host."""
    scheme, _, value = authorization.encode("latin-1").partition(b" ")
    if scheme.lower() == b"bearer":
        return value
    try:
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == b"basic" else b""
    except ValueError:
        return b""
