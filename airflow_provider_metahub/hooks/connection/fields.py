"""Reads the fields of a connection, however they were entered: in a form, as JSON or as a URI."""

import json
import re
from typing import Any
from urllib.parse import urlsplit

from airflow_provider_metahub.errors import ConfigError

_REST_TYPES = ("metahub_rest", "datahub_rest")
_KAFKA_TYPES = ("metahub_kafka", "datahub_kafka")
_HTTP_TYPES = ("http", "https")
_EXAMPLE = "DataHub's metadata server, such as http://datahub-gms, with 8080 as its port"
_PREFIXED = re.compile(r"extra__(.+?)__(.+)")
# A URI's query holds only text, so these arrive from it as JSON text.
_NESTED = ("connection", "extra_headers", "rest_fallback", "retry_status_codes", "topic_routes")


def is_kafka(connection: Any) -> bool:
    """Goes by the type and then, as the official plugin does, by a word in the id."""
    kind = _type_of(connection)
    if kind in (*_REST_TYPES, *_HTTP_TYPES, *_KAFKA_TYPES):
        return kind in _KAFKA_TYPES
    if kind != "datahub_file" and any(word in connection.conn_id for word in ("rest", "kafka")):
        return "rest" not in connection.conn_id
    raise wrong(connection, f"its type is {connection.conn_type!r}; use metahub_rest or metahub_kafka")


def rest_options(connection: Any) -> dict[str, Any]:
    """The options of `RestConfig`."""
    token = {"token": connection.password} if (connection.password or "").strip() else {}
    extra = extra_of(connection)
    # It makes marked records synchronous, as the hook's emitter makes all of them, and lineage marks none.
    extra.pop("respect_mcp_sync_marker", None)
    return extra | {"server": _server(connection)} | token


def extra_of(connection: Any) -> dict[str, Any]:
    """The extra, without the keys that a form leaves empty."""
    # Airflow's own `extra_dejson` takes broken JSON for an empty extra, and blocks the triggerer's loop.
    extra = _parse(connection, connection.extra or "{}", "Extra")
    if not isinstance(extra, dict):
        raise wrong(connection, "Extra must be a JSON object")
    return {
        key: _parse(connection, value, repr(key)) if key in _NESTED and isinstance(value, str) else value
        for key, value in _own_fields(extra, _type_of(connection)).items()
        if value not in (None, "")
    }


def wrong(connection: Any, problem: str) -> ConfigError:
    return ConfigError(f"connection {connection.conn_id!r}: {problem}")


def _type_of(connection: Any) -> str:
    return (connection.conn_type or "").lower().replace("-", "_")


def _own_fields(extra: dict[str, Any], conn_type: str) -> dict[str, Any]:
    """Airflow 2.11's Test button sends the fields of every type's form, each with and without a prefix."""
    prefixed = {key: found.groups() for key in extra if (found := _PREFIXED.fullmatch(key))}
    from_forms = {*prefixed, *(name for _, name in prefixed.values())}
    own = {name: extra[key] for key, (kind, name) in prefixed.items() if kind == conn_type}
    return {key: value for key, value in extra.items() if key not in from_forms} | own


def _parse(connection: Any, text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise wrong(connection, f"{name} is not JSON: {error}") from None


def _server(connection: Any) -> str:
    if not (host := (connection.host or "").strip()):
        raise wrong(connection, f'"Server" (the host) is empty; enter {_EXAMPLE}')
    try:
        url = urlsplit(host if "://" in host else f"//{host}")
        port = url.port
    except ValueError:
        raise wrong(connection, f'"Server" (the host) is neither a name nor a URL; enter {_EXAMPLE}') from None
    if port and connection.port and port != int(connection.port):
        raise wrong(connection, f'"Server" names port {port}, but "Port" is {connection.port}; make them agree')
    address = f"{url.netloc}:{connection.port}" if connection.port and not port else url.netloc
    # Airflow puts a URI's path into `schema`, where its HTTP connections keep the protocol instead.
    schema = (connection.schema or "").strip("/ ")
    is_secure = "https" in (schema, _type_of(connection)) or address.endswith(":443")
    path = url.path.rstrip("/") or ("" if schema in _HTTP_TYPES else schema)
    if (url.hostname or "").endswith(".acryl.io"):
        # DataHub Cloud has one address for its server, to which the official plugin corrects these others.
        cloud_path = "gms" if path.strip("/") in ("", "api/gms") else path.strip("/")
        return f"https://{address.removesuffix(':8080')}/{cloud_path}"
    return url._replace(scheme=url.scheme or ("https" if is_secure else "http"), netloc=address, path=path).geturl()
