"""Opens the reader that fits a connection, importing only that transport's libraries."""

import time
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.reader import CURSOR_VERSION, Cursor, EventReader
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
    if isinstance(source, HttpConfig):
        from airflow_provider_metahub.events.http.reader import HttpReader

        return HttpReader(source, wanted, list(topics.values()), _start("http", since, cursor))
    from airflow_provider_metahub.events.kafka.reader import KafkaReader

    return KafkaReader(source, wanted, topics, _start("kafka", since, cursor))


def _start(source: Literal["kafka", "http"], since: datetime | None, cursor: Mapping[str, Any] | None) -> Cursor:
    if cursor is not None:
        return Cursor.load(cursor, source)
    if since is not None and since.utcoffset() is None:
        raise ConfigError(f"`since` needs a time zone: {since.isoformat()}")
    return Cursor(CURSOR_VERSION, source, max(0, int((since.timestamp() if since else time.time()) * 1000)))
