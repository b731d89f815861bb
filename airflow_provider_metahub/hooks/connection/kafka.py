"""Joins the flat fields of the Kafka form with the nested extra of the official connection."""

import re
from typing import Any

from airflow.providers.common.compat.sdk import conf

from airflow_provider_metahub.hooks.connection.fields import extra_of, wrong
from airflow_provider_metahub.transport.kafka.config import PROPOSAL_ROUTE
from airflow_provider_metahub.transport.kafka.oauth import MSK_CALLBACKS

_TLS_SETTINGS = {
    "ca_certificate_path": "ssl.ca.location",
    "client_certificate_path": "ssl.certificate.location",
    "client_key_path": "ssl.key.location",
}
_CLIENT_SETTINGS = {
    "security_protocol": "security.protocol",
    "sasl_mechanism": "sasl.mechanism",
    "oauth_cb": "oauth_cb",
}
_ACCESS_SETTING = re.compile(r"security\.|sasl\.|ssl\.|enable\.(ssl|sasl)\.|oauth_cb")
# Whoever may edit a connection must not thereby run code on the workers.
_RUNS_CODE = ("oauth_cb", "plugin.library.paths", "sasl.kerberos.kinit.cmd", "ssl.engine.location", "ssl.providers")
# librdkafka pastes these into a shell command.
_IN_KINIT_COMMAND = ("sasl.kerberos.principal", "sasl.kerberos.keytab")
_PLAIN_WORD = re.compile(r"[\w./@-]*")


def kafka_options(connection: Any) -> dict[str, Any]:
    """The options of `KafkaEmitterConfig`. What the extra nests wins over a field of the form."""
    extra = extra_of(connection)
    nested = _mapping(connection, extra, "connection")
    tls = _take(extra, _TLS_SETTINGS)
    access = _access(connection, _take(extra, _CLIENT_SETTINGS) | tls)
    producer = access | _mapping(connection, nested, "producer_config")
    # An official connection describes only a producer, and sensors need the same credentials.
    consumer = {key: value for key, value in producer.items() if _ACCESS_SETTING.match(key)}
    consumer |= _mapping(connection, nested, "consumer_config")
    for settings in (producer, consumer):
        _check_allowed(connection, settings)
    registry = tls | _registry_login(extra) | _mapping(connection, nested, "schema_registry_config")
    flat = _take(extra, {name: name for name in ("schema_registry_url", "client_timeout_seconds")})
    if routes := _take(extra, {"proposal_topic": PROPOSAL_ROUTE}) | _mapping(connection, extra, "topic_routes"):
        extra["topic_routes"] = routes
    clients = {"producer_config": producer, "consumer_config": consumer, "schema_registry_config": registry}
    return extra | {"connection": flat | nested | clients | {"bootstrap": _bootstrap(connection, nested)}}


def _take(extra: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {setting: extra.pop(field) for field, setting in names.items() if field in extra}


def _mapping(connection: Any, options: dict[str, Any], key: str) -> dict[str, Any]:
    value = options.pop(key, None) or {}
    if not isinstance(value, dict):
        raise wrong(connection, f"{key!r} must be a JSON object")
    return value


def _access(connection: Any, settings: dict[str, Any]) -> dict[str, Any]:
    # The official plugin never reads these two fields, so its connections may hold anything there.
    is_ours = not connection.conn_type.startswith("datahub")
    if is_ours and connection.password and not connection.login:
        raise wrong(connection, '"SASL password" is filled but "SASL user" is empty; fill both or neither')
    if is_ours and connection.login:
        settings = {"sasl.mechanism": "PLAIN", **settings, "sasl.username": connection.login}
        settings["sasl.password"] = connection.password or ""
    elif "oauth_cb" in settings:
        settings = {"sasl.mechanism": "OAUTHBEARER", **settings}
    # With the protocol left empty, credentials go over TLS and never in clear.
    if any(key.startswith(("sasl.", "ssl.")) for key in settings):
        settings.setdefault("security.protocol", "SASL_SSL" if "sasl.mechanism" in settings else "SSL")
    return settings


def _registry_login(extra: dict[str, Any]) -> dict[str, str]:
    user, password = extra.pop("schema_registry_user", None), extra.pop("schema_registry_password", "")
    return {"basic.auth.user.info": f"{user}:{password}"} if user else {}


def _bootstrap(connection: Any, nested: dict[str, Any]) -> Any:
    brokers = (connection.host or "").replace(",", " ").split()
    if not brokers and "bootstrap" not in nested:
        raise wrong(connection, '"Brokers" (the host) is empty; enter their names, such as broker-1,broker-2')
    if brokers and "bootstrap" in nested:
        raise wrong(connection, 'both "Brokers" and the key "bootstrap" in Extra name the brokers; keep one')
    port = f":{connection.port}" if connection.port else ""
    addresses = [broker.rpartition("://")[2].rstrip("/") for broker in brokers]
    return nested.get("bootstrap") or ",".join(one if re.search(r":\d+$", one) else one + port for one in addresses)


def _check_allowed(connection: Any, settings: dict[str, Any]) -> None:
    listed = conf.get("metahub", "callback_allowlist", fallback="") or ""
    allowed = [*MSK_CALLBACKS, *(entry.strip() for entry in listed.split(","))]
    unplain = [key for key in _IN_KINIT_COMMAND if not _PLAIN_WORD.fullmatch(str(settings.get(key, "")))]
    for key in (*_RUNS_CODE, *unplain):
        if settings.get(key) and settings[key] not in allowed:
            raise wrong(
                connection, f"{key!r} can run code, so its value must be listed in [metahub] callback_allowlist"
            )
