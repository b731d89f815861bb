"""Proves a connection step by step, for Airflow's Test button and `metahub check`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from airflow_provider_metahub.errors import WrongAddressError
from airflow_provider_metahub.transport import Deadline, Endpoint, MetahubClient, RestConfig

if TYPE_CHECKING:
    from airflow_provider_metahub.transport.kafka import KafkaEmitterConfig

# Someone is waiting for the answer.
STEP_SECONDS = 15


def probes_of(config: RestConfig | KafkaEmitterConfig) -> list[tuple[str, Callable[[], str]]]:
    """Each step's subject, and a function that says what it found or raises."""
    if isinstance(config, RestConfig):
        return [("server", partial(_probe_server, config)), ("token", partial(_probe_token, config))]
    from airflow_provider_metahub.transport.kafka.probes import probe_brokers, probe_registry

    seconds = min(STEP_SECONDS, config.connection.client_timeout_seconds)
    return [
        ("broker", lambda: probe_brokers(config, Deadline(seconds))),
        ("registry", lambda: probe_registry(config, Deadline(seconds, max_attempts=1))),
        *(probes_of(config.rest_fallback) if config.rest_fallback else ()),
    ]


def _probe_server(config: RestConfig) -> str:
    with MetahubClient.from_config(config) as client:
        info = client.server_info(Deadline(STEP_SECONDS, max_attempts=1))
    if config.endpoint is Endpoint.OPENAPI and not info.supports_openapi:
        raise WrongAddressError(f"DataHub {info.version} is too old for OpenAPI writes; use the endpoint RESTLI")
    return f"DataHub {info.version or 'of unknown version'} answers at {config.server}."


def _probe_token(config: RestConfig) -> str:
    with MetahubClient.from_config(config) as client:
        client.check_token(Deadline(STEP_SECONDS, max_attempts=1))
    return "It accepts the credentials." if config.headers() else "It asks for no token."
