"""The fields of a struct that the query itself makes, through the functions that pass such a struct on."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import exp

from airflow_provider_metahub.sql.analysis.column_references import column, column_parts
from airflow_provider_metahub.sql.analysis.relations import Field, Members, Relation, Star, either, gap, merged, steered
from airflow_provider_metahub.sql.analysis.scopes import Scope
from airflow_provider_metahub.sql.analysis.table_references import function_name
from airflow_provider_metahub.sql.steps import Node

if TYPE_CHECKING:
    from airflow_provider_metahub.sql.analysis.queries import Queries

# These give one of the values in the named arguments, or an array of them. Their other arguments choose which.
_FIRST = """
    alias anyvalue argmax argmin arrayagg arrayconcatagg arraydistinct arrayfirst arraylast arrayreverse arrayslice
    arrayuniqueagg bracket collate explode filter first firstvalue havingmax ignorenulls last lastvalue limit list
    nthvalue nullif order paren respectnulls sortarray window withingroup
"""
_CHOICES = {
    **dict.fromkeys(_FIRST.split(), ("this",)),
    **dict.fromkeys(("coalesce", "arrayconcat"), ("this", "expressions")),
    **dict.fromkeys(("array", "distinct"), ("expressions",)),
    **dict.fromkeys(("if", "nvl2"), ("true", "false")),
    **dict.fromkeys(("lag", "lead"), ("this", "default")),
    "case": ("ifs", "default"),
}
_FIRST_BY_NAME = ("any", "anylast", "arbitrary", "element_at", "list_extract", "try_element_at")
# Structs are compared field by field, so the earlier ones choose too.
_ORDERED = {"max": ("this",), "min": ("this",), "greatest": ("this", "expressions"), "least": ("this", "expressions")}
_UNNAMED_FIELDS = {"postgres": "f{}", "spark": "col{}", "databricks": "col{}", "hive": "col{}"}


def makes_struct(node: Node) -> bool:
    is_row = type(node) is exp.Anonymous and node.name.lower() in ("row", "named_struct", "arrays_zip")
    return is_row or node.key in ("struct", "arrayszip") or (node.key == "tuple" and node.arg_key != "expressions")


def members_of(queries: Queries, node: Node, scope: Scope) -> Members:
    """Of a struct, or of an array's structs. There are none if it is no struct, or one from a table."""
    if (parts := column_parts(node)) is not None:
        return column(queries, node, parts, scope).members
    if makes_struct(node) or (node.key == "tuple" and isinstance(node.parent, exp.Array)):
        return _made(queries, node, scope)
    if isinstance(node, exp.Query):
        rows = queries.rows(node, scope)
        is_struct = node.unnest().text("kind") in ("STRUCT", "VALUE") and any(one.name for one in rows.fields)
        return tuple(rows.items) if is_struct or len(rows.items) > 1 else next((one.members for one in rows.fields), ())
    if member := field_taken(queries, node, scope):
        return member.members
    if isinstance(node, exp.Cast):
        return _cast(queries, node, scope)
    if names := _CHOICES.get(node.key) or _ORDERED.get(node.key):
        return _chosen(queries, node, [one for name in names for one in _listed(node.args.get(name))], scope)
    if function_name(node) in _FIRST_BY_NAME:
        return _chosen(queries, node, node.expressions[:1], scope)
    if isinstance(node, exp.Func | exp.Dot) and any(queries.members(one, scope) for one in node.iter_expressions()):
        return (Star(gap("the fields of a struct cannot be followed through a function")),)
    return ()


def field_taken(queries: Queries, node: Node, scope: Scope) -> Field | None:
    """What `x.a`, `x['a']` or `x.1` gives, if x is a struct whose fields the query tells."""
    if node.key in ("dot", "structextract"):
        key = node.expression
    elif node.key == "bracket" and len(node.expressions) == 1 and node.expressions[0].is_string:
        key = node.expressions[0]
    else:
        return None
    if not isinstance(key, exp.Identifier | exp.Literal) or not (members := queries.members(node.this, scope)):
        return None
    rows = Relation(members)
    if key.is_int and 0 < int(key.name) <= len(members):
        return rows.at_positions(int(key.name))[-1]
    return rows.find(key.name) or Field(None, gap("a struct has no field of the name that is asked for"))


def _made(queries: Queries, node: Node, scope: Scope) -> Members:
    queries.session.has_structs = True
    values = list(node.iter_expressions())
    if function_name(node) == "named_struct":
        pairs = zip(values[::2], values[1::2], strict=False)
        return tuple(queries.field(value, scope)._replace(name=name.name) for name, value in pairs)
    form = _UNNAMED_FIELDS.get(queries.session.rules.dialect)
    is_renamed = queries.session.rules.dialect == "postgres"
    return tuple(
        one._replace(name=form.format(number))
        if form and isinstance(one, Field) and (is_renamed or not one.name)
        else one
        for number, one in enumerate(queries.project(values, scope, defines_aliases=False).items, 1)
    )


def _cast(queries: Queries, node: Node, scope: Scope) -> Members:
    """To a struct type, which names the fields anew by position."""
    members, kind = queries.members(node.this, scope), node.args["to"]
    if not members:
        return ()
    first = kind.find(exp.ColumnDef)
    if first is None:
        return (Star(gap("the fields of a struct cannot be followed through a cast")),)
    names, rows = [one.name for one in first.parent.expressions], Relation(members)
    if queries.session.rules.dialect == "duckdb" and any(map(rows.known, names)):
        return members
    return tuple(rows.renamed(names).items)


def _chosen(queries: Queries, node: Node, values: list[Node], scope: Scope) -> Members:
    options = [queries.field(value, scope) for value in values]
    if not (members := either(options).members):
        return ()
    others = [one for one in node.iter_expressions() if all(one is not value for value in values)]
    if isinstance(node, exp.Window) and (named := scope.windows.get(node.alias.lower())):
        others.append(named)
    members = steered(members, queries.origins(others, scope))
    if node.key in _ORDERED:
        before = [merged(one.origins for one in members[:index]) for index in range(len(members))]
        return tuple(steered([one], origins)[0] for one, origins in zip(members, before, strict=True))
    return members


def _listed(value: Node) -> list[Node]:
    return value if isinstance(value, list) else [value] if value else []
