"""Reads the HTTP poll route and keeps its place, for users who cannot reach the broker."""

import logging
import time
from contextlib import closing
from itertools import cycle
from threading import Event
from typing import Any

from msgspec.structs import replace

from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.http.pager import IDLE_SECONDS, Pager
from airflow_provider_metahub.events.http.poll import Page
from airflow_provider_metahub.events.http.saved_offsets import RESOURCE_TYPE, Place, SavedOffsets
from airflow_provider_metahub.events.http.turns import RouteBusyError
from airflow_provider_metahub.events.subscription import Handler, Subscription, outage_pause
from airflow_provider_metahub.events.types import STANDARD_TOPICS
from airflow_provider_metahub.transport import HttpSession, RestConfig

log = logging.getLogger(__name__)

SAVE_SECONDS = 1.0
_DAY_MS = 86_400_000


class HttpSubscription(Subscription):
    """The route has no groups, so only one process may run under a name."""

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
        self._announced: set[str] = set()
        self._lags: dict[str, int | None] = dict.fromkeys(routes)

    def run(self, handle: Handler, stopping: Event) -> None:
        self._saved = SavedOffsets(self._config, self._name, [STANDARD_TOPICS[route] for route in self._routes])
        with HttpSession(self._config) as session, closing(self._saved):
            try:
                self._follow({route: Pager(session, route) for route in self._routes}, handle, stopping)
            finally:
                self._save()

    def _follow(self, pagers: dict[str, Pager], handle: Handler, stopping: Event) -> None:
        failures = idle_topics = 0
        for route, pager in cycle(pagers.items()):
            if stopping.wait(0 if idle_topics < len(pagers) else IDLE_SECONDS):
                return
            try:
                page = pager.page_after(self._offset_id(route, pager))
            except UnavailableError as error:
                self._set_lag(route, None)
                if not isinstance(error, RouteBusyError):
                    stopping.wait(outage_pause(self._name, error, failures := failures + 1))
            else:
                failures, idle_topics = 0, 0 if page.values else idle_topics % len(pagers) + 1
                self._set_lag(route, pager.lag(page.start.id))
                self._work_through(page, pager, handle, stopping)
            self._save_if_due()

    def _offset_id(self, route: str, pager: Pager) -> str:
        if route not in self._places:
            self._places[route] = Place() if self._reset else self._saved.load(STANDARD_TOPICS[route])
        if (offset_id := self._places[route].offset_id) is None:
            since_ms = int(time.time() * 1000) - self._lookback_days * _DAY_MS if self._lookback_days else 0
            offset_id = pager.start(self._lookback_days)
            self._move(route, offset_id=offset_id, since_ms=since_ms)
            # Saved at once, or a crash would move the starting point past events.
            self._save()
        return offset_id

    def _work_through(self, page: Page, pager: Pager, handle: Handler, stopping: Event) -> None:
        route, place = page.route, self._places[page.route]
        # The page that an earlier run left unfinished may have been longer than this one.
        done_ahead = set(place.done)
        for value, found in zip(page.values, page.decode(self._wanted), strict=True):
            if stopping.is_set():
                return
            self.seen += 1
            if found is None or _is_cursor(value):
                continue
            if not isinstance(found, EventEnvelope):
                handle(found)
            elif found.id in done_ahead:
                done_ahead.remove(found.id)
            # A look-back that finds no newer event starts at the beginning of the topic.
            elif not 0 < found.time_ms < place.since_ms:
                handle(found)
                self._move(route, done=(*self._places[route].done, found.id))
                self._save_if_due()
        if page.gap:
            log.error("%s: %s; going on with the oldest that are kept", self._name, page.gap)
        done, since_ms = ((), 0) if pager.has_caught_up(page.end.id) else (tuple(done_ahead), place.since_ms)
        # Saving a cursor is itself a change in the catalog, which must not cause another save.
        quietly = not page.gap and all(map(_is_cursor, page.values))
        self._move(route, offset_id=page.end.id, done=done, since_ms=since_ms, quietly=quietly)
        self._set_lag(route, pager.lag(page.end.id))
        if route not in self._announced:
            self._announced.add(route)
            log.info("%s: reading %s", self._name, STANDARD_TOPICS[route])

    def _set_lag(self, route: str, lag: int | None) -> None:
        self._lags[route] = lag
        self.lag = None if None in self._lags.values() else sum(filter(None, self._lags.values()))

    def _move(self, route: str, *, quietly: bool = False, **changes: Any) -> None:
        self._places[route] = replace(self._places[route], **changes)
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
