"""Turns a reader's events into the payloads of asset events."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import msgspec

from airflow_provider_metahub.events import CursorExpiredError, EventFilter
from airflow_provider_metahub.hooks.connection.lookup import open_event_reader

log = logging.getLogger(__name__)

PAYLOAD_VERSION = 1
MAX_PAYLOAD_BYTES = 1_000_000
READ_SECONDS = 2.0


@dataclass(frozen=True)
class Batch:
    """`cursor` lies after the payloads, so it may be saved only once all of them are stored."""

    payloads: list[dict[str, Any]]
    cursor: dict[str, Any]


class Feed:
    """Calls block. After an error the feed has passed events that it never gave, so open another."""

    def __init__(self, config: Any, wanted: EventFilter, since: datetime | None, cursor: dict[str, Any] | None) -> None:
        self._config = config
        self._wanted = wanted
        self._reader = open_event_reader(config, wanted, since=since, cursor=cursor)

    @property
    def cursor(self) -> dict[str, Any]:
        return self._reader.cursor

    def gather(self) -> Batch:
        """Read for a moment, or until a payload is full."""
        until = time.monotonic() + READ_SECONDS
        events: list[tuple[dict[str, Any], int]] = []
        size = 0
        try:
            while True:
                for envelope in self._reader.read(READ_SECONDS):
                    event = envelope.to_dict()
                    events.append((event, len(msgspec.json.encode(event))))
                    size += events[-1][1]
                if size >= MAX_PAYLOAD_BYTES or time.monotonic() >= until:
                    return Batch(list(_payloads(events)), self.cursor)
        except CursorExpiredError as gap:
            log.error("%s. Going on with the oldest events that are kept", gap)
            self._start_over()
            return Batch([*_payloads(events), _payload([]) | {"gap": str(gap)}], self.cursor)

    def close(self) -> None:
        self._reader.close()

    def _start_over(self) -> None:
        since = datetime.fromtimestamp(self.cursor["since_ms"] / 1000, UTC)
        self._reader.close()
        self._reader = open_event_reader(self._config, self._wanted, since=since)


def _payloads(events: list[tuple[dict[str, Any], int]]) -> Iterator[dict[str, Any]]:
    """An event that is larger than the limit has a payload to itself."""
    group: list[dict[str, Any]] = []
    room = MAX_PAYLOAD_BYTES
    for event, size in events:
        if group and size > room:
            yield _payload(group)
            group, room = [], MAX_PAYLOAD_BYTES
        group.append(event)
        room -= size
    if group:
        yield _payload(group)


def _payload(events: list[dict[str, Any]]) -> dict[str, Any]:
    return {"metahub_version": PAYLOAD_VERSION, "events": events}
