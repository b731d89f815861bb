"""One waiter's way through one topic of the poll route."""

from airflow_provider_metahub.events.http.poll import LONGEST_LOOKBACK_DAYS, Page
from airflow_provider_metahub.events.http.shared_topic import shared_topic
from airflow_provider_metahub.events.http.time_search import place_near
from airflow_provider_metahub.events.offsets import Offset
from airflow_provider_metahub.events.types import STANDARD_TOPICS
from airflow_provider_metahub.transport import HttpSession

# How long a waiter rests after a page with nothing in it.
IDLE_SECONDS = 0.2


class Pager:
    """No call waits for events. After RouteBusyError a call may be repeated at once."""

    def __init__(self, session: HttpSession, route: str) -> None:
        self._session = session
        self._route = route
        self._topic = shared_topic(session.config, route)
        self._first_end: Offset | None = None
        self._end: Offset | None = None
        self._previous: Page | None = None

    def start(self, lookback_days: int | None) -> str:
        """The id of the topic's end, or of a place at least this many days back."""
        return self._topic.start(self._session, lookback_days).id

    def start_near(self, since_ms: int, lookback_days: int) -> str:
        """The id of a place before all events from that time on, and if possible not far before."""
        start = self._topic.start(self._session, lookback_days)
        end = self._first_end = self._end = self._topic.end(self._session, exact=True)
        return place_near(since_ms, start, end, lambda at: self._topic.page(self._session, at, end, None)).id

    def page_after(self, offset_id: str) -> Page:
        """A page says nothing of the topic's end, however short it is; `has_caught_up` and `lag` do."""
        start = Offset.parse(offset_id)
        end = self._topic.end(self._session, exact=self._end is None)
        if end.until(start):
            end = self._topic.end(self._session, exact=True)
        self._first_end, self._end = self._first_end or end, end
        if end.until(start):
            gap = f"{STANDARD_TOPICS[self._route]} now ends before the cursor, so its events were deleted"
            return Page(self._route, start, self._oldest(), [], gap)
        if start.has_reached(end):
            return Page(self._route, start, start, [])
        previous = self._previous if self._previous and self._previous.end == start else None
        page = self._topic.page(self._session, start, end, previous)
        self._previous = page if page.is_unbroken else None
        return page if page.is_unbroken else self._gap_after(start) or page

    def has_caught_up(self, offset_id: str) -> bool:
        """Whether this place is past all that existed at the first `page_after`."""
        return any(end and Offset.parse(offset_id).has_reached(end) for end in (self._first_end, self._end))

    def lag(self, offset_id: str) -> int | None:
        """The events after this place, as of the last `page_after`."""
        return Offset.parse(offset_id).until(self._end) if self._end else None

    def _gap_after(self, start: Offset) -> Page | None:
        """Asked for events that it no longer has, the server silently waits at the topic's end instead."""
        oldest = self._oldest()
        if not (missed := start.until(oldest)):
            return None
        gap = f"{missed} events of {STANDARD_TOPICS[self._route]} were deleted unread"
        return Page(self._route, start, start.moved_up_to(oldest), [], gap)

    def _oldest(self) -> Offset:
        return self._topic.start(self._session, LONGEST_LOOKBACK_DAYS)
