"""What sensors wait for. An outage is only a reason to look again."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.errors import MetahubError, UnavailableError
from airflow_provider_metahub.events import EventEnvelope
from airflow_provider_metahub.events.reader import PlacingReader
from airflow_provider_metahub.events.shared.reader import SharedReader
from airflow_provider_metahub.hooks.connection.lookup import read_connection, require_client
from airflow_provider_metahub.transport import Deadline
from airflow_provider_metahub.transport.retries import is_outage

if TYPE_CHECKING:
    from airflow_provider_metahub.transport.checks import Check

log = logging.getLogger(__name__)

CHECK_SECONDS = 120
# A look gives up on catching up when it gets no further for this long, so that the sensor's timeout can apply.
STALLED_SECONDS = 15
# After a match, another partition has so long to give an earlier one, so that every try finds the same.
SETTLING_SECONDS = 1.0


def look_for_event(reader: PlacingReader, seconds: float) -> EventEnvelope | None:
    """The earliest match among the events that exist, as far as they can be read in that time."""
    found: list[EventEnvelope] = []
    limit, patience, cursor = Deadline(seconds), Deadline(STALLED_SECONDS), reader.cursor
    with _through_outages():
        while True:
            if found := [*found, *reader.read()]:
                limit.shorten(0 if reader._is_in_order else SETTLING_SECONDS)
            if reader.cursor != cursor:
                cursor, patience = reader.cursor, Deadline(STALLED_SECONDS)
            if reader.caught_up or not (limit.remaining and patience.remaining):
                break
    return min(found, key=_order, default=None)


async def wait_for_event(reader: SharedReader) -> EventEnvelope:
    found: list[EventEnvelope] = []
    while not found:
        with _through_outages():
            found = await reader.read(None)
    settling = Deadline(0 if reader.is_in_order else SETTLING_SECONDS)
    with suppress(MetahubError):
        while not reader.caught_up and settling.remaining:
            found += await reader.read(settling.remaining)
    return min(found, key=_order)


class CheckWait(Closing):
    def __init__(self, connection: Any, check: "Check") -> None:
        self._client = require_client(read_connection(connection), connection.conn_id)
        self._check = check

    def look(self) -> bool | None:
        """True if the check passes. It blocks."""
        with _through_outages():
            obstacles = self._check.obstacles(self._client, Deadline(CHECK_SECONDS, max_attempts=1))
            for obstacle in obstacles:
                log.info("Waiting, because %s", obstacle)
            return None if obstacles else True
        return None

    def close(self) -> None:
        self._client.close()


@contextmanager
def _through_outages() -> Iterator[None]:
    try:
        yield
    except UnavailableError as outage:
        if not is_outage(outage):
            raise
        log.warning("%s; still waiting", outage)


def _order(event: EventEnvelope) -> tuple[int, str]:
    return event.time_ms, event.id
