"""The columns of a select list: their names, and those that `*` and its kin stand for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from sqlglot import exp

from airflow_provider_metahub.sql.analysis import generators
from airflow_provider_metahub.sql.analysis.column_references import column, column_parts
from airflow_provider_metahub.sql.analysis.expressions import origins_of
from airflow_provider_metahub.sql.analysis.relations import Field, Relation, Star, gap
from airflow_provider_metahub.sql.analysis.scopes import Scope
from airflow_provider_metahub.sql.analysis.understood import unknown_clause
from airflow_provider_metahub.sql.steps import Node

if TYPE_CHECKING:
    from airflow_provider_metahub.sql.analysis.queries import Queries

# A pattern of the user's is tried only if it cannot backtrack for long.
_PLAIN_PATTERN = re.compile(r"(?:[\w^$|. -]|\\[dw_]|\[[\w-]+\])*(?:[*+](?:[\w^$|. -]|\\[dw_]|\[[\w-]+\])*){0,2}")


def project(queries: Queries, nodes: Iterable[Node], scope: Scope, *, defines_aliases: bool) -> Relation:
    rows, rules = Relation(), queries.session.rules
    for node in nodes:
        queries.budget.check()
        if type(node) is exp.Column and type(node.this) is exp.Identifier:
            rows.extend([column(queries, node, node.parts, scope)])
        elif isinstance(node, exp.Star) or (isinstance(node, exp.Column | exp.Dot) and node.is_star):
            rows.extend(_expand_star(queries, node, scope).items)
        elif isinstance(node, exp.Columns):
            rows.extend(_expand_columns(queries, node, scope).items)
        elif isinstance(node, exp.QueryTransform) and node.args.get("schema"):
            origins = origins_of(queries, node.expressions, scope)
            rows.extend(Field(queries.column_name(each), origins) for each in node.args["schema"].expressions)
        elif (generated := generators.selected(queries, node, scope)) is not None:
            rows.extend(generated)
        elif rules.dialect in ("clickhouse", "duckdb") and _is_repeated(node):
            rows.extend([Star(gap("an expression over COLUMNS() or * cannot be expanded"))])
        elif isinstance(node, exp.Alias) and node.alias.lower() in scope.definitions and defines_aliases:
            rows.extend([column(queries, node, [node.args["alias"]], scope)])
        else:
            rows.extend([own := field(queries, node, scope)])
            if defines_aliases and rules.lateral_aliases and isinstance(node, exp.Alias):
                scope.aliases.extend([own])
    return rows


def field(queries: Queries, node: Node, scope: Scope) -> Field:
    if isinstance(node, exp.Alias | exp.PropertyEQ):
        name, value = (node.args["alias"], node.this) if isinstance(node, exp.Alias) else (node.this, node.expression)
        return field(queries, value, scope)._replace(name=queries.column_name(name))
    is_postgres = queries.session.rules.dialect in ("postgres", "redshift")
    whole, keeps_name = node, (exp.Paren, exp.Cast) if is_postgres else exp.Paren
    while isinstance(node, keeps_name):
        node = node.this
    if (parts := column_parts(node)) is not None:
        found = column(queries, node, parts, scope)
        return found._replace(members=queries.members(whole, scope)) if found.members and whole is not node else found
    name = queries.column_name(node.args["alias"]) if isinstance(node, exp.Subquery) and node.alias else None
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        name = queries.column_name(node.expression)
    elif is_postgres and not name:
        name = _called_name(node)
    origins = origins_of(queries, [node], scope)
    # Finding the origins has told whether the script makes any struct at all.
    return Field(name, origins, queries.members(whole, scope) if queries.session.has_structs else ())


def _expand_star(queries: Queries, node: Node, scope: Scope) -> Relation:
    star = node if isinstance(node, exp.Star) else node.expression if isinstance(node, exp.Dot) else node.this
    rows = scope.rows
    if node is not star:
        rows = _starred(queries, node, scope) or Relation.unknown("the fields of a struct cannot be listed")
    if problem := unknown_clause(star):
        return Relation.unknown(problem)
    for excluded in star.args.get("except_") or []:
        source = scope.source([excluded.table]) if isinstance(excluded, exp.Column) and excluded.table else None
        own = source.rows.known(excluded.name) if source else None
        rows = (
            Relation(one for one in rows.items if one is not own)
            if own in rows.items
            else rows.without([excluded.name])
        )
    changes = {each.alias.lower(): field(queries, each, scope) for each in star.args.get("replace") or []}
    changes |= {each.this.name.lower(): field(queries, each, scope) for each in star.args.get("rename") or []}
    if not changes:
        return rows
    absent = [name for name in changes if not rows.known(name)]
    kept = rows.without(absent).items
    changed = [changes.get((item.name or "").lower(), item) if isinstance(item, Field) else item for item in kept]
    return Relation([*changed, *(changes[name] for name in absent)])


def _expand_columns(queries: Queries, node: Node, scope: Scope) -> Relation:
    """DuckDB's and ClickHouse's COLUMNS(), of a star, a pattern or a list."""
    chosen = node.this
    if chosen.is_star:
        return _expand_star(queries, chosen, scope)
    if isinstance(chosen, exp.Array) and all(one.is_string for one in chosen.expressions) and not scope.rows.stars:
        names = {one.name.lower() for one in chosen.expressions}
        return Relation(one for one in scope.rows.fields if (one.name or "").lower() in names)
    if not (chosen.is_string and _PLAIN_PATTERN.fullmatch(chosen.name) and chosen.name[:1] not in "*+"):
        return Relation.unknown("COLUMNS() cannot be expanded")
    matching = [one for one in scope.rows.fields if re.search(chosen.name, one.name or "")]
    return Relation([Star(star.unexpanded()) for star in scope.rows.stars] or matching)


def _is_repeated(node: Node) -> bool:
    """Whether it gives a column for each one of a COLUMNS() or a `*` within it."""
    within = node.walk(prune=lambda each: isinstance(each, exp.Query))
    return any(
        each.key == "apply" or (isinstance(each, exp.Columns) and not each.args.get("unpack")) for each in within
    )


def _starred(queries: Queries, node: Node, scope: Scope) -> Relation | None:
    """What `x.*` gives, be x a table or a struct."""
    if isinstance(node, exp.Column):
        names = [part.name for part in node.parts[:-1]]
        if source := scope.source(names):
            return source.rows
        members = scope.resolve(names).members
    else:
        members = queries.members(node.this, scope)
    return Relation(members) if members else None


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
