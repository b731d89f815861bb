"""The entries of a FROM clause, and their joins."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from airflow_provider_metahub.sql.analysis.generators import function_source
from airflow_provider_metahub.sql.analysis.pivots import pivoted
from airflow_provider_metahub.sql.analysis.relations import Field, Relation, gap
from airflow_provider_metahub.sql.analysis.scopes import Joining, Scope, Source
from airflow_provider_metahub.sql.analysis.understood import unknown_clause
from airflow_provider_metahub.sql.steps import Node

if TYPE_CHECKING:
    from airflow_provider_metahub.sql.analysis.queries import Queries

# Under `*`, these leave a column of USING where the left table has it. The standard puts it first.
_SHARED_IN_PLACE = ("clickhouse", "duckdb", "snowflake", "sqlite")


def add_source(queries: Queries, node: Node, scope: Scope, join: Node | None = None) -> None:
    """Add an entry to the scope, with the joins that hang from it."""
    queries.budget.check()
    is_nested = isinstance(node, exp.Subquery) and not node.alias and _is_join_tree(node.this)
    if join is not None and (is_nested or node.args.get("joins")) and _shares_columns(join):
        # Its own joins come first.
        add_source(queries, node, inner := Scope(scope.outer))
        scope.add_joined(inner, _joining(queries, join, scope, inner.rows))
        return
    if is_nested and not node.args.get("pivots"):
        add_source(queries, node.this, scope, join)
    else:
        source = _source(queries, node, scope)
        for pivot in node.args.get("pivots") or []:
            source = Source(pivoted(queries, pivot, source), pivot.alias or source.alias, source.path)
        if problem := unknown_clause(node) or (join is not None and unknown_clause(join)):
            source = replace(source, rows=Relation.unknown(problem), table=None)
        filters_only = join is not None and join.kind in ("SEMI", "ANTI") and join.side != "RIGHT"
        scope.add(source, _joining(queries, join, scope, source.rows), visible=not filters_only)
    add_joins(queries, node, scope)


def add_joins(queries: Queries, node: Node, scope: Scope) -> None:
    for join in node.args.get("joins") or []:
        if join.kind == "ARRAY":
            elements = queries.project([join.this, *join.expressions], scope, defines_aliases=False)
            scope.add(Source(elements))
        else:
            add_source(queries, join.this, scope, join)
        for pivot in join.args.get("pivots") or []:
            scope.replace_all(Source(pivoted(queries, pivot, Source(scope.rows)), pivot.alias))
    for lateral in node.args.get("laterals") or []:
        add_source(queries, lateral, scope)


def matched(queries: Queries, match: Node, scope: Scope) -> Source:
    """The rows that MATCH_RECOGNIZE makes of those of the scope, whose columns its pattern variables qualify."""
    for variable in set(re.findall(r"\w+", match.text("pattern"))):
        scope.add(Source(scope.rows, variable), visible=False)
    measures = queries.project([each.this for each in match.args.get("measures") or []], scope)
    keeps_rows = match.text("rows").startswith("ALL")
    kept = scope.rows if keeps_rows else queries.project(match.args.get("partition_by") or [], scope)
    return Source(Relation([*kept.items, *measures.items]), match.alias)


def _is_join_tree(node: Node) -> bool:
    while isinstance(node, exp.Subquery) and not node.alias and not node.args.get("joins"):
        node = node.this
    return isinstance(node, exp.Table | exp.Subquery)


def _shares_columns(join: Node) -> bool:
    within = join.walk(prune=lambda each: isinstance(each, exp.Select))
    return any(isinstance(each, exp.Join) and (each.args.get("using") or each.method == "NATURAL") for each in within)


def _source(queries: Queries, node: Node, scope: Scope) -> Source:
    columns = queries.alias_columns(node)
    if isinstance(node, exp.MatchRecognize):
        inner_scope = Scope(scope.outer)
        add_source(queries, node.this, inner_scope)
        return matched(queries, node, inner_scope)
    if isinstance(node, exp.Stream | exp.Final):
        source = _source(queries, node.this, scope)
        return replace(source, alias=node.alias or source.alias)
    if (rows := queries.named_rows(node)) is not None:
        path = tuple(filter(None, (node.text(part) for part in ("catalog", "db", "this") if node.args.get(part))))
        return _valued(Source(rows.renamed(columns), node.alias, path, queries.tables.get(id(node))))
    if functions := node.args.get("rows_from"):
        parts = [function_source(queries, one, scope).rows.items for one in functions]
        items = [one if isinstance(one, Field) else Field(None, one.origins) for part in parts for one in part]
        is_matched = len(items) + bool(node.args.get("ordinality")) >= len(columns)
        rows = Relation(items) if is_matched else Relation.unknown("the columns of ROWS FROM cannot be matched")
        return Source(rows.renamed(columns[: len(items)] if is_matched else columns), node.alias)
    inner = node.this if isinstance(node, exp.Lateral | exp.Subquery | exp.Table) else node
    if isinstance(inner, exp.Query | exp.Values | exp.Table | exp.Pivot):
        rows = queries.rows(inner, scope if isinstance(node, exp.Lateral) else _around_subquery(queries, scope))
        return _valued(Source(rows.renamed(columns or queries.alias_columns(inner)), node.alias or inner.alias))
    return function_source(queries, node, scope)


def _around_subquery(queries: Queries, scope: Scope) -> Scope | None:
    """In DuckDB a subquery sees the entries before it, even without LATERAL."""
    return scope.as_last_resort() if scope.sources and queries.session.rules.dialect == "duckdb" else scope.outer


def _valued(source: Source) -> Source:
    """A row of BigQuery's `SELECT AS VALUE` is that value."""
    value = source.rows.value
    return source if value is None else replace(source, value=value, arguments=value.origins)


def _joining(queries: Queries, join: Node | None, scope: Scope, rows: Relation) -> Joining | None:
    if join is None:
        return None
    if not any(join.args.get(name) for name in ("on", "using", "kind", "side", "method")):
        # A comma binds less tightly than JOIN.
        scope.begin_join_tree()
    shared = [queries.column_name(column) for column in join.args.get("using") or []]
    unsure = None
    if join.method == "NATURAL":
        left = scope.join_tree
        shared = [field.name for field in left.fields if field.name and rows.known(field.name)]
        if left.stars or rows.stars:
            unsure = gap("the columns of a NATURAL JOIN cannot be told without the schemas of its tables")
    dialect = queries.session.rules.dialect
    if not (shared or unsure):
        return None
    return Joining(shared, join.side, dialect in _SHARED_IN_PLACE, dialect == "mysql" and join.side == "RIGHT", unsure)
