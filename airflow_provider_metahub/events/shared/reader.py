"""What a waiter on an event loop holds: a cursor of its own, in topics that the whole process reads together."""

import asyncio
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import msgspec

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub._forks import on_fork
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.offsets import Offset
from airflow_provider_metahub.events.reader import CURSOR_VERSION, Cursor, PlacingReader
from airflow_provider_metahub.events.reader_factory import reader_at, source_name
from airflow_provider_metahub.events.shared.hub import Hub
from airflow_provider_metahub.events.shared.waiter import Waiter
from airflow_provider_metahub.transport import HttpConfig

if TYPE_CHECKING:
    from airflow_provider_metahub.transport.kafka import KafkaConnection


class SharedReader(Closing):
    """Like an `EventReader`, but no call blocks. `topics` give their routes. Make it on the loop that reads it."""

    def __init__(
        self, source: "KafkaConnection | HttpConfig", wanted: EventFilter, topics: Mapping[str, str], cursor: Cursor
    ) -> None:
        self._cursor, self._news = cursor, asyncio.Event()
        wake = partial(_wake, asyncio.get_running_loop(), self._news)
        self._waiters = {
            topic: (_hubs.find(source, topic, route), Waiter(wanted, cursor.since_ms, cursor.place_in(topic), wake))
            for topic, route in topics.items()
        }
        for hub, waiter in self._waiters.values():
            hub.join(waiter)

    @property
    def caught_up(self) -> bool:
        return all((group := waiter.group) and group.has_caught_up for _, waiter in self._waiters.values())

    @property
    def is_in_order(self) -> bool:
        """Whether it reads a single partition, so that its first match is the earliest."""
        return [len(place.partitions) if (place := self._cursor.place_in(one)) else 0 for one in self._waiters] == [1]

    @property
    def cursor(self) -> dict[str, Any]:
        saved: dict[str, Any] = msgspec.to_builtins(self._cursor, str_keys=True)
        return saved

    async def read(self, timeout: float | None) -> list[EventEnvelope]:
        """Returns as soon as there is a match. An outage raises once, and reading goes on; another error ends it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._news.wait()
        self._news.clear()
        # An error comes after the events before it, so it is noted first.
        failed = next((waiter for _, waiter in self._waiters.values() if waiter.error), None)
        events: list[EventEnvelope] = []
        for topic, (hub, waiter) in self._waiters.items():
            taken, place = hub.take(waiter)
            events += taken
            if place:
                self._cursor.move(topic, place)
        if failed:
            self._news.set()
        if failed and (error := failed.error) and not events:
            failed.error = None
            # Many waiters raise the same one, and each would add to its traceback.
            raise error.with_traceback(None)
        return events

    def close(self) -> None:
        for hub, waiter in self._waiters.values():
            hub.leave(waiter)


class _Hubs:
    """Holds each for as long as a waiter or its thread does. Only connections that are equal in all share one."""

    def __init__(self) -> None:
        self._renew()
        on_fork(self._renew)

    def find(self, source: "KafkaConnection | HttpConfig", topic: str, route: str) -> Hub:
        with self._lock:
            hub = next((one for one, key in self._keys.items() if key == (topic, route, source)), None)
            hub = hub or Hub(topic, partial(_open, source, topic, route))
            self._keys[hub] = topic, route, source
            return hub

    def _renew(self) -> None:
        self._lock = threading.Lock()
        self._keys: WeakKeyDictionary[Hub, object] = WeakKeyDictionary()


def _open(
    source: "KafkaConnection | HttpConfig", topic: str, route: str, place: Offset | None, since_ms: int
) -> PlacingReader:
    cursor = Cursor(CURSOR_VERSION, source_name(source), since_ms)
    if place:
        cursor.move(topic, place)
    return reader_at(source, EventFilter.of(), {topic: route}, cursor)


def _wake(loop: asyncio.AbstractEventLoop, news: asyncio.Event) -> None:
    # The loop may have ended before its waiter has left.
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(news.set)


_hubs = _Hubs()
