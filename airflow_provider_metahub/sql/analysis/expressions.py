"""The columns that a value is computed from. Columns that only filter, join or sort rows are not among them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from sqlglot import exp

from airflow_provider_metahub.sql.analysis.relations import (
    NOTHING,
    Field,
    Origins,
    Relation,
    Star,
    gap,
    merged,
    stacked,
)
from airflow_provider_metahub.sql.analysis.scopes import Scope
from airflow_provider_metahub.sql.analysis.table_references import is_dictionary_call
from airflow_provider_metahub.sql.limits import MAX_COLUMNS
from airflow_provider_metahub.sql.steps import Node

if TYPE_CHECKING:
    from airflow_provider_metahub.sql.analysis.queries import Queries

_PSEUDO_COLUMNS = frozenset(
    {"default", "sysdate", "systimestamp", "rownum", "rowid", "current_user", "session_user", "current_role"}
    | {"current_schema", "current_catalog", "localtime", "localtimestamp", "nextval", "currval"}
    | {"_table_suffix", "_partitiontime", "_partitiondate", "_file_name", "utc_timestamp", "utc_date"}
    | {"ora_rowscn", "sqlerrm", "sqlcode", "connect_by_isleaf", "ctid", "xmin", "xmax", "tableoid"}
    | {"utc_time", "input__file__name", "block__offset__inside__file"}
)
_DATE_PARTS = frozenset({"year", "quarter", "month", "week", "day", "hour", "minute", "second"})
# Their first argument is a keyword, in any of many abbreviations.
_UNIT_FIRST_CALLS = frozenset({"datepart", "pgdate_part", "datename", "date_bucket", "get_format"})

_CONSTANTS = (exp.Literal, exp.Identifier, exp.DataType, exp.Placeholder, exp.TableAlias, exp.Exists, exp.NextValueFor)
# These give one of their argument's values, or an array of them.
_KEEP_MEMBERS = (exp.Paren, exp.Bracket, exp.ArrayAgg, exp.AnyValue, exp.Limit, exp.Order, exp.IgnoreNulls)


def origins_of(queries: Queries, nodes: Iterable[Node], scope: Scope) -> Origins:
    found: list[Origins] = []
    pending = list(nodes)
    windows = dict(scope.windows)
    while pending:
        node = pending.pop()
        if isinstance(node, _CONSTANTS):
            continue
        if isinstance(node, exp.Star) or (isinstance(node, exp.Column) and node.is_star):
            is_counted = isinstance(node.parent, exp.Count)
            found.append(NOTHING if is_counted else expand_star(queries, node, scope).all_origins())
        elif (parts := _column_parts(node)) is not None:
            found.append(_column(queries, node, parts, scope).origins)
        elif isinstance(node, exp.Query):
            found.append(queries.rows(node, scope).all_origins())
        elif isinstance(node, exp.Kwarg | exp.PropertyEQ):
            pending.append(node.expression)
        elif isinstance(node, exp.Lambda) and _is_json_path(queries, node):
            found.extend(_column(queries, node, [each], scope).origins for each in node.expressions)
            pending.append(node.this)
        elif (position := _position(queries, node)) is not None:
            source = scope.source([node.table]) if isinstance(node, exp.Column) else None
            found.append((source.rows if source else scope.rows).positions(position)[-1])
        elif is_dictionary_call(node):
            attribute, rows = node.expressions[1], queries.named_rows(node)
            found.append(rows.origins_of(attribute.name) if rows and attribute.is_string else NOTHING)
            pending.extend(node.expressions[1:])
        elif (
            isinstance(node, exp.Dot)
            and node.expression.key == "identifier"
            and (member := Relation(members_of(queries, node.this, scope)).find(node.name))
        ):
            found.append(member.origins)
        elif _is_inserted_value(node):
            found.append(scope.resolve(["excluded", node.expressions[0].name]).origins)
        elif not isinstance(node, exp.Parameter):
            pending.extend(node.iter_expressions())
            if isinstance(node, exp.Window) and node.alias.lower() in windows:
                pending.append(windows.pop(node.alias.lower()))
    return merged(found)


def project(queries: Queries, nodes: Iterable[Node], scope: Scope) -> Relation:
    """The columns of a select list."""
    rows = Relation()
    for node in nodes:
        queries.budget.check()
        if isinstance(node, exp.Star) or (isinstance(node, exp.Column | exp.Dot) and node.is_star):
            rows.extend(expand_star(queries, node, scope).items)
        elif isinstance(node, exp.Aliases):
            origins = origins_of(queries, [node.this], scope)
            rows.extend(Field(queries.column_name(alias), origins) for alias in node.expressions)
        elif isinstance(node, exp.QueryTransform) and node.args.get("schema"):
            origins = origins_of(queries, node.expressions, scope)
            rows.extend(Field(queries.column_name(each), origins) for each in node.args["schema"].expressions)
        elif isinstance(node, exp.Columns):
            rows.extend([Star(gap("COLUMNS() cannot be expanded"))])
        else:
            field = _field(queries, node, scope)
            rows.extend([field])
            if queries.session.rules.lateral_aliases and isinstance(node, exp.Alias):
                scope.aliases.extend([field])
    return rows


def expand_star(queries: Queries, node: Node, scope: Scope) -> Relation:
    star = node if isinstance(node, exp.Star) else node.expression if isinstance(node, exp.Dot) else node.this
    rows = scope.rows
    if node is not star:
        rows = _starred(queries, node, scope) or Relation.unknown("the fields of a struct cannot be listed")
    if star.args.get("ilike"):
        return Relation.unknown("* ILIKE cannot be expanded")
    rows = rows.without(column.name for column in star.args.get("except_") or [])
    changes = {each.alias.lower(): _field(queries, each, scope) for each in star.args.get("replace") or []}
    changes |= {each.this.name.lower(): _field(queries, each, scope) for each in star.args.get("rename") or []}
    if not changes:
        return rows
    absent = [name for name in changes if not rows.known(name)]
    kept = rows.without(absent).items
    changed = [changes.get((item.name or "").lower(), item) if isinstance(item, Field) else item for item in kept]
    return Relation([*changed, *(changes[name] for name in absent)])


def members_of(queries: Queries, node: Node, scope: Scope) -> tuple[Field | Star, ...]:
    """The fields of a struct, or of an array's structs, where the query itself says what they are."""
    while isinstance(node, _KEEP_MEMBERS):
        node = node.this
    if isinstance(node, exp.Struct):
        return tuple(project(queries, node.expressions, scope).items)
    if isinstance(node, exp.Array) and node.expressions and all(isinstance(e, exp.Struct) for e in node.expressions):
        return tuple(stacked([project(queries, each.expressions, scope) for each in node.expressions]).items)
    parts = _column_parts(node)
    return _column(queries, node, parts, scope).members if parts else ()


def _starred(queries: Queries, node: Node, scope: Scope) -> Relation | None:
    """What `x.*` gives, be x a table or a struct."""
    if isinstance(node, exp.Column):
        names = [part.name for part in node.parts[:-1]]
        if source := scope.source(names):
            return source.rows
        members = scope.resolve(names).members
    else:
        members = members_of(queries, node.this, scope)
    return Relation(members) if members else None


def _field(queries: Queries, node: Node, scope: Scope) -> Field:
    if isinstance(node, exp.Alias | exp.PropertyEQ):
        name, value = (node.args["alias"], node.this) if isinstance(node, exp.Alias) else (node.this, node.expression)
        return _field(queries, value, scope)._replace(name=queries.column_name(name))
    is_postgres = queries.session.rules.dialect in ("postgres", "redshift")
    keeps_name = (exp.Paren, exp.Cast) if is_postgres else exp.Paren
    while isinstance(node, keeps_name):
        node = node.this
    if (parts := _column_parts(node)) is not None:
        return _column(queries, node, parts, scope)
    name = queries.column_name(node.args["alias"]) if isinstance(node, exp.Subquery) and node.alias else None
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        name = queries.column_name(node.expression)
    elif is_postgres and not name:
        name = _called_name(node)
    return Field(name, origins_of(queries, [node], scope), members_of(queries, node, scope))


def _called_name(node: Node) -> str | None:
    """PostgreSQL names a column after its function, as written; sqlglot keeps only the place of that word."""
    while isinstance(node, exp.Window | exp.Filter | exp.WithinGroup):
        node = node.this
    if isinstance(node, exp.GroupConcat):
        return "string_agg"
    # TRIM stands for one of three functions with other names.
    if not isinstance(node, exp.Func) or isinstance(node, exp.Trim) or "start" not in node.meta:
        return None
    name = str(node.root().meta["source"][node.meta["start"] : node.meta["end"] + 1])
    return name.lower() if name.isidentifier() else None


def _column_parts(node: Node) -> list[Node] | None:
    """The identifiers of `a.b.c`, however many there are."""
    fields: list[Node] = []
    while isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        fields.insert(0, node.expression)
        node = node.this
    return [*node.parts, *fields] if isinstance(node, exp.Column) and isinstance(node.this, exp.Identifier) else None


def _column(queries: Queries, node: Node, parts: list[Node], scope: Scope) -> Field:
    names = [queries.column_name(part) for part in parts]
    last = names[-1].lower()
    is_hidden = last.startswith(("$", "metadata$")) or _is_file_metadata(queries, names, scope)
    is_pseudo = is_hidden or (not parts[-1].args.get("quoted") and _is_not_a_column(queries, node, names))
    if is_pseudo and not scope.rows.known(last):
        return Field(names[-1], NOTHING)
    if len(parts) == 1 and _may_be_a_string(queries, parts[0]) and not scope.knows(last):
        return Field(None, gap("SQLite takes text in double quotes for a value unless its table has such a column"))
    row = scope.source(names) if len(names) == 1 and not scope.rows.known(last) else None
    # `to_json(o)` takes the whole row; but a table is often named like one of its columns.
    if row and row.alias and queries.session.rules.dialect in ("postgres", "bigquery", "duckdb"):
        return Field(names[-1], row.rows.all_origins(), tuple(row.rows.items))
    if names[0].lower() in queries.session.variables and len(names) > 1 and not scope.source(names[:1]):
        return Field(names[-1], NOTHING)
    return scope.resolve(names, has_structs=queries.session.rules.has_structs)


def _may_be_a_string(queries: Queries, name: Node) -> bool:
    if queries.session.rules.dialect != "sqlite" or not name.args.get("quoted"):
        return False
    source = name.root().meta.get("source")
    return not source or "start" not in name.meta or source[name.meta["start"]] not in "`["


def _is_file_metadata(queries: Queries, names: list[str], scope: Scope) -> bool:
    is_spark = queries.session.rules.dialect in ("spark", "databricks")
    return is_spark and "_metadata" in names[:2] and not scope.rows.known("_metadata")


def _is_not_a_column(queries: Queries, node: Node, names: list[str]) -> bool:
    last = names[-1].lower()
    if len(names) > 1:
        return last in ("nextval", "currval")
    if last == "user":
        return queries.session.rules.dialect in ("postgres", "redshift", "oracle", "tsql")
    if last == "level":
        return bool(node.parent_select and node.parent_select.args.get("connect"))
    call = node.parent
    if isinstance(call, exp.Anonymous) and call.name.lower() in _UNIT_FIRST_CALLS and node.index == 0:
        return True
    is_date_call = isinstance(call, exp.Anonymous) and call.name.lower().startswith(("date", "time"))
    is_unit = last in _DATE_PARTS and is_date_call and len(call.expressions) > 1
    return is_unit or last in _PSEUDO_COLUMNS or last in queries.session.variables


def _is_json_path(queries: Queries, node: Node) -> bool:
    """sqlglot reads `f(doc -> 'key')` as a lambda in every dialect."""
    rules = queries.session.rules
    return not rules.has_structs or (rules.dialect == "duckdb" and not node.this.find(exp.Identifier))


def _position(queries: Queries, node: Node) -> int | None:
    """Snowflake's `$2` and `t.$2`."""
    parameter = node.this if isinstance(node, exp.Column) else node
    if queries.session.rules.dialect != "snowflake" or not isinstance(parameter, exp.Parameter):
        return None
    return int(parameter.name) if parameter.name.isdigit() and 0 < int(parameter.name) <= MAX_COLUMNS else None


def _is_inserted_value(node: Node) -> bool:
    """MySQL's VALUES(column), in ON DUPLICATE KEY UPDATE."""
    return isinstance(node, exp.Anonymous) and node.name.upper() == "VALUES" and len(node.expressions) == 1
