"""One page of events from the catalog's HTTP poll route."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from airflow_provider_metahub.errors import RejectedError, UnavailableError
from airflow_provider_metahub.events.decoding import MALFORMED, Undecodable, from_avro_json
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.reader import CursorExpiredError
from airflow_provider_metahub.events.types import STANDARD_TOPICS
from airflow_provider_metahub.transport import Deadline, HttpSession
from airflow_provider_metahub.transport.http import Expected

PATH = "/openapi/v1/events/poll"
_MAX_WAIT_SECONDS = 10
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
    """`missed` counts the events between the offset asked for and this page that the server no longer had."""

    route: str
    offset_id: str
    values: list[str | None]
    missed: int

    def decode(self, wanted: EventFilter) -> Iterator[EventEnvelope | Undecodable | None]:
        """One result per message, None for those not wanted."""
        for value in self.values:
            meta = {"http": {"topic": STANDARD_TOPICS[self.route], "offset_id": self.offset_id}}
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


def poll(
    session: HttpSession, route: str, offset_id: str | None, *, lookback_days: int | None, limit: int, wait: float
) -> Page:
    """The page after `offset_id`; without one, the page `lookback_days` ago, or else at the topic's end."""
    # The server waits whole seconds, and may return nothing at all if given none.
    seconds = min(max(round(wait), 1), _MAX_WAIT_SECONDS)
    params = {"topic": STANDARD_TOPICS[route], "limit": str(limit), "pollTimeoutSeconds": str(seconds)}
    if offset_id is not None:
        params["offsetId"] = offset_id
    elif lookback_days:
        params["lookbackWindowDays"] = str(lookback_days)
    reply = _request(session, params)
    values = [item.value for item in reply.events]
    return Page(route, reply.offsetId, values, max(0, _distance(offset_id, reply.offsetId) - len(values)))


def _request(session: HttpSession, params: dict[str, str]) -> _Reply:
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


def _distance(before: str | None, after: str) -> int:
    """How many offsets lie between two ids, or 0 if they are not DataHub's Base64 of offsets by partition.

    The server jumps over deleted events in silence, so this is the only way to notice.
    """
    try:
        old, new = (msgspec.json.decode(base64.b64decode(text or ""), type=dict[str, int]) for text in (before, after))
    except ValueError:
        return 0
    return sum(abs(new[partition] - old[partition]) for partition in old.keys() & new.keys())
