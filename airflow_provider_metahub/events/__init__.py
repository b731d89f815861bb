"""Catalog events: their types, filters over them, and readers for Kafka and the HTTP poll route."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.events.envelope import EventEnvelope
    from airflow_provider_metahub.events.filters import EventFilter as EventFilter
    from airflow_provider_metahub.events.reader import CursorExpiredError
    from airflow_provider_metahub.events.reader import EventReader as EventReader
    from airflow_provider_metahub.events.reader_factory import open_reader as open_reader
    from airflow_provider_metahub.events.types import EntityChangeEvent, MetadataChangeLogEvent, RelationshipChangeEvent
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "envelope": "EventEnvelope",
            "filters": "EventFilter",
            "reader": "CursorExpiredError EventReader",
            "reader_factory": "open_reader",
            "types": "EntityChangeEvent MetadataChangeLogEvent RelationshipChangeEvent",
        },
    )

__all__ = [
    "CursorExpiredError",
    "EntityChangeEvent",
    "EventEnvelope",
    "MetadataChangeLogEvent",
    "RelationshipChangeEvent",
]
