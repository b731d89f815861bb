"""From a connection to a reader of its events: one of its own on a worker, and a shared one in the triggerer."""

import asyncio
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.reader import Cursor, PlacingReader
from airflow_provider_metahub.events.reader_factory import reader_at, start_of
from airflow_provider_metahub.events.shared.reader import SharedReader
from airflow_provider_metahub.events.types import STANDARD_TOPICS, topics_for
from airflow_provider_metahub.hooks.connection.lookup import read_connection
from airflow_provider_metahub.transport import RestConfig

if TYPE_CHECKING:
    from airflow_provider_metahub.transport.kafka import KafkaConnection


def own_reader(
    connection: Any, wanted: EventFilter, since: datetime | None, cursor: Mapping[str, Any] | None
) -> PlacingReader:
    return reader_at(*_arguments(connection, wanted, since, cursor))


async def shared_reader(
    connection: Any, wanted: EventFilter, since: datetime | None, cursor: Mapping[str, Any] | None
) -> SharedReader:
    # The first Kafka connection imports its client.
    return SharedReader(*await asyncio.to_thread(_arguments, connection, wanted, since, cursor))


def _arguments(
    connection: Any, wanted: EventFilter, since: datetime | None, cursor: Mapping[str, Any] | None
) -> tuple["KafkaConnection | RestConfig", EventFilter, dict[str, str], Cursor]:
    """A Kafka connection names the topics."""
    config = read_connection(connection)
    source, named = (config, {}) if isinstance(config, RestConfig) else (config.connection, config.topic_routes)
    routes = {route: named.get(route, topic) for route, topic in STANDARD_TOPICS.items()}
    return source, wanted, topics_for(wanted.event_types, routes), start_of(source, since, cursor)
