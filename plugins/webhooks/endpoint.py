"""Posts one alert to one address, signed as Standard Webhooks specifies.

`http.client` suits this better than a fuller library: it follows no redirect, and logs no URL.
"""

import hmac
import ssl
import time
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import quote, unquote_to_bytes, urlsplit

import msgspec

from streamreid.alerts.alert import Alert
from streamreid.errors import InputError, StreamReidError
from streamreid.tls import client_context
from streamreid_plugins.webhooks.settings import WebhookSettings

_PASSING = (408, 425, 429)  # the statuses under 500 that ask for another try


class Endpoint:
    def __init__(self, settings: WebhookSettings) -> None:
        parts = urlsplit(settings.url.value)
        self._host, self._port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
        self._tls = client_context(settings.ca_file) if parts.scheme == "https" else None
        self._target = quote((parts.path or "/") + (parts.query and f"?{parts.query}"), safe="%/?:@!$&'()*+,;=[]")
        self._key, self._timeout = settings.key, settings.timeout
        self._headers = {"content-type": "application/json", "user-agent": "streamreid"}
        if parts.username is not None:
            login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            self._headers["authorization"] = f"Basic {b64encode(login).decode()}"
        self._headers |= {name.lower(): text.value for name, text in settings.headers.items()}

    def post(self, alert: Alert) -> None:
        body, now = msgspec.json.encode(alert), str(int(time.time()))
        headers = self._headers | {"webhook-id": alert.id, "webhook-timestamp": now}
        if self._key:
            digest = hmac.digest(self._key, f"{alert.id}.{now}.".encode() + body, "sha256")
            headers["webhook-signature"] = f"v1,{b64encode(digest).decode()}"
        try:
            with closing(self._connection()) as connection:
                connection.request("POST", self._target, body, headers)
                with connection.getresponse() as response:
                    status = response.status
        except (OSError, HTTPException) as error:
            raise StreamReidError(f"its address cannot be reached: {_cause(error)}") from None
        if status >= 500 or status in _PASSING:
            raise StreamReidError(f"its address answers with status {status}")
        if status >= 300:
            raise InputError(f"its address answers with status {status}{', a redirect' if status < 400 else ''}")

    def _connection(self) -> HTTPConnection:
        if self._tls:
            return HTTPSConnection(self._host, self._port, timeout=self._timeout, context=self._tls)
        return HTTPConnection(self._host, self._port, timeout=self._timeout)


def _cause(error: Exception) -> str:
    """Never the error's whole text, which can hold the host's name or echo the request."""
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({(error.reason or 'no reason given').lower().replace('_', ' ')})"
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    return getattr(error, "strerror", None) or "it gave no HTTP answer"
