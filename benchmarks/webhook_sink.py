"""An HTTP server on loopback that takes webhooks, for tests and benchmarks."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Post(NamedTuple):
    path: str
    headers: dict
    body: bytes
    time: float

    @property
    def alert(self) -> dict:
        return json.loads(self.body)


class Sink:
    """`answers` are statuses, given in turn, and the last for good. With None it takes the request and stays silent."""

    def __init__(self, *answers, tls=None):
        self.answers, self.posts, self._closed = list(answers) or [204], [], threading.Event()
        sink = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                status = sink.answers.pop(0) if len(sink.answers) > 1 else sink.answers[0]
                sink.posts.append(Post(self.path, {k.lower(): v for k, v in self.headers.items()}, body, time.time()))
                if status is None:
                    sink._closed.wait()
                    return
                self.send_response(status)
                self.send_header("location", "/elsewhere")
                self.end_headers()

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def alerts(self) -> list[dict]:
        return [post.alert for post in self.posts]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()
