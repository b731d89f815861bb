"""Functions that give rows, in a FROM clause or in a select list, and what each of their columns comes from."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import exp

from airflow_provider_metahub.sql.analysis.relations import NOTHING, Field, Members, Relation, Star, either, gap
from airflow_provider_metahub.sql.analysis.scopes import Scope, Source
from airflow_provider_metahub.sql.analysis.table_references import function_name
from airflow_provider_metahub.sql.steps import Node

if TYPE_CHECKING:
    from airflow_provider_metahub.sql.analysis.queries import Queries

_ONE_VALUE_CALLS = ("unnest", "explod", "generate", "json", "regexp_split", "string_split", "string_to_table")
_GENERATORS = (
    *_ONE_VALUE_CALLS,
    *("range", "numbers", "sequence", "split", "strtok", "stack", "inline", "flatten", "posexplode", "regexp_matches"),
    *("parse_url_tuple", "xmltable", "openjson", "each", "skeys", "svals", "variant_explode", "generator"),
)
_DECLARED_COLUMNS = (exp.JSONColumnDef, exp.OpenJSONColumnDef)
_HIVE_DIALECTS = ("databricks", "hive", "spark")
_MAPS = ("map", "varmap", "mapfromarrays", "map_from_arrays")
_OBJECT_BUILDERS = ("json_build_object", "jsonb_build_object", "jsonobject", "object_construct")


def function_source(queries: Queries, node: Node, scope: Scope) -> Source:
    """Each column comes from all the arguments, unless the query shows which goes where."""
    call, dialect = node if isinstance(node, exp.Unnest) else node.this, queries.session.rules.dialect
    while type(call) is exp.Dot:
        call = call.expression
    if call is None or not isinstance(node, exp.Table | exp.UDTF):
        return Source(Relation.unknown("a source of rows is not understood"), node.alias)
    alias = node.alias or (call.alias if isinstance(call, exp.Unnest) else "")
    columns = queries.alias_columns(node) or queries.alias_columns(call)
    if dialect == "bigquery" and _is_read_by_field(call, columns):
        columns = []
    columns = columns or [queries.column_name(each.this) for each in call.find_all(*_DECLARED_COLUMNS) if each.this]
    if call.find(exp.Table) and not isinstance(call, exp.Unnest):
        arguments = gap("the columns of a table function cannot be followed")
    elif _hides_tables(call):
        arguments = gap(f"the tables behind function {function_name(call)} cannot be seen")
    else:
        arguments = queries.origins(call.expressions if isinstance(call, exp.Unnest) else [call], scope)
    counter = [columns.pop()] if node.args.get("ordinality") and len(columns) > 1 else []
    if dialect in _HIVE_DIALECTS or len(columns) > 1 or (dialect in ("presto", "trino") and not columns):
        made = _made_columns(queries, call, scope, len(columns))
    else:
        made = None
    if made is not None:
        items = list(Relation(made).renamed(columns).items)
    else:
        names = columns or _default_columns(call, alias, dialect)
        items = [Field(name, arguments) for name in names] or [Star(arguments)]
    element = None
    if made is None and len(items) == 1 and isinstance(call, exp.Unnest | exp.Explode):
        members = queries.members(call.expressions[0] if isinstance(call, exp.Unnest) else call.this, scope)
        if isinstance(only := items[0], Field):
            items = [element := only._replace(members=members)]
        else:
            items = list(members) or items
    items += [Field(name, NOTHING) for name in counter or ["ordinality"] if node.args.get("ordinality")]
    if isinstance(offset := call.args.get("offset"), exp.Identifier):
        items.append(Field(queries.column_name(offset), NOTHING))
    return Source(Relation(items), alias, arguments=arguments, element=element if dialect == "bigquery" else None)


def report_hidden_tables(queries: Queries, call: Node) -> None:
    """Also for a function whose columns nothing uses."""
    while type(call) is exp.Dot:
        call = call.expression
    if call is not None and _hides_tables(call) and not call.find(exp.Table):
        queries.session.report(f"the tables behind function {function_name(call)} cannot be seen")


def selected(queries: Queries, node: Node, scope: Scope) -> Members | None:
    """The columns of a generator in a select list. None for anything that gives one column."""
    dialect = queries.session.rules.dialect
    if isinstance(node, exp.Aliases):
        names = [queries.column_name(alias) for alias in node.expressions]
        if (made := _made_columns(queries, node.this, scope, len(names))) is not None:
            return tuple(Relation(made).renamed(names).items)
        value = queries.field(node.this, scope)
        return tuple(Field(name, value.origins, value.members if len(names) == 1 else ()) for name in names)
    if dialect == "duckdb" and isinstance(node, exp.Explode) and queries.field(node.this, scope).members:
        return (Star(gap("the columns that UNNEST makes of a struct cannot be listed")),)
    return _made_columns(queries, node, scope, 0) if dialect in _HIVE_DIALECTS and isinstance(node, exp.Func) else None


def _made_columns(queries: Queries, call: Node, scope: Scope, count: int) -> Members | None:
    """Under their own names, where the function and its arguments tell them apart. `count` is that of the aliases."""
    name, arguments = function_name(call), list(call.iter_expressions())
    if name == "stack" and arguments and arguments[0].is_int and int(arguments[0].name) > 0:
        width = -(-(len(arguments) - 1) // int(arguments[0].name))
        values = [queries.field(one, scope) for one in arguments[1:]]
        return tuple(either(values[index::width])._replace(name=f"col{index}") for index in range(width))
    if name.startswith("inline") and arguments:
        value = queries.field(arguments[0], scope)
        return value.members or (tuple(Field(None, value.origins) for _ in range(count)) or (Star(value.origins),))
    if name.startswith(("explode", "posexplode")) and arguments:
        position = [Field("pos", queries.origins(arguments[:1], scope))] * name.startswith("pos")
        return (*position, *_elements(queries, arguments[0], scope, count - len(position), spreads=False))
    if isinstance(call, exp.Unnest):
        if len(arrays := call.expressions) == 1:
            return _elements(queries, arrays[0], scope, count, spreads=True)
        made = [one for array in arrays for one in _elements(queries, array, scope, 0, spreads=len(arrays) < count)]
        return tuple(made) if len(made) == count else (Star(gap("the columns of an UNNEST cannot be matched")),)
    if name.endswith(("each", "each_text")) and arguments and function_name(arguments[0]) in _OBJECT_BUILDERS:
        values = [queries.field(one, scope) for one in arguments[0].iter_expressions()]
        return either(values[::2])._replace(name="key"), either(values[1::2])._replace(name="value")
    return None


def _elements(queries: Queries, value: Node, scope: Scope, count: int, *, spreads: bool) -> Members:
    """The keys and the values of a map, or else the elements of an array, whose fields `spreads` makes columns."""
    parts = list(value.iter_expressions())
    if function_name(value) in _MAPS and len(parts) == 2:
        keys, values = (queries.field(one, scope) for one in parts)
        return keys._replace(name="key"), values._replace(name="value")
    whole = queries.field(value, scope)
    if spreads and whole.members:
        return whole.members
    if count > 1 and len(whole.origins) > 1 and not isinstance(value, exp.Column) and _builds(value):
        return (Star(gap("the columns that a generator makes of this value cannot be told apart")),)
    if spreads and not count:
        return (Star(whole.origins),) if value.parent and len(value.parent.expressions) == 1 else (whole,)
    return (whole._replace(name="col"),) if count <= 1 else tuple(Field(None, whole.origins) for _ in range(count))


def _builds(value: Node) -> bool:
    return any(function_name(one).startswith(("map", "varmap", "zip", "struct")) for one in value.find_all(exp.Func))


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
    if not name.startswith(_ONE_VALUE_CALLS) or "table" in name.removeprefix("string_to_table"):
        return []
    if name.startswith("json"):
        return [alias or name, "key", "value"] if "each" in name else [alias or name, "value"]
    return [alias] if alias and dialect not in ("trino", "presto") else []
