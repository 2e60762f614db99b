"""The other half of a stand-in for Frigate: its HTTP API, with the proxy in front of it.

It follows api/media.py, api/event.py, api/auth.py and nginx.conf of the versions that `frigate_objects` names.
"""

import json
import re
import secrets
import socket
import ssl
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import cv2

from benchmarks.frigate_objects import Best, Objects

_STYLE = {"bbox": 1, "timestamp": 1, "crop": 1, "height": 270, "quality": 70}  # a camera's settings for snapshots
_CACHED = 5.0  # seconds for which the proxy keeps a JSON answer


class FrigateServer(ThreadingHTTPServer):
    """On a free loopback port. `sizes` has each camera's detect resolution, and `version` is 16, 17 or 18."""

    def __init__(self, objects: Objects, sizes: dict, version: int = 18, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.objects, self.version = objects, version
        cameras = {name: {"detect": {"width": w, "height": h, "fps": 5}} for name, (w, h) in sizes.items()}
        self.config = {"cameras": cameras, "face_recognition": {"enabled": True, "recognition_threshold": 0.9}}
        self.users: dict[str, tuple[str, str]] = {}
        """Password and role. With none, this is port 5000, where everyone is an admin."""
        self.tokens: dict[str, str] = {}
        self.asked: list[tuple[str, str]] = []
        self.written: list[tuple[str, str | None]] = []
        self.down = False
        """The proxy is there, and Frigate is not."""
        self.answering = threading.Event()
        self.answering.set()
        self._cache: dict[str, tuple[float, tuple]] = {}
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_) -> None:
        self.answering.set()
        self.shutdown()
        self.server_close()

    def answer(self, method: str, target: str, headers, body: bytes) -> tuple:
        """A status, a body and headers."""
        path, query = unquote(urlsplit(target).path), dict(parse_qsl(urlsplit(target).query))
        self.asked.append((method, path))
        self.answering.wait()
        if self.down:
            return 502, b"Bad Gateway"
        if (method, path) == ("POST", "/api/login"):
            return self._log_in(json.loads(body))
        role = self.tokens.get(headers.get("Authorization", "").removeprefix("Bearer ")) if self.users else "admin"
        if not role:
            return 401, b"", {"Location": "/login"}
        when, kept = self._cache.get(target, (0.0, None))
        if kept and time.monotonic() - when < _CACHED and not headers.get("X-Cache-Bypass"):
            return kept
        with self.objects.lock:
            answer = self._route(method, path, query, role, body)
            if not isinstance(answer[1], bytes):
                answer = answer[0], json.dumps(answer[1]).encode()
                if (method, answer[0]) == ("GET", 200):
                    self._cache[target] = time.monotonic(), answer
        return answer

    def _log_in(self, login: dict) -> tuple:
        password, role = self.users.get(login["user"], (None, None))
        if password != login["password"]:
            return 401, b'{"message": "Login failed"}'
        self.tokens[token := ".".join(secrets.token_urlsafe(12) for _ in range(3))] = role
        return 200, b"", {"Set-Cookie": f"frigate_token={token}; HttpOnly; Max-Age=86400; Path=/"}

    def _route(self, method: str, path: str, query: dict, role: str, body: bytes) -> tuple:
        if path == "/api/config":
            return 200, self.config
        if not (found := re.fullmatch(r"/api/events/([^/]+)/?([^/]*)", path)):
            return 404, {"detail": "Not Found"}
        event, file = found.groups()
        live, row, saved = self.objects.live(event), self.objects.stored.get(event), self.objects.saved.get(event)
        if (method, file) == ("POST", "sub_label"):
            return self._label(event, role, json.loads(body), bool(live or row))
        if file == "" and row:
            return 200, row
        if file == "snapshot.jpg" and (saved or live):
            return self._snapshot(saved or live.best, {key: int(value) for key, value in query.items()}, bool(saved))
        if file == f"snapshot-clean.{'png' if self.version < 17 else 'webp'}" and row and (saved or live):
            kind, quality = (".png", []) if self.version < 17 else (".webp", [cv2.IMWRITE_WEBP_QUALITY, 60])
            return 200, cv2.imencode(kind, (saved or live.best).image, quality)[1].tobytes()
        return 404, {"success": False, "message": "Event not found"}

    def _label(self, event: str, role: str, body: dict, known: bool) -> tuple:
        name, score = body.get("subLabel"), body.get("subLabelScore")
        if role != "admin":
            return 403, {"detail": f"Role {role} not authorized. Required: admin"}
        if not isinstance(name, str) or len(name) > 100 or not (score is None or 0 < score <= 1):
            return 422, {"detail": "invalid body"}
        if not known:
            return 404, {"success": False, "message": f"Event {event} not found."}
        self.written.append((event, name or None))
        self.objects.label(event, name or None, score if name else None)
        return 200, {"success": True}

    def _snapshot(self, best: Best, query: dict, ended: bool) -> tuple:
        # Until 0.18, an ended event's is a file that was saved in the camera's style, whatever is asked for.
        style = _STYLE | query if self.version >= 18 else _STYLE if ended else query
        image, (left, top, right, bottom) = best.image.copy(), best.box
        if style.get("bbox"):
            cv2.rectangle(image, (left, top), (right, bottom), (180, 119, 31), 2)
            cv2.rectangle(image, (left, top - 14), (left + 90, top), (180, 119, 31), cv2.FILLED)
        if style.get("crop"):
            image = image[max(top - 20, 0) : bottom + 20, max(left - 100, 0) : right + 100]
        if height := style.get("height"):
            image = cv2.resize(image, (height * image.shape[1] // image.shape[0], height))
        if style.get("timestamp"):
            cv2.putText(image, f"{best.frame_time:.0f}", (5, 40), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)
        picture = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, style.get("quality", 70)])[1].tobytes()
        return 200, picture, {"X-Frame-Time": str(best.frame_time)} if self.version >= 18 else {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self) -> None:
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):  # a client that gave up
            super().handle()

    def do_GET(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body, headers = (*self.server.answer(self.command, self.path, self.headers, sent), {})[:3]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_) -> None:
        pass
