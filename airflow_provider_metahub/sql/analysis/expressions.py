"""The columns that a value is computed from. Columns that only filter, join or sort rows are not among them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from airflow_provider_metahub.sql.analysis import structs
from airflow_provider_metahub.sql.analysis.column_references import column, column_parts, receiver
from airflow_provider_metahub.sql.analysis.relations import NOTHING, Field, Origins, Relation, gap, merged
from airflow_provider_metahub.sql.analysis.scopes import Scope, Source
from airflow_provider_metahub.sql.analysis.table_references import function_name, is_dictionary_call
from airflow_provider_metahub.sql.analysis.understood import is_computed_from_parts
from airflow_provider_metahub.sql.limits import MAX_COLUMNS
from airflow_provider_metahub.sql.steps import Node

if TYPE_CHECKING:
    from airflow_provider_metahub.sql.analysis.queries import Queries

_CONSTANTS = (exp.Literal, exp.Identifier, exp.DataType, exp.Placeholder, exp.TableAlias, exp.Exists, exp.NextValueFor)
_WITH_RULES = """
    anonymous bracket column columns comprehension dot kwarg lambda parameter positionalcolumn propertyeq star
    struct structextract tablecolumn tuple window arrayszip
"""


def origins_of(queries: Queries, nodes: Iterable[Node], scope: Scope) -> Origins:
    found: list[Origins] = []
    pending = list(nodes)
    windows = dict(scope.windows)
    while pending:
        node = pending.pop()
        kind = _kind_of(node.__class__)
        if kind == "constant":
            continue
        if kind == "query":
            found.append(queries.rows(node, scope).all_origins())
        elif kind == "unknown":
            has_names = node.find(exp.Column, exp.Star, exp.Query)
            found.append(gap(f"an expression of the kind {node.key} is not understood") if has_names else NOTHING)
        elif kind == "ruled" and (origins := _by_rule(queries, node, scope)) is not None:
            found.append(origins)
        elif queries.session.has_structs and _maps_structs(queries, node, scope):
            found.append(gap("the fields of a struct cannot be followed through a lambda"))
        else:
            pending.extend(node.iter_expressions())
            if windows and isinstance(node, exp.Window) and node.alias.lower() in windows:
                pending.append(windows.pop(node.alias.lower()))
    return merged(found)


@cache
def _kind_of(kind: Any) -> str:
    if issubclass(kind, _CONSTANTS):
        return "constant"
    if issubclass(kind, exp.Query | exp.Values):
        return "query"
    if kind.__name__.lower() in _WITH_RULES.split() or issubclass(kind, exp.Column):
        return "ruled"
    return "computed" if is_computed_from_parts(kind) else "unknown"


def _by_rule(queries: Queries, node: Node, scope: Scope) -> Origins | None:
    """None where it is simply computed from its parts."""
    if (parts := column_parts(node)) is not None:
        return column(queries, node, parts, scope).origins
    if isinstance(node, exp.Star) or (isinstance(node, exp.Column | exp.Dot) and node.is_star):
        is_counted = isinstance(node.parent, exp.Count)
        return NOTHING if is_counted else queries.project([node], scope, defines_aliases=False).all_origins()
    if node.key == "columns":
        return queries.project([node], scope, defines_aliases=False).all_origins()
    if isinstance(node, exp.Kwarg | exp.PropertyEQ):
        return origins_of(queries, [node.expression], scope)
    if isinstance(node, exp.Lambda) and _is_json_path(queries, node):
        documents = (column(queries, node, [each], scope).origins for each in node.expressions)
        return merged([*documents, origins_of(queries, [node.this], scope)])
    if node.key == "comprehension":
        return _comprehension(queries, node, scope)
    if (position := _position(queries, node)) is not None:
        source = scope.source([node.table]) if isinstance(node, exp.Column) else None
        return (source.rows if source else scope.rows).positions(position)[-1]
    if is_dictionary_call(node):
        return _looked_up(queries, node, scope)
    if member := structs.field_taken(queries, node, scope):
        return member.origins
    if type(node) is exp.Dot and isinstance(node.expression, exp.Func) and (field := receiver(queries, node, scope)):
        return field.origins | origins_of(queries, [node.expression], scope)
    if function_name(node) == "values" and len(node.expressions) == 1:
        # MySQL's VALUES(column), in ON DUPLICATE KEY UPDATE.
        return scope.resolve(["excluded", node.expressions[0].name]).origins
    if node.key in ("tablecolumn", "positionalcolumn"):
        return gap(f"an expression of the kind {node.key} is not understood")
    queries.session.has_structs |= structs.makes_struct(node) or isinstance(node.parent, exp.Array)
    return NOTHING if isinstance(node, exp.Parameter) else None


def _comprehension(queries: Queries, node: Node, scope: Scope) -> Origins:
    """DuckDB's `[f(x) FOR x IN list IF g(x)]`."""
    element, inner = queries.field(node.args["iterator"], scope), Scope(scope)
    variables = [element._replace(name=node.expression.name)]
    if position := node.args.get("position"):
        variables.append(Field(position.name, NOTHING))
    inner.add(Source(Relation(variables)))
    used = origins_of(queries, filter(None, [node.this, node.args.get("condition")]), inner)
    return used if element.members else used | element.origins


def _maps_structs(queries: Queries, node: Node, scope: Scope) -> bool:
    parts = list(node.iter_expressions())
    others = [part for part in parts if not isinstance(part, exp.Lambda)]
    return len(others) < len(parts) and any(queries.members(part, scope) for part in others)


def _looked_up(queries: Queries, call: Node, scope: Scope) -> Origins:
    """`dictGet(dictionary, attributes, key)`. The others of its kin take no attribute."""
    attributes, rows = call.expressions[1], queries.named_rows(call)
    is_get = "get" in call.name.lower() and not call.name.lower().endswith(("hierarchy", "children", "descendants"))
    names = [one.name for one in attributes.find_all(exp.Literal) if one.is_string] if is_get and rows else []
    return merged(
        [*(rows.origins_of(name) for name in names if rows), origins_of(queries, call.expressions[1:], scope)]
    )


def _is_json_path(queries: Queries, node: Node) -> bool:
    """sqlglot reads `f(doc -> 'key')` as a lambda in every dialect."""
    rules = queries.session.rules
    return not rules.has_structs or (rules.dialect == "duckdb" and not node.this.find(exp.Identifier))


def _position(queries: Queries, node: Node) -> int | None:
    """Snowflake's `$2` and `t.$2`, and DuckDB's `#2`."""
    parameter = node.this if isinstance(node, exp.Column) else node
    is_snowflakes = queries.session.rules.dialect == "snowflake" and isinstance(parameter, exp.Parameter)
    if not (is_snowflakes or node.key == "positionalcolumn"):
        return None
    return int(parameter.name) if parameter.name.isdigit() and 0 < int(parameter.name) <= MAX_COLUMNS else None
