"""Reads the HTTP poll route and keeps its place, for users who cannot reach the broker."""

import logging
import time
from contextlib import closing
from threading import Event

from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.http.poll import Page, poll
from airflow_provider_metahub.events.http.saved_offsets import RESOURCE_TYPE, Place, SavedOffsets
from airflow_provider_metahub.events.subscription import Handler, Subscription, outage_pause
from airflow_provider_metahub.events.types import STANDARD_TOPICS
from airflow_provider_metahub.transport import HttpSession, RestConfig

log = logging.getLogger(__name__)

PAGE_EVENTS = 100
SAVE_SECONDS = 1.0
MAX_STREAK_PAGES = 50


class HttpSubscription(Subscription):
    """The route has no groups, so only one process may run under a name."""

    _session: HttpSession
    _saved: SavedOffsets

    def __init__(
        self,
        config: RestConfig,
        wanted: EventFilter,
        routes: list[str],
        *,
        name: str,
        lookback_days: int | None,
        reset: bool,
    ) -> None:
        self._config = config
        self._wanted = wanted
        self._routes = routes
        self._name = name
        self._lookback_days = lookback_days
        self._reset = reset
        self._places: dict[str, Place] = {}
        self._unsaved: set[str] = set()
        self._next_save = 0.0
        self._streak = 0
        self._announced: set[str] = set()
        self._behind = set(routes)

    def run(self, handle: Handler, stopping: Event) -> None:
        self._session = HttpSession(self._config)
        self._saved = SavedOffsets(self._config, self._name, [STANDARD_TOPICS[route] for route in self._routes])
        with self._session, closing(self._saved):
            try:
                self._follow(handle, stopping)
            finally:
                self._save()

    def _follow(self, handle: Handler, stopping: Event) -> None:
        failures = 0
        while not stopping.is_set():
            try:
                page = self._next_page()
            except UnavailableError as error:
                stopping.wait(outage_pause(self._name, error, failures := failures + 1))
            else:
                failures = 0
                self._work_through(page, handle, stopping)
                self._save_if_due()
                self._report(page)

    def _next_page(self) -> Page:
        route = self._routes[0]
        self._routes = [*self._routes[1:], route]
        if route not in self._places:
            self._places[route] = Place() if self._reset else self._saved.load(STANDARD_TOPICS[route])
        offset_id = self._places[route].offset_id
        # A new pipeline asks for no events at first, only for the end of the topic.
        limit = PAGE_EVENTS if offset_id or self._lookback_days else 0
        page = poll(self._session, route, offset_id, lookback_days=self._lookback_days, limit=limit, wait=1)
        if page.missed:
            log.error("%s: %d events of %s were deleted unread", self._name, page.missed, STANDARD_TOPICS[route])
        self._read_on_if_behind(page)
        return page

    def _read_on_if_behind(self, page: Page) -> None:
        """An idle topic costs a second a call, so a full page earns a turn out of order, a few times running."""
        self._streak = self._streak + 1 if len(page.values) == PAGE_EVENTS else 0
        if self._streak % MAX_STREAK_PAGES:
            self._routes = [page.route, *self._routes[:-1]]

    def _work_through(self, page: Page, handle: Handler, stopping: Event) -> None:
        start = self._places[page.route]
        if start.offset_id is None and not page.values:
            return self._pin(page)
        for value, found in zip(page.values, page.decode(self._wanted), strict=True):
            if stopping.is_set():
                return None
            self.seen += 1
            if found is None or _is_cursor(value) or (isinstance(found, EventEnvelope) and found.id in start.done):
                continue
            handle(found)
            if isinstance(found, EventEnvelope):
                self._move(page.route, start.offset_id, (*self._places[page.route].done, found.id))
                self._save_if_due()
        if page.values:
            # Saving a cursor is itself a change in the catalog, which must not cause another save.
            self._move(page.route, page.offset_id, (), quietly=all(map(_is_cursor, page.values)))
        return None

    def _report(self, page: Page) -> None:
        """The route does not say where a topic ends, so the lag is known only once it is nothing."""
        if len(page.values) == PAGE_EVENTS or self._places[page.route].offset_id != page.offset_id:
            self._behind.add(page.route)
        else:
            self._behind.discard(page.route)
        self.lag = None if self._behind else 0
        if page.route not in self._announced:
            self._announced.add(page.route)
            log.info("%s: reading %s", self._name, STANDARD_TOPICS[page.route])

    def _pin(self, page: Page) -> None:
        """Save the starting point at once. Otherwise a crash would move it past events."""
        self._move(page.route, page.offset_id, ())
        self._save()

    def _move(self, route: str, offset_id: str | None, done: tuple[str, ...], *, quietly: bool = False) -> None:
        self._places[route] = Place(offset_id=offset_id, done=done)
        if not quietly:
            self._unsaved.add(route)

    def _save_if_due(self) -> None:
        if time.monotonic() >= self._next_save:
            self._save()

    def _save(self) -> None:
        for route in sorted(self._unsaved):
            try:
                self._saved.save(STANDARD_TOPICS[route], self._places[route])
                self._unsaved.remove(route)
            except UnavailableError as error:
                self.failed_commits += 1
                log.warning("%s: a commit failed, so some events may come again: %s", self._name, error)
            self._next_save = time.monotonic() + SAVE_SECONDS


def _is_cursor(value: str | None) -> bool:
    # The quotes around these words would be escaped once more in any text that a user wrote.
    return value is not None and '"platformResourceInfo"' in value and f'\\"{RESOURCE_TYPE}\\"' in value
