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
from airflow_provider_metahub.lineage.proposals.dataset_names import DATABASES
from airflow_provider_metahub.lineage.report import Observed, Script
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.extraction.bigquery import job_of, table_name
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask, as_declared

log = logging.getLogger(__name__)

_SQL_ATTRIBUTES = {"AthenaOperator": "query", "DatabricksSQLStatementsOperator": "statement", "HiveOperator": "hql"}
# A cloud's connection serves all of its services, so there the class of the operator or hook tells the platform.
_CLOUD_PLATFORMS = ("athena", "bigquery", "redshift")
_PLACE_ATTRIBUTES = ("database", "schema", "catalog", "options")
_NOISE = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|[\s;]+", re.DOTALL)
_QUOTED = re.compile(r"'[^']*'")


@dataclass
class _Source:
    conn_id: str | None
    statements: list[str]
    overrides: Mapping[str, Any] = field(default_factory=dict)
    platform: str | None = None
    destination: str | None = None
    row_counts: list[int | None] = field(default_factory=list)
    is_own: bool = False
    is_fixed: bool = False


def extract(task: EndedTask) -> Observed:
    """One script per connection and database, so that a table which one call stages and another drops vanishes."""
    operator, reported = task.task_instance.task, list(map(_of_hook, task.from_hooks.sql))
    sources: dict[object, _Source] = {}
    if own := _of_operator(operator):
        own.is_fixed = task.task_instance.map_index in (None, -1) and _is_fixed(own, as_declared(task.task_instance))
        reported = _beyond(own, reported)
        own.is_own, sources[None] = not reported, own
    for source in reported:
        if (first := sources.setdefault((source.conn_id, *source.overrides.items()), source)) is not source:
            first.statements += source.statements
            first.row_counts += source.row_counts
    scripts = tuple(filter(None, (_script(source, task.settings) for source in sources.values())))
    return Observed(scripts=scripts, is_cut_off=task.from_hooks.is_cut_off and not (own and own.is_own))


def _beyond(own: _Source, reported: list[_Source]) -> list[_Source]:
    """What hooks ran besides the operator's SQL. Of that, they know how many rows each statement changed."""
    if not reported:
        return []
    known = _essence(";\n".join(own.statements))
    essences = [_essence(source.statements[0]) for source in reported]
    same = [source for source, essence in zip(reported, essences, strict=True) if essence in known]
    # Hooks merge repeated statements and stop at a limit, and then the operator's text is the better account.
    if "".join(filter(known.__contains__, essences)) == known:
        own.statements = [source.statements[0] for source in same]
        own.row_counts = [source.row_counts[0] for source in same]
    return [source for source, essence in zip(reported, essences, strict=True) if essence not in known]


def _is_fixed(own: _Source, declared: Any) -> bool:
    """Whether templates reach no further than its literals."""
    with suppress(AttributeError, KeyError, TypeError):
        if (before := _of_operator(declared)) and (before.conn_id, before.overrides) == (own.conn_id, own.overrides):
            return len({_QUOTED.sub("", ";".join(map(str.strip, one.statements))) for one in (before, own)}) == 1
    return False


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
    return _Source(conn_id, [reported["sql"]], place, _cloud_platform(hook), row_counts=[reported.get("row_count")])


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
    return Script(
        statements=tuple(source.statements),
        platform=place.platform,
        conn_id=source.conn_id,
        database=place.database,
        schema=place.schema,
        destination=source.destination,
        row_counts=tuple(source.row_counts),
        is_own=source.is_own,
        is_fixed=source.is_fixed,
    )


def _place(source: _Source) -> Place:
    with suppress(ConfigError):
        if source.conn_id:
            return place_of(find_connection(source.conn_id), source.overrides, source.platform)
    # Cloud operators work without a stored connection, on the machine's own credentials.
    return Place(source.platform or "", source.overrides.get("database"), source.overrides.get("schema"))
