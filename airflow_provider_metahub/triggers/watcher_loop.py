"""The loop of a watcher: read, hand over, and only then save the cursor."""

import asyncio
import hashlib
import json
import logging
import time
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing, closing
from datetime import datetime
from typing import Any

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.hooks.connection.fields import is_kafka
from airflow_provider_metahub.hooks.connection.lookup import find_connection_async, read_connection
from airflow_provider_metahub.triggers.event_options import filter_of
from airflow_provider_metahub.triggers.feed import Feed
from airflow_provider_metahub.triggers.thread import OwnThread

log = logging.getLogger(__name__)

# Airflow fails a trigger whose step takes `[triggerer] shared_stream_ack_timeout`, 300 s by default.
LONGEST_PAUSE_SECONDS = 5.0
IDLE_SAVE_SECONDS = 60.0

Steps = AsyncGenerator[dict[str, Any] | None, None]


class Follower:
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
        with OwnThread() as thread:
            feed = await thread.call(lambda: thread.resources.enter_context(closing(self._open(connection, key))))
            next_save = time.monotonic() + IDLE_SAVE_SECONDS
            while True:
                batch = await thread.call(feed.gather)
                if not batch.payloads:
                    yield None
                for payload in batch.payloads:
                    yield payload
                    next_update = time.monotonic() + self._min_interval
                    if payload is batch.payloads[-1]:
                        await thread.call(self._save, key, batch.cursor)
                    while (left := next_update - time.monotonic()) > 0:
                        await asyncio.sleep(min(left, LONGEST_PAUSE_SECONDS))
                        yield None
                if time.monotonic() >= next_save:
                    await thread.call(self._save, key, batch.cursor)
                    next_save = time.monotonic() + IDLE_SAVE_SECONDS

    def _open(self, connection: Any, key: str) -> Feed:
        since = self._query["since"] and datetime.fromisoformat(self._query["since"])
        wanted = filter_of(self._query["event_type"], self._query["event"])
        cursor = next(filter(None, (store.get(key) for store in self._stores)), None)
        feed = Feed(read_connection(connection), wanted, since, cursor)
        # The first start fixes what "now" was.
        self._save(key, feed.cursor)
        return feed

    def _save(self, key: str, cursor: dict[str, Any]) -> None:
        for store in self._stores:
            store.set(key, cursor)

    def _key(self, transport: str) -> str:
        """An asset may have several watchers, and a cursor means nothing to another query or transport."""
        query = json.dumps([transport, self._query], sort_keys=True)
        return f"metahub_cursor_{hashlib.blake2b(query.encode(), digest_size=8).hexdigest()}"
