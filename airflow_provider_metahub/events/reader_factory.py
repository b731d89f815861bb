"""Opens the reader that fits a connection, importing only that transport's libraries."""

import time
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.reader import CURSOR_VERSION, Cursor, EventReader, PlacingReader
from airflow_provider_metahub.events.types import STANDARD_TOPICS, topics_for
from airflow_provider_metahub.transport import HttpConfig

if TYPE_CHECKING:
    from airflow_provider_metahub.transport.kafka import KafkaConnection


def open_reader(
    source: "KafkaConnection | HttpConfig",
    wanted: EventFilter,
    *,
    since: datetime | None = None,
    cursor: Mapping[str, Any] | None = None,
    topic_routes: Mapping[str, str] | None = None,
) -> EventReader:
    """A reader that starts at the cursor if there is one, else at `since`, else now. Opening does no I/O.

    `topic_routes` names the topics to read by route (`mcl`, `mcl_timeseries`, `pe`); the default is all three.
    """
    topics = topics_for(wanted.event_types, topic_routes or STANDARD_TOPICS)
    return reader_at(source, wanted, topics, start_of(source, since, cursor))


def reader_at(
    source: "KafkaConnection | HttpConfig", wanted: EventFilter, topics: Mapping[str, str], cursor: Cursor
) -> PlacingReader:
    if isinstance(source, HttpConfig):
        from airflow_provider_metahub.events.http.reader import HttpReader

        return HttpReader(source, wanted, list(topics.values()), cursor)
    from airflow_provider_metahub.events.kafka.reader import KafkaReader

    return KafkaReader(source, wanted, topics, cursor)


def source_name(source: "KafkaConnection | HttpConfig") -> Literal["kafka", "http"]:
    return "http" if isinstance(source, HttpConfig) else "kafka"


def start_of(
    source: "KafkaConnection | HttpConfig", since: datetime | None, cursor: Mapping[str, Any] | None
) -> Cursor:
    if cursor is not None:
        return Cursor.load(cursor, source_name(source))
    if since is not None and since.utcoffset() is None:
        raise ConfigError(f"`since` needs a time zone: {since.isoformat()}")
    since_ms = int((since.timestamp() if since else time.time()) * 1000)
    return Cursor(CURSOR_VERSION, source_name(source), max(0, since_ms))
