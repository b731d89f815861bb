"""Starts DAGs on catalog events."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing
from datetime import datetime, timedelta
from typing import Any

from airflow.triggers.base import TriggerEvent

from airflow_provider_metahub._compat.watchers import BaseEventTrigger, Turns, state_stores
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.triggers.event_options import filter_of, filter_text, time_text


class MetahubEventTrigger(BaseEventTrigger):
    """For an `AssetWatcher`: updates the asset with batches of matching events, each event at least once.

    Its cursor is kept in the asset's state, and moves only after Airflow has stored the events before it.
    Tasks get the events from `triggering_events`.

    :param conn_id: a `metahub_kafka` connection reads the topics, a `metahub_rest` one the catalog's poll route.
    :param event_type: one type or a list.
    :param event: what the event's fields must be, as in an action's filter; a list means any of them.
    :param since: a fixed time at which to begin. The default is when the trigger first runs.
    :param min_interval: the least time between two updates of the asset; events in between join the next.
    """

    def __init__(
        self,
        *,
        conn_id: str = "metahub_default",
        event_type: str | Sequence[str] = "EntityChangeEvent_v1",
        event: Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | None = None,
        since: datetime | str | None = None,
        min_interval: timedelta | float = 10,
    ) -> None:
        super().__init__()
        self.conn_id = conn_id
        self.event = filter_text(event)
        self.event_type = sorted(filter_of(event_type, self.event).event_types)
        self.since = None if since is None else time_text(since)
        self.min_interval = min_interval.total_seconds() if isinstance(min_interval, timedelta) else min_interval
        if not isinstance(self.min_interval, int | float) or not self.min_interval >= 0:
            raise ConfigError(f"`min_interval` must be seconds or a timedelta, and not negative: {min_interval!r}")

    def serialize(self) -> tuple[str, dict[str, Any]]:
        arguments = self._query | {"min_interval": self.min_interval}
        return "airflow_provider_metahub.triggers.MetahubEventTrigger", arguments

    @property
    def _query(self) -> dict[str, Any]:
        return {"conn_id": self.conn_id, "event_type": self.event_type, "event": self.event, "since": self.since}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        raise ConfigError("MetahubEventTrigger serves an AssetWatcher only; a task waits with MetahubEventSensor")
        yield

    def shared_stream_key(self) -> tuple[str, int] | None:
        # Never shared: a watcher that joined a stream late would miss what the others had confirmed.
        return None if self.asset_state_store is None else (__name__, self.trigger_id)

    @classmethod
    def create_shared_stream_producer(cls, kwargs: dict[str, Any]) -> Turns:
        return Turns()

    async def filter_shared_stream(self, shared_stream: AsyncIterator[None]) -> AsyncIterator[TriggerEvent]:
        from airflow_provider_metahub.triggers.watcher_loop import WatcherLoop

        loop = WatcherLoop(self._query, self.min_interval, state_stores(self))
        async with aclosing(loop.steps()) as steps:
            async for _ in shared_stream:
                if payload := await anext(steps):
                    yield TriggerEvent(payload)
