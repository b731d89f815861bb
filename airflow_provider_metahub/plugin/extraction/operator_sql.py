"""Where each kind of operator keeps its own SQL, and on which connection that runs."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from airflow_provider_metahub.lineage.capture.sites import Site, cloud_platform, overrides_in
from airflow_provider_metahub.plugin.extraction.bigquery import job_of, table_name

_SQL_ATTRIBUTES = {"AthenaOperator": "query", "DatabricksSQLStatementsOperator": "statement", "HiveOperator": "hql"}
SQL_FIELDS = ("sql", *_SQL_ATTRIBUTES.values())
_STORAGE_CONNECTIONS = ("aws_conn_id", "gcp_conn_id")


class OwnSql(NamedTuple):
    """`destination` is a table that receives the result. `copied_to` selects its columns on another connection."""

    site: Site
    statements: list[str]
    destination: str | None = None
    copied_to: tuple[Site, str] | None = None


def sql_of(operator: Any) -> OwnSql | None:
    if query := job_of(operator).get("query"):
        default, table = query.get("defaultDataset") or {}, query.get("destinationTable")
        place = {"database": default.get("projectId") or operator.project_id, "schema": default.get("datasetId")}
        site = Site(operator.gcp_conn_id, "bigquery", overrides_in(place))
        return OwnSql(site, [query["query"]], table and table_name(table, operator))
    kinds = [base.__name__ for base in type(operator).__mro__]
    sql = getattr(operator, next((_SQL_ATTRIBUTES[name] for name in kinds if name in _SQL_ATTRIBUTES), "sql"), None)
    statements = [text for text in (sql if isinstance(sql, list | tuple) else [sql]) if text and isinstance(text, str)]
    if statements and "GenericTransfer" in kinds:
        return OwnSql(_end_of(operator, "source"), statements, copied_to=_receiver(operator))
    platform = cloud_platform(operator)
    if not statements or not ((conn_id := _conn_id(operator, platform)) or platform):
        return None
    site = _site(
        conn_id, vars(operator), getattr(operator, "hook_params", None), getattr(operator, "get_db_hook", None)
    )
    return OwnSql(replace(site, platform=platform), statements)


def _site(conn_id: str | None, attributes: Mapping[str, Any], hook_params: Any, hook: Callable[[], Any] | None) -> Site:
    overrides = dict(overrides_in(attributes)) | dict(overrides_in(hook_params or {}))
    return Site(conn_id, None, overrides_in(overrides), connect=hook and (lambda: hook().get_conn()))


def _end_of(transfer: Any, end: str) -> Site:
    conn_id, hook_params = (getattr(transfer, f"{end}_{name}", None) for name in ("conn_id", "hook_params"))
    return _site(conn_id, {}, hook_params, lambda: getattr(transfer, f"{end}_hook"))


def _receiver(transfer: Any) -> tuple[Site, str] | None:
    """None where a function of the user's may rearrange the rows."""
    if getattr(transfer, "_rows_processor", None) or not (table := getattr(transfer, "destination_table", None)):
        return None
    columns = ", ".join(transfer.insert_args.get("target_fields") or "*")
    return _end_of(transfer, "destination"), f"SELECT {columns} FROM {table}"


def _conn_id(operator: Any, platform: str | None) -> str | None:
    """An operator with several database connections leaves it to its hooks to say where the SQL ran."""
    ids = {name: value for name, value in vars(operator).items() if name.endswith("conn_id") and isinstance(value, str)}
    if named := ids.get(getattr(operator, "conn_id_field", "conn_id")):
        return named
    candidates = {value for name, value in ids.items() if platform or name not in _STORAGE_CONNECTIONS} or {
        *ids.values()
    }
    return candidates.pop() if len(candidates) == 1 else None
