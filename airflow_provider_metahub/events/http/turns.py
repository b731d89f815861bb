"""Keeps a process to one of the server's few poll consumers for each topic."""

import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from airflow_provider_metahub._forks import on_fork
from airflow_provider_metahub.errors import ThrottledError

log = logging.getLogger(__name__)

T = TypeVar("T")

LONGEST_GAP_SECONDS = 0.1
THROTTLED_SECONDS = (0.2, 0.8)
PATIENCE_SECONDS = 5.0


class RouteBusyError(ThrottledError):
    """It comes with its own pause, so the caller may try again at once."""

    def __init__(self) -> None:
        super().__init__("the poll route is busy")


class Turns:
    def __init__(self) -> None:
        self._next_request = 0.0
        self._was_throttled = False
        self._renew()
        on_fork(self._renew)

    @contextmanager
    def take(self) -> Iterator[None]:
        lock = self._lock
        if not lock.acquire(timeout=PATIENCE_SECONDS):
            raise RouteBusyError
        try:
            yield
        finally:
            lock.release()

    def request(self, send: Callable[[], T]) -> T:
        """Call this within a turn. Each request is followed by a gap, in which the consumer serves other clients."""
        pause = max(0.0, self._next_request - time.monotonic())
        time.sleep(min(pause, PATIENCE_SECONDS))
        if pause > PATIENCE_SECONDS:
            raise RouteBusyError
        began = time.monotonic()
        try:
            reply = send()
        except ThrottledError as error:
            if not self._was_throttled:
                log.warning("Waiting for a turn on the poll route, and skipping nothing: %s", error)
            self._was_throttled = True
            self._next_request = time.monotonic() + error.retry_after_seconds + random.uniform(*THROTTLED_SECONDS)
            raise RouteBusyError from error
        self._was_throttled, now = False, time.monotonic()
        self._next_request = now + min(now - began, LONGEST_GAP_SECONDS)
        return reply

    def _renew(self) -> None:
        self._lock = threading.Lock()
