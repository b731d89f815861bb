"""The SQL that an attempt ran: its operator's own, and what its hooks reported."""

import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.hooks.connection.databases import Place, place_of
from airflow_provider_metahub.hooks.connection.lookup import find_connection
from airflow_provider_metahub.lineage.masking import mask_credentials, mask_literals
from airflow_provider_metahub.lineage.proposals.dataset_names import DATABASES
from airflow_provider_metahub.lineage.report import Observed, Script
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.extraction.bigquery import job_of, table_name
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask
from airflow_provider_metahub.plugin.masking import hide_known

log = logging.getLogger(__name__)

_SQL_ATTRIBUTES = {"AthenaOperator": "query", "DatabricksSQLStatementsOperator": "statement", "HiveOperator": "hql"}
# A cloud's connection serves all of its services, so there the class of the operator or hook tells the platform.
_CLOUD_PLATFORMS = ("athena", "bigquery", "redshift")
_PLACE_ATTRIBUTES = ("database", "schema", "catalog", "options")
_NOISE = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|[\s;]+", re.DOTALL)


@dataclass
class _Source:
    conn_id: str | None
    statements: list[str]
    overrides: Mapping[str, Any] = field(default_factory=dict)
    platform: str | None = None
    destination: str | None = None


def extract(task: EndedTask) -> Observed:
    """One script per connection and database, so that a table which one call stages and another drops vanishes."""
    own = _of_operator(task.task_instance.task)
    # Hooks merge repeated statements and stop at a limit, so the operator's text is the better account of itself.
    known = _essence(";\n".join(own.statements)) if own else ""
    sources: dict[object, _Source] = {None: own} if own else {}
    for source in map(_of_hook, task.from_hooks["sql"]):
        if not (own and _essence(source.statements[0]) in known):
            key = (source.conn_id, *source.overrides.items())
            if sources.setdefault(key, source) is not source:
                sources[key].statements += source.statements
    return Observed(scripts=tuple(filter(None, (_script(source, task.settings) for source in sources.values()))))


def _of_operator(operator: Any) -> _Source | None:
    if query := job_of(operator).get("query"):
        default = query.get("defaultDataset") or {}
        place = {"database": default.get("projectId") or operator.project_id, "schema": default.get("datasetId")}
        table = query.get("destinationTable")
        return _Source(operator.gcp_conn_id, [query["query"]], place, "bigquery", table and table_name(table, operator))
    names = (base.__name__ for base in type(operator).__mro__)
    attribute = next((_SQL_ATTRIBUTES[name] for name in names if name in _SQL_ATTRIBUTES), "sql")
    platform = _cloud_platform(operator)
    sql = getattr(operator, attribute, None)
    statements = [text for text in (sql if isinstance(sql, list | tuple) else [sql]) if text and isinstance(text, str)]
    if not statements or not ((conn_id := _conn_id(operator)) or platform):
        return None
    parameters = getattr(operator, "hook_params", None) or {}
    return _Source(
        conn_id, statements, {**_place_attributes(vars(operator)), **_place_attributes(parameters)}, platform
    )


def _conn_id(operator: Any) -> str | None:
    """An operator with several connections leaves it to its hooks to say where the SQL ran."""
    ids = {name: value for name, value in vars(operator).items() if name.endswith("conn_id") and isinstance(value, str)}
    named = ids.get(getattr(operator, "conn_id_field", "conn_id"))
    return named or (next(iter(ids.values())) if len(set(ids.values())) == 1 else None)


def _of_hook(entry: Any) -> _Source:
    hook, reported = entry.context, entry.value
    attributes = getattr(hook, "__dict__", {})
    stated = {"database": reported.get("default_db"), "schema": reported.get("default_schema")}
    place = _place_attributes(stated) or _place_attributes(attributes)
    conn_id = attributes.get(getattr(hook, "conn_name_attr", "conn_id"))
    return _Source(conn_id, [reported["sql"]], place, _cloud_platform(hook))


def _cloud_platform(user: Any) -> str | None:
    names = [base.__name__.lower() for base in type(user).__mro__]
    return next((platform for platform in _CLOUD_PLATFORMS if any(name.startswith(platform) for name in names)), None)


def _place_attributes(attributes: Mapping[str, Any]) -> dict[str, str]:
    return {name: value for name in _PLACE_ATTRIBUTES if isinstance(value := attributes.get(name), str) and value}


def _essence(sql: str) -> str:
    """What stays the same when a hook splits a script and strips its comments."""
    return _NOISE.sub("", sql)


def _script(source: _Source, settings: Settings) -> Script | None:
    rule = settings.dataset_naming.get(source.conn_id or "")
    place = _place(source)
    if place.platform not in DATABASES and not (rule and rule.platform):
        log.info(
            "SQL on connection %r gives no lineage until [metahub] dataset_naming names its platform", source.conn_id
        )
        return None
    parseable = tuple(mask_literals(statement, hide_known) for statement in source.statements)
    shown = tuple(mask_credentials(hide_known(statement)) for statement in parseable)
    return Script(
        statements=shown,
        parseable=() if shown == parseable else parseable,
        platform=place.platform,
        conn_id=source.conn_id,
        database=place.database,
        schema=place.schema,
        destination=source.destination,
    )


def _place(source: _Source) -> Place:
    with suppress(ConfigError):
        if source.conn_id:
            return place_of(find_connection(source.conn_id), source.overrides, source.platform)
    # Cloud operators work without a stored connection, on the machine's own credentials.
    return Place(source.platform or "", source.overrides.get("database"), source.overrides.get("schema"))
