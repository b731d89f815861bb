"""Reads the HTTP poll route from a time or a cursor."""

import logging
import math
import time
from collections import deque
from contextlib import suppress
from typing import TypeGuard

from airflow_provider_metahub.events.decoding import Undecodable
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.http.pager import IDLE_SECONDS, Pager
from airflow_provider_metahub.events.http.poll import Page
from airflow_provider_metahub.events.http.turns import RouteBusyError
from airflow_provider_metahub.events.reader import Cursor, Found, PlacingReader, expired
from airflow_provider_metahub.events.types import STANDARD_TOPICS
from airflow_provider_metahub.transport import Deadline, HttpConfig, HttpSession

log = logging.getLogger(__name__)

_DAY_SECONDS = 86_400
_CLOCK_SKEW_SECONDS = 600


class HttpReader(PlacingReader):
    """Each read gives one topic's page. A start by time lands somewhat early, and those events are dropped here."""

    def __init__(self, config: HttpConfig, wanted: EventFilter, routes: list[str], cursor: Cursor) -> None:
        super().__init__(cursor, wanted)
        self._session = HttpSession(config)
        self._pagers = {route: Pager(self._session, route) for route in routes}
        self._routes = deque(routes)
        self._behind = set(routes)

    @property
    def caught_up(self) -> bool:
        return not self._behind

    @property
    def _is_in_order(self) -> bool:
        places = [self._cursor.place_in(STANDARD_TOPICS[route]) for route in self._routes]
        return [len(place.partitions) if place else 0 for place in places] == [1]

    def _read(self, timeout: float) -> list[Found]:
        deadline = Deadline(timeout if self.caught_up else 0)
        while not (page := self._next_page()):
            if not deadline.remaining:
                return []
            time.sleep(min(IDLE_SECONDS, deadline.remaining))
        events = enumerate(page.decode(self._wanted))
        return [Found(event, event.time_ms, page.end_of(index)) for index, event in events if self._is_due(event)]

    def close(self) -> None:
        self._pagers.clear()
        self._session.close()

    def _next_page(self) -> Page | None:
        """The topics take turns. Being throttled is no outage, only a moment without events."""
        for _ in self._pagers:
            self._routes.rotate(-1)
            with suppress(RouteBusyError):
                if (page := self._advance(self._routes[-1])).values:
                    return page
        return None

    def _advance(self, route: str) -> Page:
        pager, topic, offset_ids = self._pagers[route], STANDARD_TOPICS[route], self._cursor.offset_ids
        if topic not in offset_ids:
            offset_ids[topic] = pager.start_near(self._cursor.since_ms, self._lookback_days())
        page = pager.page_after(offset_ids[topic])
        if page.gap:
            raise expired(page.gap, page.end)
        offset_ids[topic] = page.end.id
        if pager.has_caught_up(page.end.id):
            self._behind.discard(route)
        return page

    def _is_due(self, found: EventEnvelope | Undecodable | None) -> TypeGuard[EventEnvelope]:
        if isinstance(found, Undecodable):
            log.warning("%s", found)
        return isinstance(found, EventEnvelope) and found.time_ms >= self._cursor.since_ms

    def _lookback_days(self) -> int:
        age = time.time() - self._cursor.since_ms / 1000 + _CLOCK_SKEW_SECONDS
        return max(1, math.ceil(age / _DAY_SECONDS))
