"""Proves a connection step by step, for Airflow's Test button and `metahub check`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from airflow_provider_metahub.config.secrets import redact
from airflow_provider_metahub.errors import ConfigError, MetahubError, UnavailableError
from airflow_provider_metahub.hooks.connection.form_mistakes import Cause, explain_fields
from airflow_provider_metahub.hooks.connection.http_causes import (
    FALLBACK,
    REGISTRY,
    SERVER,
    Fields,
    explain_airflow,
    explain_request,
    is_timeout,
    status_of,
)
from airflow_provider_metahub.hooks.connection.lookup import find_connection, read_connection
from airflow_provider_metahub.hooks.connection.privileges import EVENTS, READS, WRITE_LINEAGE, Need, unmet_needs
from airflow_provider_metahub.lineage.guards import begin, result_of
from airflow_provider_metahub.model.releases import OLDEST
from airflow_provider_metahub.transport import Deadline, Endpoint, MetahubClient, RestConfig
from airflow_provider_metahub.transport.server import NotDataHubError, check_token, is_airflow

if TYPE_CHECKING:
    from airflow_provider_metahub.transport.kafka import KafkaEmitterConfig

# Someone is waiting for the answer. The steps share this time, and one that cannot keep to it is left behind.
TOTAL_SECONDS = 4.0
_GRACE_SECONDS = 0.3

_SUPPORTED = "The oldest supported release is {}.{}".format(*OLDEST)
_GRANT = "Grant what is lacking in DataHub, under Settings > Permissions > Policies."


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "FAIL"]
    subject: str
    text: str
    remedy: str = ""


@dataclass
class _Service:
    """The steps that prove one service. Each needs the one before, and gives the finding on its subject."""

    subjects: tuple[str, ...]
    steps: Callable[[Deadline], Iterator[Finding]]
    explain: Callable[[str, MetahubError], Finding]
    found: list[Finding] = field(default_factory=list)

    def run(self, deadline: Deadline) -> list[Finding]:
        try:
            self.found.extend(self.steps(deadline))
        except MetahubError as error:
            return self.ended_by(error)
        return self.found

    def ended_by(self, error: MetahubError) -> list[Finding]:
        found = list(self.found)
        return [*found, self.explain(self.subjects[min(len(found), len(self.subjects) - 1)], error)]


def probe_by_id(conn_id: str) -> list[Finding]:
    """As Airflow's Test button asks, which passes a form on as a URI in a variable with a made-up id."""
    try:
        return probe(find_connection(conn_id), must_write=False)
    except ConfigError as error:
        if not os.environ.get(f"AIRFLOW_CONN_{conn_id.upper()}"):
            return [Finding("FAIL", "connection", str(error))]
    remedy = 'Enter only names in "Server" or "Brokers", with one scheme at most, and the number in "Port".'
    return [Finding("FAIL", "connection", "Airflow cannot read this connection as a URI.", remedy)]


def probe(connection: Any, *, must_write: bool, **overrides: Any) -> list[Finding]:
    """With `must_write`, a token that could not write lineage fails. Other privileges that it lacks are warned of.

    No finding names the connection's id. `overrides` are those of `read_connection`.
    """
    try:
        services = _services(read_connection(connection, **overrides), must_write)
    except ConfigError as error:
        findings = [Finding("FAIL", "connection", *explain_fields(error, connection))]
    else:
        findings = list(_side_by_side(services))
    return [one._replace(text=redact(one.text)) for one in findings]


def _side_by_side(services: list[_Service]) -> Iterator[Finding]:
    deadline, patience = Deadline(TOTAL_SECONDS, max_attempts=1), Deadline(TOTAL_SECONDS + _GRACE_SECONDS)
    # Threads also bound what has no timeout of its own, such as a name lookup.
    for service, running in [(one, begin(partial(one.run, deadline))) for one in services]:
        try:
            yield from result_of(running, patience.remaining, "the test")
        except UnavailableError as error:
            yield from service.ended_by(error)


def _services(config: RestConfig | KafkaEmitterConfig, must_write: bool) -> list[_Service]:
    if isinstance(config, RestConfig):
        return [_rest_service(config, SERVER, must_write)]
    fallback = [_rest_service(config.rest_fallback, FALLBACK, must_write)] if config.rest_fallback else []
    return [*_kafka_services(config), *fallback]


def _kafka_services(config: KafkaEmitterConfig) -> list[_Service]:
    from airflow_provider_metahub.hooks.connection.kafka_causes import explain_brokers
    from airflow_provider_metahub.transport.kafka.probes import last_registry, probe_brokers, probe_registry

    try:
        registry = last_registry(config)
    except (ConfigError, ValueError):
        raise ConfigError(f"{REGISTRY.server} is not a URL; enter one that starts with http:// or https://") from None

    def explain_registry(error: MetahubError) -> Cause:
        cause = explain_request(error, registry, REGISTRY)
        if status_of(error) == 404:
            text = f"{registry.server} has no schema for {config.proposal_topic}, or is not a schema registry."
            cause = Cause(text, f'{cause.remedy} If that is right, correct "Proposal topic".')
        if "schema_registry_url" not in config.connection.model_fields_set:
            return cause._replace(text=f"{REGISTRY.server} is empty, so its default was tried. {cause.text}")
        return cause

    def service(subject: str, step: Callable[..., str], explain: Callable[[MetahubError], Cause]) -> _Service:
        def steps(deadline: Deadline) -> Iterator[Finding]:
            limit = Deadline(config.connection.client_timeout_seconds, max_attempts=1, within=deadline)
            yield Finding("ok", subject, step(config, limit))

        return _Service((subject,), steps, lambda _, error: Finding("FAIL", subject, *explain(error)))

    brokers = service("broker", probe_brokers, partial(explain_brokers, config=config))
    return [brokers, service("registry", probe_registry, explain_registry)]


def _rest_service(config: RestConfig, fields: Fields, must_write: bool) -> _Service:
    def steps(deadline: Deadline) -> Iterator[Finding]:
        with MetahubClient.from_config(config) as client:
            yield (server := _server(client, config, fields, deadline))
            if server.verdict == "FAIL":
                return
            # A gateway forbids with the same status as DataHub, but would forbid this next question too.
            unmet = None if check_token(client.session, deadline) else unmet_needs(client, deadline)
            yield _token(config, fields, may_read=READS not in (unmet or ()))
            unmet = unmet_needs(client, deadline) if unmet is None else unmet
            yield from _privileges([need for need in unmet if fields is SERVER or need not in EVENTS], must_write)

    def explain(subject: str, error: MetahubError) -> Finding:
        if subject != "privileges":
            return Finding("FAIL", subject, *explain_request(error, config, fields))
        if is_timeout(error):
            text = "The server did not tell the token's privileges in time."
            return Finding("FAIL" if must_write else "warn", subject, text, "Test again when it is less busy.")
        text = f"The token's privileges are unknown, since {config.server}/api/graphql did not tell them"
        text += f" ({status})." if (status := status_of(error)) else "."
        return Finding("FAIL", subject, text, "Have any gateway let that route through, and read DataHub's log.")

    return _Service(("server", "token", "privileges"), steps, explain)


def _server(client: MetahubClient, config: RestConfig, fields: Fields, deadline: Deadline) -> Finding:
    try:
        info = client.server_info(deadline)
    except NotDataHubError:
        if is_airflow(client.session, Deadline(deadline.remaining / 2, max_attempts=1)):
            return Finding("FAIL", "server", *explain_airflow(config, fields))
        raise
    text = f"DataHub {info.version or 'of unknown version'} answers at {config.server}."
    if info.release and info.release < (1, 0):
        return Finding("FAIL", "server", f"{text} {_SUPPORTED}, and this one cannot work.", "Upgrade DataHub.")
    if config.endpoint is Endpoint.OPENAPI and not info.supports_openapi:
        remedy = "Choose RESTLI as \"Write API\" (the option 'endpoint'), or upgrade DataHub."
        return Finding("FAIL", "server", f"{text} It is too old for OpenAPI writes.", remedy)
    if info.release and info.release < OLDEST:
        return Finding("warn", "server", f"{text} {_SUPPORTED}, and this one was never tried.", "Upgrade DataHub.")
    if not (info.release or info.is_cloud):
        return Finding("warn", "server", f"{text} {_SUPPORTED}, and this one may be older.")
    return Finding("ok", "server", text)


def _token(config: RestConfig, fields: Fields, *, may_read: bool) -> Finding:
    if may_read:
        return Finding("ok", "token", "It accepts the credentials." if config.headers() else "It asks for no token.")
    text = f"DataHub knows the token in {fields.login}, but lets its user neither read nor write."
    return Finding("FAIL", "token", text, "Give that user a role, such as Editor, under Settings > Users & Groups.")


def _privileges(unmet: list[Need], must_write: bool) -> Iterator[Finding]:
    for need in unmet:
        is_fatal = must_write and need.purpose == WRITE_LINEAGE
        yield Finding("FAIL" if is_fatal else "warn", "privileges", str(need), _GRANT if need is unmet[-1] else "")
    if not unmet:
        yield Finding("ok", "privileges", "No privilege is lacking.")
