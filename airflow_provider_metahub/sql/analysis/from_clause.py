"""The entries of a FROM clause."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from airflow_provider_metahub.sql.analysis.relations import NOTHING, Field, Relation, Star, gap
from airflow_provider_metahub.sql.analysis.scopes import Scope, Source
from airflow_provider_metahub.sql.analysis.table_references import function_name
from airflow_provider_metahub.sql.steps import Node

if TYPE_CHECKING:
    from airflow_provider_metahub.sql.analysis.queries import Queries

_ONE_VALUE_CALLS = ("unnest", "explod", "generate", "json", "regexp_split", "string_split", "string_to_table")
_GENERATORS = (*_ONE_VALUE_CALLS, "range", "numbers", "sequence", "split", "strtok", "stack", "inline", "flatten")
_DECLARED_COLUMNS = (exp.JSONColumnDef, exp.OpenJSONColumnDef)


def add_source(queries: Queries, node: Node, scope: Scope, join: Node | None = None) -> None:
    """Add an entry to the scope, with the joins that hang from it."""
    queries.budget.check()
    if isinstance(node, exp.Subquery) and not node.alias and _is_join_tree(node.this):
        add_source(queries, node.this, scope, join)
    else:
        source = _source(queries, node, scope)
        for pivot in node.args.get("pivots") or []:
            source = Source(_pivoted(queries, pivot, source), pivot.alias or source.alias, source.path)
        filters_only = join is not None and join.kind in ("SEMI", "ANTI")
        scope.add(source, _shared_columns(queries, join, scope, source), visible=not filters_only)
    add_joins(queries, node, scope)


def add_joins(queries: Queries, node: Node, scope: Scope) -> None:
    for join in node.args.get("joins") or []:
        if join.kind == "ARRAY":
            scope.add(Source(Relation(queries.project([join.this, *join.expressions], scope).items)))
        else:
            add_source(queries, join.this, scope, join)
    for lateral in node.args.get("laterals") or []:
        add_source(queries, lateral, scope)


def alias_columns(queries: Queries, node: Node) -> list[str]:
    alias = node.args.get("alias")
    columns = alias.columns if isinstance(alias, exp.TableAlias) else []
    return [queries.column_name(column) for column in columns]


def _is_join_tree(node: Node) -> bool:
    while isinstance(node, exp.Subquery) and not node.alias and not node.args.get("joins"):
        node = node.this
    return isinstance(node, exp.Table | exp.Subquery)


def _source(queries: Queries, node: Node, scope: Scope) -> Source:
    columns = alias_columns(queries, node)
    if isinstance(node, exp.MatchRecognize):
        inner_scope = Scope(scope.outer)
        add_source(queries, node.this, inner_scope)
        return matched(queries, node, inner_scope)
    if isinstance(node, exp.Stream | exp.Final):
        source = _source(queries, node.this, scope)
        return replace(source, alias=node.alias or source.alias)
    if (rows := queries.named_rows(node)) is not None:
        path = tuple(part for part in (node.text("catalog"), node.text("db"), node.name) if part)
        return Source(rows.renamed(columns), node.alias, path, queries.tables.get(id(node)))
    inner = node.this if isinstance(node, exp.Lateral | exp.Subquery | exp.Table) else node
    if isinstance(inner, exp.Query | exp.Values | exp.Table):
        is_lateral = isinstance(node, exp.Lateral)
        rows = queries.rows(inner, scope if is_lateral else scope.outer)
        return Source(rows.renamed(columns or alias_columns(queries, inner)), node.alias or inner.alias)
    return _function(queries, node, scope)


def _function(queries: Queries, node: Node, scope: Scope) -> Source:
    """Every column of a table function is taken to come from its arguments."""
    call = node if isinstance(node, exp.Unnest) else node.this
    if call is None or not isinstance(node, exp.Table | exp.UDTF):
        return Source(Relation.unknown("a source of rows is not understood"), node.alias)
    alias = node.alias or (call.alias if isinstance(call, exp.Unnest) else "")
    columns = alias_columns(queries, node) or alias_columns(queries, call)
    if queries.session.rules.dialect == "bigquery" and _is_read_by_field(call, columns):
        columns = []
    columns = columns or [queries.column_name(each.this) for each in call.find_all(*_DECLARED_COLUMNS) if each.this]
    is_remote = function_name(call) == "openquery"  # Its first argument names a server.
    values = call.expressions if isinstance(call, exp.Unnest) else [call]
    arguments = NOTHING if is_remote else queries.origins(values, scope)
    if call.find(exp.Table) and not isinstance(call, exp.Unnest):
        arguments = gap("the columns of a table function cannot be followed")
    elif _hides_tables(call) and not arguments:
        queries.session.report(f"the tables behind function {function_name(call)} cannot be seen")
    items: list[Field | Star] = [Field(name, arguments) for name in columns]
    if node.args.get("view") and not columns and isinstance(call, exp.Explode):
        columns = ["pos", "col"] if isinstance(call, exp.Posexplode) else ["col"]
        items = [Field(name, arguments) for name in columns]
    if isinstance(call, exp.Unnest) and 1 < len(call.expressions) == len(columns):
        pairs = zip(columns, call.expressions, strict=True)
        items = [Field(name, queries.origins([array], scope)) for name, array in pairs]
    if not columns:
        names = _default_columns(call, alias, queries.session.rules.dialect)
        items = [Field(name, arguments) for name in names] or [Star(arguments)]
        items += [Field("ordinality", NOTHING)] if node.args.get("ordinality") else []
    if len(items) == 1 and isinstance(call, exp.Unnest | exp.Explode):
        members = queries.members(call.expressions[0] if isinstance(call, exp.Unnest) else call.this, scope)
        only = items[0]
        items = [only._replace(members=members)] if isinstance(only, Field) else list(members) or items
    if isinstance(offset := call.args.get("offset"), exp.Identifier):
        items.append(Field(queries.column_name(offset), NOTHING))
    return Source(Relation(items), alias, arguments=arguments)


def matched(queries: Queries, match: Node, scope: Scope) -> Source:
    """The rows that MATCH_RECOGNIZE makes of those of the scope, whose columns its pattern variables qualify."""
    for variable in set(re.findall(r"\w+", match.text("pattern"))):
        scope.add(Source(scope.rows, variable), visible=False)
    measures = queries.project([each.this for each in match.args.get("measures") or []], scope)
    keeps_rows = match.text("rows").startswith("ALL")
    kept = scope.rows if keeps_rows else queries.project(match.args.get("partition_by") or [], scope)
    return Source(Relation([*kept.items, *measures.items]), match.alias)


def _is_read_by_field(call: Node, aliases: list[str]) -> bool:
    """A query that never uses the alias of `UNNEST(column)` reads the fields of its structs by their bare names."""
    select = call.parent_select
    if not (select and aliases and isinstance(call, exp.Unnest) and isinstance(call.expressions[0], exp.Column)):
        return False
    alias = aliases[0].lower()
    uses = (each for each in select.find_all(exp.Identifier) if not isinstance(each.parent, exp.TableAlias))
    return not select.is_star and all(each.name.lower() != alias for each in uses)


def _hides_tables(call: Node) -> bool:
    is_remote = isinstance(call, exp.Anonymous) or function_name(call).startswith("read")
    return is_remote and not function_name(call).startswith(_GENERATORS)


def _default_columns(call: Node, alias: str, dialect: str) -> list[str]:
    name = function_name(call)
    # Once sqlglot knows a function, its name loses the underscores.
    if name.replace("_", "").endswith("splittotable"):
        return ["seq", "index", "value"]
    if name == "openjson":
        return ["key", "value", "type"]
    if name == "string_split":
        return ["value", "ordinal"] if len(call.expressions) > 2 else ["value"]
    if dialect in ("trino", "presto"):  # The alias names no column; the fields of the array's rows do.
        return []
    if not name.startswith(_ONE_VALUE_CALLS) or "table" in name.removeprefix("string_to_table"):
        return []
    if name.startswith("json"):
        return [alias or name, "key", "value"] if "each" in name else [alias or name, "value"]
    return [alias] if alias else []


def _shared_columns(queries: Queries, join: Node | None, scope: Scope, source: Source) -> list[str]:
    if join is None:
        return []
    if join.method == "NATURAL":
        return [field.name for field in scope.rows.fields if field.name and source.rows.known(field.name)]
    return [queries.column_name(column) for column in join.args.get("using") or []]


def _pivoted(queries: Queries, pivot: Node, source: Source) -> Relation:
    scope = Scope()
    scope.add(source)
    fields = [field for field in pivot.args.get("fields") or [] if isinstance(field, exp.In)]
    if pivot.args.get("unpivot"):
        consumed = [column for field in fields for value in field.expressions for column in value.find_all(exp.Column)]
        values = [each for value in pivot.expressions for each in value.expressions or [value]]
        made = [Field(queries.column_name(field.this), NOTHING) for field in fields]
        for index, value in enumerate(values):
            made.append(Field(queries.column_name(value), queries.origins(consumed[index :: len(values)], scope)))
    else:
        keys = [field.this for field in fields]
        consumed = [column for each in pivot.expressions + keys for column in each.find_all(exp.Column)]
        made = _pivot_columns(queries, pivot, scope)
    kept = source.rows.without(column.name for column in consumed)
    rows = Relation([*kept.items, *made])
    return rows.renamed(alias_columns(queries, pivot)) if made else Relation.unknown("a PIVOT has dynamic columns")


def _pivot_columns(queries: Queries, pivot: Node, scope: Scope) -> list[Field]:
    """sqlglot names them value by value, and for each value aggregate by aggregate."""
    aggregates = [queries.origins([aggregate], scope) for aggregate in pivot.expressions] or [NOTHING]
    names = [queries.column_name(column) for column in pivot.args.get("columns") or []]
    return [Field(name, aggregates[index % len(aggregates)]) for index, name in enumerate(names)]
