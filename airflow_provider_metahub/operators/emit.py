"""Sends records that a DAG builds itself."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from airflow.providers.common.compat.sdk import BaseOperator

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.hooks import MetahubHook


class EmitOperator(BaseOperator):
    """Emit records over the connection's transport, and fail the task unless every one is delivered.

    :param items: records, patch builders, or dicts as in a metadata file; also the result of an upstream task.
        Text inside them is templated.
    :param conn_id: a `metahub_rest` or `metahub_kafka` connection.
    """

    template_fields = ("items", "conn_id")
    template_fields_renderers = {"items": "json"}

    def __init__(self, *, items: Any, conn_id: str = "metahub_default", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.items = items
        self.conn_id = conn_id

    def __setattr__(self, name: str, value: Any) -> None:
        # Airflow renders and serialises plain containers. Mapped tasks set the field without calling __init__ again.
        super().__setattr__(name, _plain(value) if name == "items" else value)

    def execute(self, context: Any) -> int:
        items = self.items if isinstance(self.items, Sequence) and not isinstance(self.items, str) else [self.items]
        records = list(items)
        MetahubHook(self.conn_id).emit(records)
        self._log_sent(records)
        return len(records)

    def _log_sent(self, records: list[Any]) -> None:
        # Imported here because DAG files are parsed far more often than they run.
        from airflow_provider_metahub.lineage.summary import counted
        from airflow_provider_metahub.plugin.link import with_links

        links = with_links(_urns(records), self.conn_id)
        self.log.info("Sent %s to %s.%s", counted(len(records), "record"), self.conn_id, links)


def _urns(records: list[Any]) -> Iterator[str]:
    from airflow_provider_metahub.model.intake import to_proposals

    for record in records:
        with suppress(InvalidRecordError):
            yield from (proposal.urn for proposal in to_proposals(record))


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    # Looked up on the type, because Airflow's lazy XCom references answer to any name.
    return value.to_obj() if hasattr(type(value), "to_obj") else value
