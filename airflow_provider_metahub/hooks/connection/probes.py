"""Proves a connection step by step, for Airflow's Test button and `metahub check`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from airflow_provider_metahub.errors import AuthenticationError, MetahubError, WrongAddressError
from airflow_provider_metahub.hooks.connection.privileges import EVENTS, WRITE_LINEAGE, unmet_needs
from airflow_provider_metahub.model.releases import OLDEST
from airflow_provider_metahub.transport import Deadline, Endpoint, MetahubClient, RestConfig
from airflow_provider_metahub.transport.retries import is_outage

if TYPE_CHECKING:
    from airflow_provider_metahub.transport.kafka import KafkaEmitterConfig

# Someone is waiting for the answer.
STEP_SECONDS = 15

_SUPPORTED = "The oldest supported release is {}.{}".format(*OLDEST)
_GRANT = "Grant what is lacking in DataHub, under Settings > Permissions > Policies."


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "FAIL"]
    subject: str
    text: str
    remedy: str = ""


def probe(config: RestConfig | KafkaEmitterConfig, conn_id: str, *, must_write: bool) -> Iterator[Finding]:
    """With `must_write`, a token that could not write lineage fails. Other privileges that it lacks are warned of."""
    rest = config if isinstance(config, RestConfig) else config.rest_fallback
    if not isinstance(config, RestConfig):
        for subject, step in _kafka_steps(config).items():
            try:
                yield Finding("ok", subject, step())
            except MetahubError as error:
                yield _failure(subject, error, conn_id)
    if not rest:
        return
    subject = "server"
    # Each of these steps needs the one before.
    try:
        with MetahubClient.from_config(rest) as client:
            yield (server := _server(client, rest))
            if server.verdict == "FAIL":
                return
            subject = "token"
            client.check_token(_once())
            yield Finding("ok", subject, "It accepts the credentials." if rest.headers() else "It asks for no token.")
            subject = "privileges"
            yield from _privileges(client, must_write=must_write, polls=rest is config)
    except MetahubError as error:
        yield _failure(subject, error, conn_id)


def _kafka_steps(config: KafkaEmitterConfig) -> dict[str, Callable[[], str]]:
    from airflow_provider_metahub.transport.kafka.probes import probe_brokers, probe_registry

    seconds = min(STEP_SECONDS, config.connection.client_timeout_seconds)
    return {
        "broker": lambda: probe_brokers(config, Deadline(seconds)),
        "registry": lambda: probe_registry(config, Deadline(seconds, max_attempts=1)),
    }


def _once() -> Deadline:
    return Deadline(STEP_SECONDS, max_attempts=1)


def _server(client: MetahubClient, config: RestConfig) -> Finding:
    info = client.server_info(_once())
    text = f"DataHub {info.version or 'of unknown version'} answers at {config.server}."
    if info.release and info.release < (1, 0):
        return Finding("FAIL", "server", f"{text} {_SUPPORTED}, and this one cannot work.", "Upgrade DataHub.")
    if config.endpoint is Endpoint.OPENAPI and not info.supports_openapi:
        raise WrongAddressError(f"DataHub {info.version} is too old for OpenAPI writes; use the endpoint RESTLI")
    if info.release and info.release < OLDEST:
        return Finding("warn", "server", f"{text} {_SUPPORTED}, and this one was never tried.", "Upgrade DataHub.")
    if not (info.release or info.is_cloud):
        return Finding("warn", "server", f"{text} {_SUPPORTED}, and this one may be older.")
    return Finding("ok", "server", text)


def _privileges(client: MetahubClient, *, must_write: bool, polls: bool) -> Iterator[Finding]:
    unmet = [need for need in unmet_needs(client, _once()) if polls or need not in EVENTS]
    for need in unmet:
        is_fatal = must_write and need.purpose == WRITE_LINEAGE
        yield Finding("FAIL" if is_fatal else "warn", "privileges", str(need), _GRANT if need is unmet[-1] else "")
    if not unmet:
        yield Finding("ok", "privileges", "No privilege is lacking.")


def _failure(subject: str, error: MetahubError, conn_id: str) -> Finding:
    text, remedy = str(error), f"Correct the connection {conn_id!r}."
    if subject == "privileges":
        text, remedy = f"The token's privileges are unknown: {error}", "See that /api/graphql can be reached."
    elif isinstance(error, AuthenticationError) and subject == "token":
        remedy = f"Make a token in DataHub under Settings > Access Tokens, and enter it as the password of {conn_id!r}."
    elif is_outage(error):
        remedy = f"Start the {subject}, or correct its address in {conn_id!r}. Lineage waits in the outbox meanwhile."
    return Finding("FAIL", subject, text, remedy)
