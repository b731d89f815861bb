"""urllib3 connection pools whose requests and replies last until a deadline.

A socket timeout restarts with every byte, so by itself it never ends a reply that trickles. And urllib3 sends
a body under the timeout for connecting, which is too short for a large batch on a slow link.
"""

import http.client
import io
import socket
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from airflow_provider_metahub.transport.deadline import POLL_SECONDS, Deadline

attempt_deadline: ContextVar[Deadline] = ContextVar("attempt_deadline")


def _before(deadline: Deadline, sock: socket.socket, move: Callable[[Any], int], buffer: Any) -> int:
    while remaining := deadline.remaining:
        # Setting a timeout is a system call, in which another thread takes over.
        if (seconds := min(remaining, POLL_SECONDS)) != sock.gettimeout():
            sock.settimeout(seconds)
        try:
            return move(buffer)
        except TimeoutError:
            continue
    raise TimeoutError("timed out")


class _TimedReader(io.RawIOBase):
    def __init__(self, sock: socket.socket, holder: io.IOBase) -> None:
        self._socket = sock
        # A file made by the socket keeps it open while the reply is read.
        self._holder = holder
        self._deadline = attempt_deadline.get()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return _before(self._deadline, self._socket, self._socket.recv_into, buffer)

    def close(self) -> None:
        self._holder.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *arguments: Any, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        self.fp = io.BufferedReader(_TimedReader(sock, self.fp))


class _Connection(HTTPConnection):
    response_class = _Response
    _unsent: list[bytes] | None = None

    def request(self, *arguments: Any, **options: Any) -> None:
        """The head and the body leave in one write."""
        if self.sock:
            self.timeout = POLL_SECONDS
        parts = self._unsent = []
        try:
            super().request(*arguments, **options)
        finally:
            self._unsent = None
        self.send(b"".join(parts))

    def getresponse(self) -> Any:
        self.timeout = POLL_SECONDS
        return super().getresponse()

    def send(self, data: Any) -> None:
        if self._unsent is not None:
            self._unsent.append(data)
            return
        if self.sock is None:
            self.connect()
        sock: Any = self.sock
        deadline, rest = attempt_deadline.get(), memoryview(data)
        if not isinstance(sock, socket.socket):
            # TLS inside a proxy's TLS cannot resume a write that timed out.
            sock.settimeout(max(deadline.remaining, POLL_SECONDS))
            sock.sendall(data)
            return
        while rest:
            rest = rest[_before(deadline, sock, sock.send, rest) :]

    def _tunnel(self) -> None:
        """The TLS handshake that follows must not inherit our short polling timeout."""
        super()._tunnel()
        if self.sock:
            self.sock.settimeout(self.timeout)


class _PlainPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _TlsPool(urllib3.HTTPSConnectionPool):
    class ConnectionCls(_Connection, HTTPSConnection):
        pass


TIMED_POOLS = {"http": _PlainPool, "https": _TlsPool}
