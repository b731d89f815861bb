"""The requests of the catalog's HTTP poll route, and its pages. Waiters make them through `pager.py`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from airflow_provider_metahub.errors import RejectedError, UnavailableError
from airflow_provider_metahub.events.decoding import MALFORMED, Undecodable, from_avro_json
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.offsets import Offset
from airflow_provider_metahub.events.reader import CursorExpiredError
from airflow_provider_metahub.events.types import STANDARD_TOPICS
from airflow_provider_metahub.transport import Deadline, HttpSession
from airflow_provider_metahub.transport.http import Expected

PATH = "/openapi/v1/events/poll"
# The server turns days into a time without checking for one before 1970, and Kafka refuses those.
LONGEST_LOOKBACK_DAYS = 10_000
# The time that the server has to find a free consumer and fill the page. Given none, it answers 429.
WAIT_SECONDS = 2
_REPLY_SECONDS = 60
_HINTS = {403: "the token needs the privilege to read events", 404: "this server has no events API"}


class _Item(msgspec.Struct):
    value: str | None = None


class _Reply(msgspec.Struct):
    offsetId: str
    events: list[_Item] = []


_EVENTS = Expected("events", _Reply)


@dataclass(frozen=True)
class Page:
    """With a `gap`, which says what was lost, the page is empty and ends at the oldest events that are kept."""

    route: str
    start: Offset
    end: Offset
    values: list[str | None]
    gap: str | None = None

    @property
    def is_unbroken(self) -> bool:
        """Whether it has events, and passed over none."""
        return bool(self.values) and self.start.until(self.end) in (None, len(self.values))

    def rest(self, start: Offset, previous: "Page | None") -> "Page | None":
        """The part from `start` on, if that lies in this page and the part can be told from the events before it."""
        if start.id == self.start.id:
            return self
        if not (start.has_reached(self.start) and self.end.has_reached(start) and (count := start.until(self.end))):
            return None
        if len(start.partitions) == 1:
            return Page(self.route, start, self.end, self.values[-count:])
        # Events do not name their partition, so those before `start` are known only by having been read.
        read = set(previous.values if previous else ())
        values = [value for value in self.values if value not in read]
        return Page(self.route, start, self.end, values) if len(values) == count else None

    def end_of(self, index: int) -> dict[str, int]:
        """Offsets that this event lies before. Only with one partition are they the very next."""
        if len(self.end.partitions) != 1:
            return self.end.partitions
        return {name: offset - len(self.values) + index + 1 for name, offset in self.end.partitions.items()}

    def decode(self, wanted: EventFilter) -> Iterator[EventEnvelope | Undecodable | None]:
        """One result per message, None for those not wanted."""
        for value in self.values:
            meta = {"http": {"topic": STANDARD_TOPICS[self.route], "offset_id": self.end.id}}
            yield decode_polled(self.route, None if value is None else value.encode(), wanted, meta)


def decode_polled(
    route: str, value: bytes | None, wanted: EventFilter, meta: dict[str, Any]
) -> EventEnvelope | Undecodable | None:
    if value is None:
        return Undecodable(route, None, meta, "its value is null")
    try:
        return from_avro_json(route, value, wanted, meta)
    except MALFORMED as error:
        return Undecodable.of(route, value, meta, error)


def find_offset(session: HttpSession, route: str, lookback_days: int | None) -> Offset:
    """The topic's end, or the first event of the last days. A partition without such an event is at its beginning."""
    back = {"lookbackWindowDays": min(lookback_days, LONGEST_LOOKBACK_DAYS)} if lookback_days else {}
    return Offset.parse(_request(session, route, limit=0, **back).offsetId)


def read_page(session: HttpSession, route: str, start: Offset, limit: int) -> Page:
    """The request holds a consumer until it has `limit` events or the time is up, so ask only for events that exist."""
    reply = _request(session, route, limit=limit, offsetId=start.id)
    return Page(route, start, Offset.parse(reply.offsetId), [item.value for item in reply.events])


def _request(session: HttpSession, route: str, **query: object) -> _Reply:
    params = {"topic": STANDARD_TOPICS[route], "pollTimeoutSeconds": WAIT_SECONDS, **query}
    try:
        # One attempt, because a bad offset is answered with 500 too. Callers repeat the call on an outage.
        once = Deadline(_REPLY_SECONDS, max_attempts=1)
        reply: _Reply = session.request("GET", PATH, params=params, deadline=once, expect=_EVENTS).value
        return reply
    except UnavailableError as error:
        if "offsetId" in params and "parse offsetId" in str(error):
            raise CursorExpiredError(f"The server does not accept the cursor: {error}") from None
        raise
    except RejectedError as error:
        if error.status in _HINTS:
            raise RejectedError(f"{error} ({_HINTS[error.status]})", status=error.status) from None
        raise
