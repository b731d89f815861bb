"""Which platform, database and schema a database connection leads to, without connecting."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from airflow_provider_metahub.model.tables import canonical_platform

_PLATFORMS = {"gcpbigquery": "bigquery", "hive_cli": "hive", "hiveserver2": "hive", "spark_sql": "hive"}
# For these, the connection's `schema` field is a schema, and the database is this key of the extra.
_DATABASE_KEYS = {
    "bigquery": "project",
    "databricks": "catalog",
    "presto": "catalog",
    "snowflake": "database",
    "trino": "catalog",
}
_DEFAULT_DATABASES = {"presto": "hive", "trino": "hive", "athena": "default", "hive": "default"}
_SEARCH_PATH = re.compile(r"search_path=\"?([^\s,\"]+)")


class Place(NamedTuple):
    platform: str
    database: str | None
    schema: str | None


def place_of(connection: Any, overrides: Mapping[str, Any], platform: str | None = None) -> Place:
    """`overrides` are the attributes of an operator or a hook, which win over the connection."""
    extra = {key.rpartition("__")[2]: value for key, value in connection.extra_dejson.items()}
    platform = platform or _platform(connection, extra)
    if platform == "sqlite":
        return Place(platform, connection.host, None)
    given = {key: value for key, value in overrides.items() if value and isinstance(value, str)}
    if key := _DATABASE_KEYS.get(platform):
        database = given.get(key) or given.get("database") or extra.get(key) or _DEFAULT_DATABASES.get(platform)
        return Place(platform, database, given.get("schema") or connection.schema or extra.get("schema") or None)
    # Most of Airflow's hooks say `schema` for the database, but PostgreSQL's has stopped.
    named = given.get("database") or (None if platform in ("postgres", "redshift") else given.get("schema"))
    database = named or connection.schema or extra.get("database")
    # Without a database, these two use the one named like the user.
    fallback = connection.login if platform in ("postgres", "oracle") else _DEFAULT_DATABASES.get(platform)
    search_path = _SEARCH_PATH.search(given.get("options") or str(extra.get("options", "")))
    return Place(platform, database or fallback or None, search_path[1] if search_path else None)


def address_of(connection: Any) -> str:
    """The URI under which Assets name the tables of this connection."""
    place = place_of(connection, {}, "bigquery" if connection.conn_type == "google_cloud_platform" else None)
    if place.platform == "sqlite":
        return f"sqlite://{place.database}"
    if place.platform == "bigquery":
        return f"bigquery://{place.database}"
    host = connection.host or connection.extra_dejson.get("account", "")
    port = f":{connection.port}" if connection.port else ""
    return f"{place.platform}://{host}{port}/{place.database or ''}"


def _platform(connection: Any, extra: Mapping[str, Any]) -> str:
    kind = (connection.conn_type or "").lower()
    if kind == "postgres" and extra.get("redshift"):
        return "redshift"
    return canonical_platform(extra.get("database_type") or _PLATFORMS.get(kind, kind))
