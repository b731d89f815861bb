"""What sensors wait for. A look blocks, and is the same code on a worker and in the triggerer."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.events import EventEnvelope
from airflow_provider_metahub.hooks.connection.lookup import open_event_reader, read_connection, require_client
from airflow_provider_metahub.transport import Deadline
from airflow_provider_metahub.transport.retries import is_outage
from airflow_provider_metahub.triggers.event_options import filter_of

if TYPE_CHECKING:
    from airflow_provider_metahub.transport.checks import Check

log = logging.getLogger(__name__)

CHECK_SECONDS = 120
# A look gives up on catching up when it gets no further for this long, so that the sensor's timeout can apply.
STALLED_SECONDS = 15


class Wait(Closing, ABC):
    """`is_streaming` says that a look waits by itself, so that the next may follow at once."""

    is_streaming = False

    def look(self) -> Any:
        """What was waited for, as JSON, or None. An outage is only a reason to look again."""
        try:
            return self._look()
        except UnavailableError as outage:
            if not is_outage(outage):
                raise
            log.warning("%s; still waiting", outage)
            self.is_streaming = False
            return None

    @abstractmethod
    def _look(self) -> Any: ...


class EventWait(Wait):
    """Finds the earliest matching event, so that every try of a task finds the same one."""

    def __init__(
        self,
        connection: Any,
        *,
        event_type: str | Sequence[str],
        event: str,
        since: str,
        cursor: Mapping[str, Any] | None,
        read_seconds: float = 1,
    ) -> None:
        config, wanted = read_connection(connection), filter_of(event_type, event)
        self.reader = open_event_reader(config, wanted, since=datetime.fromisoformat(since), cursor=cursor)
        self._read_seconds = read_seconds

    def _look(self) -> Any:
        found = self.reader.read(self._read_seconds)
        self.is_streaming = True
        cursor, patience = self.reader.cursor, Deadline(STALLED_SECONDS)
        try:
            while not self.reader.caught_up and patience.remaining:
                found = sorted([*found, *self.reader.read(self._read_seconds)], key=_order)[:1]
                if self.reader.cursor != cursor:
                    cursor, patience = self.reader.cursor, Deadline(STALLED_SECONDS)
        except UnavailableError:
            # The cursor has passed what was found, so no later look would find it again.
            if not found:
                raise
        return min(found, key=_order).to_dict() if found else None

    def close(self) -> None:
        self.reader.close()


class CheckWait(Wait):
    def __init__(self, connection: Any, check: "Check") -> None:
        self._client = require_client(read_connection(connection), connection.conn_id)
        self._check = check

    def _look(self) -> Any:
        obstacles = self._check.obstacles(self._client, Deadline(CHECK_SECONDS, max_attempts=1))
        for obstacle in obstacles:
            log.info("Waiting, because %s", obstacle)
        return None if obstacles else True

    def close(self) -> None:
        self._client.close()


def _order(event: EventEnvelope) -> tuple[int, str]:
    return event.time_ms, event.id
