"""BigQuery and Redshift read an array by a path, as in `FROM o.items`, which looks like the name of a table."""

from collections.abc import Iterator

from sqlglot import exp

from airflow_provider_metahub.sql.steps import Node

_STATEMENTS = (exp.Select, exp.Update, exp.Delete, exp.Merge)


def unnest_array_paths(tree: Node, dialect: str) -> None:
    """sqlglot does this only for a join without a condition, and only within one query."""
    entries = list(tree.find_all(exp.Table, exp.Subquery, exp.Unnest))
    names = set(map(_name, entries))
    qualified = [entry for entry in entries if isinstance(entry, exp.Table) and entry.db]
    paths = {id(table): table for table in qualified if _root(table) in names and _may_be_path(table, dialect)}
    # In `stg.a AS stg JOIN stg.b`, the first name shows that the second is a table too.
    schemas = {_root(table) for table in qualified if id(table) not in paths}
    for table in paths.values():
        if _root(table) not in schemas:
            alias = exp.TableAlias(columns=[exp.to_identifier(table.alias_or_name)])
            column = table.to_column().unalias()
            table.replace(exp.Unnest(expressions=[column], alias=alias, joins=table.args.get("joins")))


def _may_be_path(table: Node, dialect: str) -> bool:
    clause = table.parent
    if table.meta.get("quoted_table") or not isinstance(clause, exp.From | exp.Join):
        return False
    has_condition = clause.args.get("using") or clause.args.get("on") not in (None, exp.true())
    if dialect == "redshift" and has_condition:
        return False
    return _root(table) in map(_name, _entries_before(clause))


def _entries_before(clause: Node) -> Iterator[Node]:
    """The FROM entries to the left of a clause, and those of the statements around it."""
    while statement := clause.parent:
        if isinstance(statement, _STATEMENTS) and clause.arg_key not in ("from_", "with_", "using"):
            joins = (statement.args.get("joins") or [])[: clause.index if clause.arg_key == "joins" else None]
            yield from (each.this for each in (statement, statement.args.get("from_"), *joins) if each and each.this)
            if isinstance(statement, exp.Merge):
                yield statement.args["using"]
        clause = statement


def _name(entry: Node) -> str:
    aliases = entry.alias_column_names if isinstance(entry, exp.Unnest) else []
    return str(aliases[0] if aliases else entry.alias_or_name).lower()


def _root(table: Node) -> str:
    return str(table.parts[0].name.lower())
