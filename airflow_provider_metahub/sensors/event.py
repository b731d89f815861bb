"""Waits for one catalog event."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from airflow.providers.common.compat.sdk import PokeReturnValue

from airflow_provider_metahub._compat.task_runs import run_start
from airflow_provider_metahub.sensors.base import DeferrableSensor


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
        from airflow_provider_metahub.hooks.connection.lookup import find_connection
        from airflow_provider_metahub.triggers.deferred import EventWaitTrigger
        from airflow_provider_metahub.triggers.waits import EventWait

        query = self._query(context)
        self.log.info("Looking for %(event_type)s since %(since)s that matches %(event)s", query)
        with EventWait(find_connection(self.conn_id), cursor=self._cursor, **query) as wait:
            found = wait.look()
            self._cursor = wait.reader.cursor
        if found is None and self.deferrable:
            self._hand_over(EventWaitTrigger, self.conn_id, cursor=self._cursor, **query)
        return PokeReturnValue(found is not None, found)

    def _query(self, context: Any) -> dict[str, Any]:
        from airflow_provider_metahub.triggers.event_options import filter_text, time_text

        since = timedelta(0) if self.since is None else self.since
        if isinstance(since, timedelta):
            since = run_start(context["dag_run"]) - since
        return {"event_type": self.event_type, "event": filter_text(self.event), "since": time_text(since)}
