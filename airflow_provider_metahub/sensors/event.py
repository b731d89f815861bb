"""Waits for one catalog event."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import PokeReturnValue

from airflow_provider_metahub._compat.task_runs import run_start
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.sensors.base import DeferrableSensor

if TYPE_CHECKING:
    from airflow_provider_metahub.events import EventEnvelope

# The triggerer reads a longer backlog once for all sensors, and holds no worker.
_FIRST_LOOK_SECONDS = 3
_STORE_KEY = "metahub_cursor"
_TELLING_FIELDS = (
    "category",
    "changeType",
    "operation",
    "aspectName",
    "modifier",
    "relationshipType",
    "destinationUrn",
)


class MetahubEventSensor(DeferrableSensor):
    """Wait for a matching event, and return the earliest as XCom. No consumer group is made and no offset committed.

    :param conn_id: a `metahub_kafka` connection reads the topics, a `metahub_rest` one the catalog's poll route.
    :param event_type: one type or a list (templated).
    :param event: what the event's fields must be, as in an action's filter; a list means any of them (templated).
    :param since: events before this time do not count (templated). A timedelta reaches back from the default, which
        is the start of the DAG run.
    :param deferrable: wait in the triggerer. The default is `[operators] default_deferrable`.
    """

    template_fields: Sequence[str] = ("conn_id", "event_type", "event", "since")
    template_fields_renderers = {"event": "json"}

    def __init__(
        self,
        *,
        conn_id: str = "metahub_default",
        event_type: str | Sequence[str] = "EntityChangeEvent_v1",
        event: Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | None = None,
        since: datetime | timedelta | str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.conn_id = conn_id
        self.event_type = event_type
        self.event = event
        self.since = since
        self._cursor: dict[str, Any] | None = None

    def execute(self, context: Any) -> Any:
        # `dag.test()` runs every try on one object.
        self._cursor = None
        return super().execute(context)

    def poke(self, context: Any) -> PokeReturnValue:
        from airflow_provider_metahub.events import CursorExpiredError
        from airflow_provider_metahub.triggers.deferred import EventWaitTrigger

        query = self._query(context)
        if self._cursor is None:
            self.log.info("Looking for %(event_type)s since %(since)s that matches %(event)s", query)
        # Each poke of this mode is a new process. Airflow 3.3 can keep the cursor in between.
        store = context.get("task_state_store") if self.reschedule else None
        kept = store and store.get(_STORE_KEY)
        resumed = kept["cursor"] if kept and kept["query"] == [self.conn_id, json.dumps(query)] else None
        try:
            found = self._look(query, self._cursor or resumed)
        except (ConfigError, CursorExpiredError):
            if not resumed:
                raise
            found = self._look(query, None)
        if found is not None:
            return PokeReturnValue(True, self._announced(found.to_dict()))
        if self.deferrable:
            self._hand_over(EventWaitTrigger, self.conn_id, cursor=self._cursor, **query)
        if store:
            store.set(_STORE_KEY, {"query": [self.conn_id, json.dumps(query)], "cursor": self._cursor})
        self.log.info("No match yet")
        return PokeReturnValue(False)

    def execute_complete(self, context: Any, event: dict[str, str]) -> Any:
        return self._announced(super().execute_complete(context, event))

    def _look(self, query: dict[str, Any], cursor: dict[str, Any] | None) -> "EventEnvelope | None":
        from airflow_provider_metahub.hooks.connection.lookup import find_connection
        from airflow_provider_metahub.triggers.event_options import filter_of
        from airflow_provider_metahub.triggers.readers import own_reader
        from airflow_provider_metahub.triggers.waits import look_for_event

        wanted, since = filter_of(query["event_type"], query["event"]), datetime.fromisoformat(query["since"])
        with own_reader(find_connection(self.conn_id), wanted, since, cursor) as reader:
            found = look_for_event(
                reader, _FIRST_LOOK_SECONDS if self.deferrable else max(self.timeout, _FIRST_LOOK_SECONDS)
            )
            self._cursor = reader.cursor
        return found

    def _announced(self, found: dict[str, Any]) -> dict[str, Any]:
        from airflow_provider_metahub.plugin.link import with_links

        event, moment = found["event"], datetime.fromtimestamp(found["time_ms"] / 1000, UTC)
        what = " ".join(event[name] for name in _TELLING_FIELDS if event.get(name))
        urn = event.get("entityUrn") or event.get("sourceUrn")
        link = with_links([urn] if urn else [], self.conn_id)
        self.log.info("Found %r of %s.%s", what, moment.isoformat(timespec="seconds"), link)
        return found

    def _query(self, context: Any) -> dict[str, Any]:
        from airflow_provider_metahub.triggers.event_options import filter_text, time_text

        since = timedelta(0) if self.since is None else self.since
        if isinstance(since, timedelta):
            since = run_start(context["dag_run"]) - since
        return {"event_type": self.event_type, "event": filter_text(self.event), "since": time_text(since)}
