"""From an Airflow connection to an emitter or a client, with as few imports as each needs."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowNotFoundException, BaseHook

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.hooks.connection.fields import is_kafka, rest_options
from airflow_provider_metahub.transport.settings import RestConfig

if TYPE_CHECKING:
    from airflow_provider_metahub.transport import Emitter, MetahubClient
    from airflow_provider_metahub.transport.kafka import KafkaEmitterConfig


def find_connection(conn_id: str) -> Any:
    """Any Airflow connection. Never call this on the scheduler's own thread, whose session it would close."""
    try:
        return BaseHook.get_connection(conn_id)
    except AirflowNotFoundException:
        raise _not_found(conn_id) from None


async def find_connection_async(conn_id: str) -> Any:
    """The same for the triggerer's event loop."""
    from airflow.providers.common.compat.connection import get_async_connection

    try:
        return await get_async_connection(conn_id)
    except AirflowNotFoundException:
        raise _not_found(conn_id) from None


def read_connection(connection: Any, **rest_overrides: Any) -> RestConfig | KafkaEmitterConfig:
    """The checked settings of a connection, without I/O.

    `rest_overrides` replace options of a REST connection, except that `token` only fills in a missing one.
    """
    where = f"connection {connection.conn_id!r}"
    if is_kafka(connection):
        from airflow_provider_metahub.hooks.connection.kafka import kafka_options
        from airflow_provider_metahub.transport.kafka import KafkaEmitterConfig

        return KafkaEmitterConfig.parse(kafka_options(connection), where)
    options = rest_options(connection)
    overrides = {key: value for key, value in rest_overrides.items() if value is not None}
    own_token = {"token": options["token"]} if "token" in options else {}
    return RestConfig.parse(options | overrides | own_token, where)


def open_emitter(config: RestConfig | KafkaEmitterConfig) -> Emitter:
    if isinstance(config, RestConfig):
        from airflow_provider_metahub.transport import MetahubRestEmitter

        return MetahubRestEmitter.from_config(config)
    from airflow_provider_metahub.transport import MetahubKafkaEmitter

    return MetahubKafkaEmitter(config)


def open_client(config: RestConfig | KafkaEmitterConfig) -> MetahubClient | None:
    """None for a Kafka connection without `rest_fallback`, since Kafka serves no reads."""
    from airflow_provider_metahub.transport import MetahubClient

    rest = config if isinstance(config, RestConfig) else config.rest_fallback
    return MetahubClient.from_config(rest) if rest else None


def require_client(config: RestConfig | KafkaEmitterConfig, conn_id: str) -> MetahubClient:
    from airflow_provider_metahub.transport import MetahubClient

    return MetahubClient.from_config(require_rest(config, conn_id))


def require_rest(config: RestConfig | KafkaEmitterConfig, conn_id: str) -> RestConfig:
    if rest := config if isinstance(config, RestConfig) else config.rest_fallback:
        return rest
    remedy = "use a metahub_rest connection, or add 'rest_fallback' to this one's extra"
    raise ConfigError(f"connection {conn_id!r}: Kafka serves no reads; {remedy}")


def _not_found(conn_id: str) -> ConfigError:
    variable = f"AIRFLOW_CONN_{conn_id.upper()}"
    if os.environ.get(variable):
        return ConfigError(f"Airflow cannot read {variable}; write it as JSON, or percent-encode the parts of its URI")
    return ConfigError(
        f"the connection {conn_id!r} is not defined; add it under Admin > Connections, or set {variable}"
    )
