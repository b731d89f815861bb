"""Reads the HTTP poll route from a time or a cursor."""

import logging
import math
import time
from collections import deque

from airflow_provider_metahub.events.decoding import Undecodable
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.http.poll import poll
from airflow_provider_metahub.events.reader import Cursor, CursorExpiredError, EventReader
from airflow_provider_metahub.events.types import STANDARD_TOPICS
from airflow_provider_metahub.transport import HttpConfig, HttpSession

log = logging.getLogger(__name__)

PAGE_EVENTS = 500
_DAY_SECONDS = 86_400
_CLOCK_SKEW_SECONDS = 600


class HttpReader(EventReader):
    """Each read asks for one topic's page. The route looks back in whole days, so earlier events are dropped here."""

    def __init__(self, config: HttpConfig, wanted: EventFilter, routes: list[str], cursor: Cursor) -> None:
        super().__init__(cursor)
        self._session = HttpSession(config)
        self._wanted = wanted
        self._routes = deque(routes)
        self._behind = set(routes)

    @property
    def caught_up(self) -> bool:
        return not self._behind

    def read(self, timeout: float = 1.0) -> list[EventEnvelope]:
        route = self._routes[0]
        topic = STANDARD_TOPICS[route]
        offset_id, wait = self._cursor.offset_ids.get(topic), timeout if self.caught_up else 0
        page = poll(self._session, route, offset_id, lookback_days=self._lookback_days(), limit=PAGE_EVENTS, wait=wait)
        if page.missed:
            raise CursorExpiredError(f"The cursor has expired: {page.missed} unread events of {topic} were deleted")
        events = [event for event in page.decode(self._wanted) if self._is_due(event)]
        self._cursor.offset_ids[topic] = page.offset_id
        if len(page.values) < PAGE_EVENTS:
            self._behind.discard(route)
        self._next_route()
        return [event for event in events if isinstance(event, EventEnvelope)]

    def close(self) -> None:
        self._session.close()

    def _is_due(self, found: EventEnvelope | Undecodable | None) -> bool:
        if isinstance(found, Undecodable):
            log.warning("%s", found)
        return isinstance(found, EventEnvelope) and found.time_ms >= self._cursor.since_ms

    def _next_route(self) -> None:
        self._routes.rotate(-1)
        while self._behind and self._routes[0] not in self._behind:
            self._routes.rotate(-1)

    def _lookback_days(self) -> int:
        # The server turns days into a time without checking for one before 1970, and Kafka refuses those.
        age = time.time() - self._cursor.since_ms / 1000 + _CLOCK_SKEW_SECONDS
        return max(1, min(math.ceil(age / _DAY_SECONDS), 10_000))
