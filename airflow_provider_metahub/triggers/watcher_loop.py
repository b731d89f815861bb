"""The loop of a watcher: read events, hand them over as payloads, and only then save the cursor."""

import asyncio
import hashlib
import json
import logging
import time
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import msgspec

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.events import CursorExpiredError, EventFilter
from airflow_provider_metahub.events.shared.reader import SharedReader
from airflow_provider_metahub.hooks.connection.fields import is_kafka
from airflow_provider_metahub.hooks.connection.lookup import find_connection_async
from airflow_provider_metahub.transport import Deadline
from airflow_provider_metahub.triggers.event_options import filter_of
from airflow_provider_metahub.triggers.readers import shared_reader

log = logging.getLogger(__name__)

PAYLOAD_VERSION = 1
MAX_PAYLOAD_BYTES = 1_000_000
READ_SECONDS = 2.0
# Airflow fails a trigger whose step takes `[triggerer] shared_stream_ack_timeout`, 300 s by default.
LONGEST_PAUSE_SECONDS = 5.0
IDLE_SAVE_SECONDS = 60.0

Steps = AsyncGenerator[dict[str, Any] | None, None]


@dataclass(frozen=True)
class Batch:
    """`cursor` lies after the payloads, so it may be saved only once all of them are stored."""

    payloads: list[dict[str, Any]]
    cursor: dict[str, Any]


class Feed(Closing):
    """After an error the feed has passed events that it never gave, so open another."""

    def __init__(self, connection: Any, wanted: EventFilter, reader: SharedReader) -> None:
        self._connection, self._wanted, self._reader = connection, wanted, reader

    @property
    def cursor(self) -> dict[str, Any]:
        return self._reader.cursor

    async def gather(self) -> Batch:
        """Read for a moment, or until a payload is full."""
        moment = Deadline(READ_SECONDS)
        events: list[tuple[dict[str, Any], int]] = []
        size = 0
        try:
            while size < MAX_PAYLOAD_BYTES and moment.remaining:
                for envelope in await self._reader.read(moment.remaining):
                    event = envelope.to_dict()
                    events.append((event, len(msgspec.json.encode(event))))
                    size += events[-1][1]
        except CursorExpiredError as gap:
            log.error("%s. Going on with the oldest events that are kept", gap)
            self._reader.close()
            since = datetime.fromtimestamp(self.cursor["since_ms"] / 1000, UTC)
            self._reader = await shared_reader(self._connection, self._wanted, since, None)
            return Batch([*_payloads(events), _payload([]) | {"gap": str(gap)}], self.cursor)
        return Batch(list(_payloads(events)), self.cursor)

    def close(self) -> None:
        self._reader.close()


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


class WatcherLoop:
    """`query` holds the trigger's connection, filter and start. `stores` are the states of its assets."""

    def __init__(self, query: Mapping[str, Any], min_interval: float, stores: Sequence[Any]) -> None:
        self._query = query
        self._min_interval = min_interval
        self._stores = stores

    async def steps(self) -> Steps:
        """A payload or None, every few seconds and for ever. Resume it only when that payload is stored."""
        while True:
            try:
                async with aclosing(self._follow()) as steps:
                    async for step in steps:
                        yield step
            except MetahubError as error:
                # Airflow would start a failed watcher again at once.
                log.error("%s; trying again in %g s", error, LONGEST_PAUSE_SECONDS)
            await asyncio.sleep(LONGEST_PAUSE_SECONDS)
            yield None

    async def _follow(self) -> Steps:
        connection = await find_connection_async(self._query["conn_id"])
        key = self._key("kafka" if is_kafka(connection) else "http")
        with await self._open(connection, key) as feed:
            # The first start fixes what "now" was.
            await asyncio.to_thread(self._save, key, feed.cursor)
            next_save = time.monotonic() + IDLE_SAVE_SECONDS
            while True:
                batch = await feed.gather()
                if not batch.payloads:
                    yield None
                for payload in batch.payloads:
                    yield payload
                    next_update = time.monotonic() + self._min_interval
                    if payload is batch.payloads[-1]:
                        await asyncio.to_thread(self._save, key, batch.cursor)
                    while (left := next_update - time.monotonic()) > 0:
                        await asyncio.sleep(min(left, LONGEST_PAUSE_SECONDS))
                        yield None
                if time.monotonic() >= next_save:
                    await asyncio.to_thread(self._save, key, batch.cursor)
                    next_save = time.monotonic() + IDLE_SAVE_SECONDS

    async def _open(self, connection: Any, key: str) -> Feed:
        since = self._query["since"] and datetime.fromisoformat(self._query["since"])
        wanted = filter_of(self._query["event_type"], self._query["event"])
        cursor = await asyncio.to_thread(lambda: next(filter(None, (store.get(key) for store in self._stores)), None))
        return Feed(connection, wanted, await shared_reader(connection, wanted, since, cursor))

    def _save(self, key: str, cursor: dict[str, Any]) -> None:
        for store in self._stores:
            store.set(key, cursor)

    def _key(self, transport: str) -> str:
        """An asset may have several watchers, and a cursor means nothing to another query or transport."""
        query = json.dumps([transport, self._query], sort_keys=True)
        return f"metahub_cursor_{hashlib.blake2b(query.encode(), digest_size=8).hexdigest()}"
