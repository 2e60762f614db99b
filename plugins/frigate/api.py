"""Frigate's HTTP API. Any thread may call it, and no error holds the password or the token."""

import re
import threading
import time
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter

from streamreid.errors import InputError, StreamReidError
from streamreid_plugins.frigate.messages import EVENT_ID, FrigateConfig, StoredEvent, decode
from streamreid_plugins.frigate.settings import FrigateSettings

_TIMEOUT = 5.0  # seconds
_MOST_BYTES = 32 * 2**20
_LOGIN_PAUSE = 30.0  # seconds after a refused login, as Frigate may lock out an address that keeps failing
_TOKEN = re.compile(r"[\w-]+\.[\w-]+\.[\w-]+", re.ASCII)  # the name of its cookie is a setting of Frigate's


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes
    cookies: list[str]


class _Pinned(HTTPAdapter):
    def __init__(self, fingerprint: str) -> None:
        self._fingerprint = fingerprint
        super().__init__()

    def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
        super().init_poolmanager(*arguments, **options, assert_fingerprint=self._fingerprint)


class Api:
    def __init__(self, settings: FrigateSettings) -> None:
        self._settings, self._root = settings, settings.url.rstrip("/").removesuffix("/api")
        self._session = session = requests.Session()
        session.trust_env = False  # a proxy or a .netrc that is meant for the internet must not get in between
        # Frigate's proxy keeps JSON answers for five seconds, which would hide a label that was just set.
        session.headers["X-Cache-Bypass"] = "1"
        if settings.ca_file and not settings.ca_file.is_file():
            raise InputError(f"[frigate]: there is no certificate {settings.ca_file}")
        session.verify = str(settings.ca_file) if settings.ca_file else settings.verify and not settings.fingerprint
        if settings.fingerprint:
            session.mount("https://", _Pinned(settings.fingerprint))
        if not settings.verify:  # or there would be a warning for every picture
            host = re.escape(urlsplit(self._root).hostname or "")
            warnings.filterwarnings("ignore", f"Unverified HTTPS request is being made to host '{host}'")
        self._token: str | None = None
        self._next_login = 0.0
        self._logging_in = threading.Lock()

    def config(self) -> FrigateConfig:
        if not (answer := self._ask("GET", "config")):
            raise self._error("has no API there: check `url`")
        return decode(answer.body, FrigateConfig, f"the answer of {self._root}/api/config")

    def event(self, event: str) -> StoredEvent | None:
        """None if Frigate has not stored it, or has deleted it."""
        answer = self._ask("GET", _path(event))
        return answer and decode(answer.body, StoredEvent, "an event")

    def picture(self, event: str, file: str, **query: int) -> Response | None:
        return self._ask("GET", f"{_path(event)}/{file}", params=query)

    def set_label(self, event: str, name: str | None, score: float | None) -> None:
        """Frigate makes the change a moment after it has answered."""
        self._ask("POST", f"{_path(event)}/sub_label", json={"subLabel": name or "", "subLabelScore": score})

    def close(self) -> None:
        self._session.close()

    def _ask(self, method: str, path: str, **options: Any) -> Response | None:
        """None for what is not found."""
        answer = self._send(method, path, token := self._token, **options)
        if answer.status == 401:
            answer = self._send(method, path, self._log_in(token), **options)
        if answer.status == 403:
            need = "the admin role, or set `write_labels = false`" if method == "POST" else "a role with every camera"
            raise self._error(f"does not allow this user that: give it {need}")
        if answer.status == 400 and b"HTTPS port" in answer.body:
            raise self._error("expects TLS on that port: start `url` with https://")
        if answer.status not in (200, 404):
            raise self._error(f"answered with status {answer.status}")
        return answer if answer.status == 200 else None

    def _log_in(self, refused: str | None) -> str:
        """A token in place of the one that was refused. They last a day by default."""
        username, password = self._settings.username, self._settings.password
        if not password:
            raise self._error("asks for a login: give `username` and `password`")
        with self._logging_in:
            if self._token and self._token != refused:
                return self._token
            if time.monotonic() >= self._next_login:
                answer = self._send("POST", "login", None, json={"user": username, "password": password.value})
                self._token = next(filter(_TOKEN.fullmatch, answer.cookies), None)
                if self._token:
                    return self._token
                if answer.status >= 500:
                    raise self._error(f"answered the login with status {answer.status}")
                self._next_login = time.monotonic() + _LOGIN_PAUSE
            raise self._error("refused the login: check `username` and `password`")

    def _send(self, method: str, path: str, token: str | None, **options: Any) -> Response:
        url, headers = f"{self._root}/api/{path}", {"Authorization": f"Bearer {token}"} if token else {}
        deadline, body = time.monotonic() + 2 * _TIMEOUT, bytearray()
        try:
            with self._session.request(
                method, url, headers=headers, timeout=_TIMEOUT, stream=True, allow_redirects=False, **options
            ) as response:
                for chunk in response.iter_content(2**16):
                    body += chunk
                    if len(body) > _MOST_BYTES or time.monotonic() > deadline:
                        raise self._error("sent an answer that is too long or too slow")
        except requests.exceptions.SSLError:
            raise self._error(
                "has a certificate that is not trusted, or no TLS: check `url`, and `fingerprint` or `ca_file`"
            ) from None
        except requests.Timeout:
            raise self._error(f"did not answer within {_TIMEOUT:g} seconds") from None
        except requests.RequestException:
            raise self._error("cannot be reached") from None
        return Response(response.status_code, response.headers, bytes(body), [c.value or "" for c in response.cookies])

    def _error(self, what: str) -> StreamReidError:
        return StreamReidError(f"Frigate at {self._root} {what}")


def _path(event: str) -> str:
    if not re.match(EVENT_ID, event):
        raise InputError(f"{event!r:.60} is not the id of one of Frigate's events")
    return f"events/{event}"
