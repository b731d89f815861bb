"""What the waiters of one process know of a topic together: where it ends, and its latest pages.

Nobody waits for events on the server, where a waiting request holds one of five consumers. One waiter asks where the
topic ends, and the first to lack the events before that asks for exactly those. Both requests are answered at once.
"""

import threading
import time
from collections.abc import Hashable
from typing import NamedTuple
from weakref import WeakValueDictionary

from airflow_provider_metahub._forks import on_fork
from airflow_provider_metahub.events.http.poll import Page, find_offset, read_page
from airflow_provider_metahub.events.http.turns import Turns
from airflow_provider_metahub.events.offsets import Offset
from airflow_provider_metahub.transport import HttpConfig, HttpSession

PAGE_EVENTS = 500
KEPT_PAGES = 100
KEPT_CHARACTERS = 16_000_000
END_SECONDS = 0.5


class _End(NamedTuple):
    offset: Offset
    asked: float
    answered: float


class SharedTopic:
    """Any thread may call it. A request goes through the session of the waiter that needs it first."""

    def __init__(self, route: str, turns: Turns) -> None:
        self._route = route
        self._turns = turns
        # Both are replaced within a turn and never changed, so reading them needs no lock.
        self._end: _End | None = None
        self._pages: tuple[tuple[Page, int], ...] = ()

    def start(self, session: HttpSession, lookback_days: int | None) -> Offset:
        with self._turns.take():
            return self._turns.request(lambda: find_offset(session, self._route, lookback_days))

    def end(self, session: HttpSession, *, exact: bool) -> Offset:
        """Where the topic ended a moment ago, or with `exact` at some time during this call."""
        now = time.monotonic()

        def known() -> Offset | None:
            end = self._end
            return end.offset if end and (end.asked >= now if exact else end.answered >= now - END_SECONDS) else None

        if offset := known():
            return offset
        with self._turns.take():
            return known() or self._turns.request(lambda: self._find_end(session))

    def page(self, session: HttpSession, start: Offset, end: Offset, previous: Page | None) -> Page:
        """Some of the events from `start` on. `previous` is the page that brought the caller there, if any did."""
        if page := self._kept(start, previous):
            return page
        with self._turns.take():
            return self._kept(start, previous) or self._turns.request(lambda: self._read(session, start, end))

    def _find_end(self, session: HttpSession) -> Offset:
        asked, offset = time.monotonic(), find_offset(session, self._route, None)
        if self._end and offset.until(self._end.offset):
            self._pages = ()  # The topic was made anew, and its offsets mean other events.
        self._end = _End(offset, asked, time.monotonic())
        return offset

    def _kept(self, start: Offset, previous: Page | None) -> Page | None:
        return next(filter(None, (page.rest(start, previous) for page, _ in self._pages)), None)

    def _read(self, session: HttpSession, start: Offset, end: Offset) -> Page:
        newest = self._end.offset if self._end else end
        page = read_page(session, self._route, start, min(start.until(newest) or PAGE_EVENTS, PAGE_EVENTS))
        if page.is_unbroken:
            pages = [(page, sum(len(value or "") for value in page.values)), *self._pages[: KEPT_PAGES - 1]]
            while len(pages) > 1 and sum(characters for _, characters in pages) > KEPT_CHARACTERS:
                pages.pop()
            self._pages = tuple(pages)
        return page


class _Topics:
    """Holds each topic for as long as a waiter does."""

    def __init__(self) -> None:
        self._turns: WeakValueDictionary[Hashable, Turns] = WeakValueDictionary()
        self._topics: WeakValueDictionary[Hashable, SharedTopic] = WeakValueDictionary()
        self._renew()
        on_fork(self._renew)

    def find(self, config: HttpConfig, route: str) -> SharedTopic:
        """All waiters on a server's topic take turns, but only those with the same credentials share events."""
        place = config.server, route
        credentials = frozenset(config.headers().items()), config.client_certificate_path, config.proxy
        with self._lock:
            turns = self._turns.setdefault(place, Turns())
            return self._topics.setdefault((place, credentials), SharedTopic(route, turns))

    def _renew(self) -> None:
        self._lock = threading.Lock()


shared_topic = _Topics().find
