"""The one place that names a table, so that sources, SQL, Assets and facets agree on its URN.

Each platform is named as its DataHub ingestion source names it by default.
"""

import re
from pathlib import PureWindowsPath

from airflow_provider_metahub.model.urns import (
    escape,
    make_data_flow_urn,
    make_data_job_urn_with_flow,
    make_dataset_urn,
    make_guid,
)

_PLATFORM_ALIASES = {
    "awsathena": "athena",
    "postgresql": "postgres",
    "sqlserver": "mssql",
    "unity-catalog": "databricks",
}
# These have one level above the table, which some call a database and others a schema.
_TWO_TIERS = frozenset(
    {"athena", "clickhouse", "doris", "glue", "hana", "hive", "mariadb", "mysql", "oracle", "starrocks", "teradata"}
    | {"tidb"}
)
_LOWER_CASE = frozenset({"athena", "databricks", "glue", "hive", "presto", "redshift", "snowflake", "spark", "trino"})
# Their sources read through SQLAlchemy, which lower-cases a name only if it is all upper case.
_LOWER_CASE_IF_UPPER = frozenset({"hana", "oracle"})
_DEFAULT_SCHEMAS = {
    "cockroachdb": "public",
    "databricks": "default",
    "duckdb": "main",
    "greenplum": "public",
    "mssql": "dbo",
    "postgres": "public",
    "redshift": "public",
    "snowflake": "PUBLIC",
    "timescaledb": "public",
    "vertica": "public",
}
_BIGQUERY_SHARD = re.compile(r"(?:(?<!\d)\d{4}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\*?|(?:_\d*)?\*)$")


def canonical_platform(platform: str) -> str:
    """DataHub's name for a platform given by that name, by its URN or by a URI scheme such as `postgresql`."""
    name = platform.removeprefix("urn:li:dataPlatform:")
    return _PLATFORM_ALIASES.get(name.lower(), name)


def table_urn(
    platform: str,
    database: str | None,
    schema: str | None,
    table: str,
    *,
    platform_instance: str | None = None,
    env: str = "PROD",
    lowercase: bool | None = None,
) -> str:
    """The dataset URN of a table whose parts are unquoted and spelt as the database stores them.

    Unknown parts are left out. For SQLite, `database` is the path of the file. `lowercase=None` follows the
    platform; `True` acts like `convert_urns_to_lowercase` in a recipe, which covers the platform instance too.
    """
    platform = canonical_platform(platform)
    parts = _name_parts(platform, database, schema, table)
    if lowercase or (lowercase is None and platform in _LOWER_CASE):
        parts = [part.lower() for part in parts]
    elif lowercase is None and platform in _LOWER_CASE_IF_UPPER:
        parts = [part.lower() if part.isupper() else part for part in parts]
    if lowercase:
        # The official pipeline lower-cases finished URNs, so the escape of a comma becomes %2c.
        parts = [escape(part).lower() for part in parts]
        platform_instance = platform_instance and escape(platform_instance).lower()
    return make_dataset_urn(platform, ".".join(parts), env=env, platform_instance=platform_instance)


def procedures_urn(platform: str, database: str | None, schema: str | None, env: str, instance: str | None) -> str:
    """The flow whose jobs are the stored procedures of a schema."""
    return make_data_flow_urn(
        platform, ".".join(_name_parts(platform, database, schema, "stored_procedures")), env, instance
    )


def procedure_urn(flow: str, name: str, arguments: str | None) -> str:
    """`arguments` is the signature, as the database prints it."""
    return make_data_job_urn_with_flow(
        flow, f"{name}_{make_guid({'argument_signature': arguments})}" if arguments else name
    )


def is_bigquery_shard(table: str) -> bool:
    return _BIGQUERY_SHARD.search(table) is not None


def _name_parts(platform: str, database: str | None, schema: str | None, table: str) -> list[str]:
    if platform == "sqlite":
        parts = [_sqlite_database(database, schema), table]
    elif platform == "druid":
        parts = [table]
    elif platform in _TWO_TIERS:
        parts = [schema or database, table]
    elif platform == "bigquery":
        parts = [database, schema, _bigquery_table(schema, table)]
    else:
        parts = [database, schema or (_DEFAULT_SCHEMAS.get(platform) if database else None), table]
    return [part for part in parts if part]


def _sqlite_database(path: str | None, schema: str | None) -> str | None:
    if schema and schema.lower() != "main":
        return schema
    if not path or path == ":memory:":
        return None
    # The Windows flavour splits on both kinds of slash.
    return PureWindowsPath(path.removeprefix("file:").partition("?")[0]).stem


def _bigquery_table(dataset: str | None, table: str) -> str:
    """Partitions, snapshots and date shards all belong to their base table."""
    table = re.split(r"[$@]", table, maxsplit=1)[0] or table
    if not is_bigquery_shard(table):
        return table
    return _BIGQUERY_SHARD.sub("", table).rstrip("_") or dataset or table
