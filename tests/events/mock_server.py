"""A loopback HTTP server whose answers come from a function."""

import json
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

# What gateways answer with status 200 while the server behind them is away.
NOTICES = ['{"status": "maintenance"}', "{}", '"back soon"', "[1]", '{"data": null, "aspect": {}}']


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    at: float

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    def json(self):
        return json.loads(self.body)


class MockServer:
    """`answer(request)` gives (status, body) or (status, body, headers). Replies put in `script` go first."""

    def __init__(self, answer):
        self.requests, self.script = [], []
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def reply(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(self.command, self.path, self.headers, body, time.monotonic())
                mock.requests.append(request)
                status, content, *headers = mock.script.pop(0) if mock.script else answer(request)
                data = content.encode() if isinstance(content, str) else json.dumps(content).encode()
                self.send_response(status)
                kind = "text/plain" if isinstance(content, str) else "application/json"
                for name, value in {"Content-Length": len(data), "Content-Type": kind, **dict(*headers)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_PATCH = do_DELETE = reply

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def wait_for(condition, timeout=120):
    give_up = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.02)
    return result
