"""PIVOT and UNPIVOT, after a table or, in DuckDB, as a query of their own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import exp

from airflow_provider_metahub.sql.analysis.relations import NOTHING, Field, Relation, Star, either, merged
from airflow_provider_metahub.sql.analysis.scopes import Scope, Source
from airflow_provider_metahub.sql.steps import Node

if TYPE_CHECKING:
    from airflow_provider_metahub.sql.analysis.queries import Queries


def pivoted(queries: Queries, pivot: Node, source: Source) -> Relation:
    scope = Scope()
    scope.add(source)
    fields = [field for field in pivot.args.get("fields") or [] if isinstance(field, exp.In)]
    if pivot.args.get("unpivot"):
        rows = _unpivoted(queries, pivot, fields, scope)
    else:
        keys = [field.this for field in fields]
        consumed = [column.name for each in pivot.expressions + keys for column in each.find_all(exp.Column)]
        if not (made := _pivot_columns(queries, pivot, keys, scope)):
            return Relation.unknown("a PIVOT has dynamic columns")
        group = pivot.args.get("group")
        kept = (
            queries.project(group.expressions, scope, defines_aliases=False) if group else scope.rows.without(consumed)
        )
        rows = Relation([*kept.items, *made])
    return rows.renamed(queries.alias_columns(pivot))


def _unpivoted(queries: Queries, pivot: Node, fields: list[Node], scope: Scope) -> Relation:
    if fields:
        entries, keys = [one for field in fields for one in field.expressions], [field.this for field in fields]
        values = [each for value in pivot.expressions for each in value.expressions or [value]]
    else:
        into = pivot.args.get("into")
        entries, keys = pivot.expressions, [into.this] if into else [exp.to_identifier("name")]
        values = into.expressions if into else [exp.to_identifier("value")]
    # An entry is a column or a list of them, under a label.
    entries = [one.this if isinstance(one, exp.Alias | exp.PivotAlias) else one for one in entries]
    nodes = [each for one in entries for each in (one.expressions if isinstance(one, exp.Tuple) else [one])]
    consumed = queries.project(nodes, scope, defines_aliases=False)
    if consumed.stars:
        return Relation([Star(merged(star.unexpanded() for star in consumed.stars))])
    names = [*(one.name for one in consumed.fields if one.name), *(c.name for one in nodes for c in _columns_in(one))]
    made = [
        either(consumed.fields[index :: len(values)])._replace(name=queries.column_name(value))
        for index, value in enumerate(values)
    ]
    labels = [Field(queries.column_name(key), NOTHING) for key in keys]
    is_value_first = queries.session.rules.dialect in ("bigquery", "tsql")
    return Relation([*scope.rows.without(names).items, *([*made, *labels] if is_value_first else [*labels, *made])])


def _columns_in(node: Node) -> list[Node]:
    return [] if isinstance(node, exp.Columns) else list(node.find_all(exp.Column))


def _pivot_columns(queries: Queries, pivot: Node, keys: list[Node], scope: Scope) -> list[Field]:
    """sqlglot names them value by value, and for each value aggregate by aggregate."""
    aggregates = [queries.origins([aggregate], scope) for aggregate in pivot.expressions] or [NOTHING]
    names = [queries.column_name(column) for column in pivot.args.get("columns") or []] if keys else []
    return [Field(name, aggregates[index % len(aggregates)]) for index, name in enumerate(names)]
