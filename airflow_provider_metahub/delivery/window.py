"""Limits the records that a sink has in flight to what the server works through well within the timeout.

A synchronous write takes as long as all those beside it. One that times out is sent again while the server is still at
work on it, so a slow server would be given more and more.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_FIRST_RECORDS = 300
_SLOW_SHARE = 0.2


class Window:
    """Grows with each quick reply and halves with a slow one. One request may always go."""

    def __init__(self, timeout_seconds: float) -> None:
        self._slow_seconds = timeout_seconds * _SLOW_SHARE
        self._size, self._in_flight = _FIRST_RECORDS, 0
        self._halved_at = 0.0
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, records: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._in_flight or self._in_flight + records <= self._size)
            self._in_flight += records
        began = time.monotonic()
        try:
            yield
        finally:
            self._release(records, began)

    def _release(self, records: int, began: float) -> None:
        with self._changed:
            now = time.monotonic()
            if now - began < self._slow_seconds:
                # Only a window that is used shows that a larger one would do.
                self._size += records if 2 * self._in_flight >= self._size else 0
            elif began > self._halved_at:
                self._size, self._halved_at = max(1, self._size // 2), now
            self._in_flight -= records
            self._changed.notify_all()
