"""What a name in an expression means: a column, a field, a whole row, an alias, or none of these."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sqlglot import exp

from airflow_provider_metahub.sql.analysis.relations import NOTHING, UNSURE, Field, gap
from airflow_provider_metahub.sql.analysis.scopes import Scope, Use
from airflow_provider_metahub.sql.parsing.method_receivers import is_bound
from airflow_provider_metahub.sql.steps import Node

if TYPE_CHECKING:
    from airflow_provider_metahub.sql.analysis.queries import Queries

_KEYWORDS = (
    "current_catalog current_path current_role current_schema current_user default localtime localtimestamp "
    "session_user sqlcode sqlerrm sqlstate sysdate system_user systimestamp"
)
_HIVE = "block__offset__inside__file grouping__id input__file__name row__id"
_POSTGRES = "cmax cmin ctid tableoid user xmax xmin"
_PSEUDO_COLUMNS = {
    dialect: frozenset(f"{_KEYWORDS} {names}".split())
    for dialect, names in {
        "": "rowid rownum",
        "bigquery": "_change_timestamp _change_type _file_name _partitiondate _partitiontime _table_suffix",
        "clickhouse": "_block_number _database _file _part _part_index _part_offset _partition_id _partition_value "
        "_path _sample_factor _shard_num _table",
        "databricks": _HIVE,
        "duckdb": "rowid user",
        "hive": _HIVE,
        "mysql": "_rowid utc_date utc_time utc_timestamp",
        "oracle": "connect_by_iscycle connect_by_isleaf dbtimezone ora_rowscn rowid rownum sessiontimezone uid user "
        "versions_endscn versions_endtime versions_operation versions_startscn versions_starttime versions_xid",
        "postgres": _POSTGRES,
        "redshift": f"{_POSTGRES} current_aws_account current_namespace current_user_id",
        "snowflake": "connect_by_isleaf sqlid sqlrowcount",
        "spark": _HIVE,
        "sqlite": "_rowid_ oid rowid",
        "teradata": "account database date role rowid session time user",
        "trino": "current_timezone",
        "tsql": "identitycol rowguidcol user",
    }.items()
}
_DATE_PARTS = frozenset({"year", "quarter", "month", "week", "day", "hour", "minute", "second"})
# The argument that is a keyword or the name of a type.
_KEYWORD_ARGUMENTS = {
    **dict.fromkeys(("datepart", "pgdate_part", "datename", "date_bucket", "get_format", "datediff_big"), 0),
    **dict.fromkeys(("timestampadd", "timestampdiff", "identity", "datetrunc", "try_convert", "convert"), 0),
    **dict.fromkeys(("normalize", "normalize_and_casefold"), 1),
}
_WITH_ROW_VALUES = ("bigquery", "duckdb", "postgres")
_TSQL_METHODS = re.compile(
    r"ST[A-Z]\w+|(?i:ToString|Get(Ancestor|Descendant|Level|ReparentedValue)|IsDescendantOf|nodes)"
)
_TSQL_PROPERTIES = ("lat", "long", "m", "z", "hasm", "hasz", "stx", "sty", "stsrid")


def column_parts(node: Node) -> list[Node] | None:
    """The identifiers of `a.b.c`, however many there are."""
    fields: list[Node] = []
    while type(node) is exp.Dot and isinstance(node.expression, exp.Identifier):
        fields.insert(0, node.expression)
        node = node.this
    return [*node.parts, *fields] if isinstance(node, exp.Column) and isinstance(node.this, exp.Identifier) else None


def column(queries: Queries, node: Node, parts: list[Node], scope: Scope) -> Field:
    names, rules = [queries.column_name(part) for part in parts], queries.session.rules
    last = names[-1].lower()
    if _is_no_column(queries, node, parts[-1], names, scope) and not scope.rows.known(last):
        return Field(names[-1], NOTHING)
    if names[0].lower() in scope.definitions and not (len(names) > 1 and scope.source(names[:1])):
        return scope.member(_defined(queries, names[0], scope), names[1:])
    if len(names) == 1:
        if rules.dialect == "sqlite" and _may_be_a_string(parts[0]) and not scope.knows(last):
            return Field(None, gap("SQLite takes text in double quotes for a value unless its table has such a column"))
        if rules.dialect in _WITH_ROW_VALUES and (row := scope.source(names)) and not scope.knows(last):
            queries.session.has_structs = True
            origins = row.rows.all_origins() | (UNSURE if scope.rows.stars else NOTHING)
            return Field(names[0], origins, tuple(row.rows.items) if row.value is None else row.value.members)
    elif names[0].lower() in queries.session.variables and not scope.source(names[:1]):
        return Field(names[-1], NOTHING)
    has_structs = rules.has_structs or (rules.dialect == "tsql" and last in _TSQL_PROPERTIES)
    return scope.resolve(names, has_structs=has_structs, use=_use_of(node) if scope.outer else "alone")


def receiver(queries: Queries, call: Node, scope: Scope) -> Field | None:
    """The column whose method `t.a.f()` calls. sqlglot reads that like `database.schema.f()`."""
    node, parts, dialect = call.this, list[Node](), queries.session.rules.dialect
    while type(node) is exp.Dot and isinstance(node.expression, exp.Identifier):
        parts.insert(0, node.expression)
        node = node.this
    if not isinstance(node, exp.Identifier) or dialect not in ("duckdb", "oracle", "tsql") or is_bound(node):
        return None
    names = [queries.column_name(part) for part in (node, *parts)]
    is_certain = (len(names) > 1 and scope.source(names[:1])) or (dialect != "oracle" and scope.knows(names[0]))
    if is_certain or (dialect == "tsql" and _TSQL_METHODS.fullmatch(call.expression.name)):
        return scope.resolve(names)
    if dialect == "duckdb" and names[0].lower() not in ("main", "pg_catalog", "system") and scope.may_have(names[0]):
        field = scope.resolve(names)
        return field._replace(origins=field.origins | gap(f"{names[0]} was taken to be a column, and not a schema"))
    return None


def _defined(queries: Queries, name: str, scope: Scope) -> Field:
    """ClickHouse's aliases hold in the whole query, and hide columns everywhere but in their own definitions."""
    value = scope.definitions.pop(name.lower())
    try:
        return value if isinstance(value, Field) else (value := queries.field(value, scope)._replace(name=name))
    finally:
        scope.definitions[name.lower()] = value


def _use_of(node: Node) -> Use:
    """How likely it is that a name in a subquery is of that subquery's own tables."""
    item, is_aggregated = node, False
    while item.parent and not isinstance(item.parent, exp.Query):
        is_aggregated |= isinstance(item := item.parent, exp.AggFunc) and not isinstance(item.parent, exp.Window)
    names = {one.name.lower() for one in item.find_all(exp.Column)}
    is_row = item.parent and len(item.parent.expressions) > 1 and not item.find_ancestor(exp.Update)
    is_value = not is_row and len(names) <= 1
    return "aggregated" if is_aggregated and len(names) <= 1 else "alone" if is_value else "mixed"


def _may_be_a_string(name: Node) -> bool:
    if not name.args.get("quoted"):
        return False
    source = name.root().meta.get("source")
    return not source or "start" not in name.meta or source[name.meta["start"]] not in "`["


def _is_no_column(queries: Queries, node: Node, identifier: Node, names: list[str], scope: Scope) -> bool:
    last, dialect = names[-1].lower(), queries.session.rules.dialect
    if last.startswith(("$", "metadata$")):
        return True
    if dialect in ("spark", "databricks") and "_metadata" in names[:2]:
        return not scope.rows.known("_metadata")
    if identifier.args.get("quoted"):
        return False
    if last in _PSEUDO_COLUMNS.get(dialect, _PSEUDO_COLUMNS[""]):
        # A keyword cannot be qualified, and a table's own column may have its name.
        return len(names) == 1 or last.startswith(("_", "row", "ora_", "ct", "cm", "xm", "tableoid"))
    if len(names) > 1:
        return last in ("nextval", "currval")
    if last == "level":
        return bool(node.parent_select and node.parent_select.args.get("connect"))
    if isinstance(call := node.parent, exp.Anonymous):
        function = call.name.lower()
        is_unit = last in _DATE_PARTS and function.startswith(("date", "time")) and len(call.expressions) > 1
        return is_unit or _KEYWORD_ARGUMENTS.get(function) == node.index or last in queries.session.variables
    return last in queries.session.variables or (dialect == "bigquery" and isinstance(call, exp.Week))
