"""`/metrics` and `/health` on loopback, for a service without the web extra."""

import threading
from collections.abc import Callable
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client.exposition import ThreadingWSGIServer

from streamreid.errors import StreamReidError
from streamreid.service.addresses import is_loopback
from streamreid.service.local_client import LocalClient

_TEXT = "text/plain; charset=utf-8"


class _Handler(WSGIRequestHandler):
    timeout = 5  # seconds for which a silent connection holds its thread

    def log_message(self, *_: Any) -> None:
        pass


class _Server(ThreadingWSGIServer):
    def handle_error(self, *_: Any) -> None:
        """A scraper that hangs up is not worth a traceback."""


class Monitor:
    def __init__(self, service: LocalClient, port: int) -> None:
        self._service = service
        try:
            self._server = make_server("127.0.0.1", port, self._respond, _Server, _Handler)
        except OSError as error:
            raise StreamReidError(f"cannot serve metrics on port {port}: {error.strerror}") from error
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.2,), name="streamreid-metrics", daemon=True).start()

    def stop(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, environ: dict[str, Any], start: Callable[..., Any]) -> list[bytes]:
        status, body, kind = self._page(environ.get("HTTP_HOST", ""), environ["PATH_INFO"])
        start(status, [("Content-Type", kind), ("X-Content-Type-Options", "nosniff")])
        return [body]

    def _page(self, host: str, path: str) -> tuple[str, bytes, str]:
        if not is_loopback(host.rpartition(":")[0] or host):  # a web page, by way of a rebound name
            return "403 Forbidden", b"foreign Host header\n", _TEXT
        if path == "/health":
            healthy, text = self._service.health()
            return "200 OK" if healthy else "503 Service Unavailable", f"{text}\n".encode(), _TEXT
        if path == "/metrics":
            return "200 OK", *self._service.metrics()
        return "404 Not Found", b"try /metrics or /health\n", _TEXT
