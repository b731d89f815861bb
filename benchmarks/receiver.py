"""A server that accepts every write, holds nothing, and does no work while it is timed."""

import json
import tempfile
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

CONFIG = {"noCode": "true", "versions": {"acryldata/datahub": {"version": "v1.7.0"}}}


class Receiver(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, latency_seconds: float = 0) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.latency_seconds = latency_seconds
        self.requests = 0
        self.lock = threading.Lock()
        self.bodies = tempfile.TemporaryFile()  # noqa: SIM115

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
        self.bodies.close()

    def aspects(self) -> Iterator[tuple[str, str, Any]]:
        """The URN, aspect name and value of each Rest.li proposal."""
        self.bodies.seek(0)
        for body in map(json.loads, self.bodies):
            for one in body.get("proposals") or filter(None, [body.get("proposal")]):
                yield one["entityUrn"], one["aspectName"], json.loads(one["aspect"]["value"])


class _Handler(BaseHTTPRequestHandler):
    server: Receiver
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self._answer(*(("200 OK", CONFIG) if self.path == "/config" else ("404 Not Found", {})))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if "/batchGet" in self.path:
            return self._answer("200 OK", [])
        with self.server.lock:
            self.server.bodies.write(body.replace(b"\n", b"") + b"\n")
        return self._answer("200 OK", {"value": "success"})

    def _answer(self, status: str, value: object) -> None:
        with self.server.lock:
            self.server.requests += 1
        time.sleep(self.server.latency_seconds)
        body = json.dumps(value)
        self.wfile.write(
            f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
