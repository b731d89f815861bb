"""Whether a script names a column anywhere, also in a filter or a join, where that gives no edge."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from airflow_provider_metahub.sql.steps import Create, Node, Run, Statement, Transfer


def mentions(statements: Iterable[Statement], table: str, column: str, *, counts_bare: bool) -> bool:
    """`table` is a last name. With `counts_bare`, a column that names no table is taken to be this table's."""
    return any(_is_named(tree, table.lower(), column.lower(), counts_bare) for tree in _trees(statements))


def _trees(statements: Iterable[Statement]) -> Iterator[Node]:
    for step in (step for statement in statements for step in statement.steps):
        inner = step.source if isinstance(step, Transfer) else step
        if isinstance(inner, Run):
            yield inner.tree
        elif isinstance(inner, Create) and inner.query is not None:
            yield inner.query


def _is_named(tree: Node, table: str, column: str, counts_bare: bool) -> bool:
    tables, derived = list(tree.find_all(exp.Table)), {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    if not (own := {one.alias_or_name.lower() for one in tables if one.name.lower() == table}):
        return False
    others = {one.alias_or_name.lower() for one in tables if one.name.lower() not in (table, *derived)}
    is_alias = any(one.alias.lower() == column for one in tree.find_all(exp.Alias))
    for one in (one for one in tree.find_all(exp.Column) if one.name.lower() == column and not _is_assigned(one)):
        if one.table.lower() in own or (counts_bare and not is_alias and one.table.lower() not in others):
            return True
    return any(one.name.lower() == column for join in tree.find_all(exp.Join) for one in join.args.get("using") or ())


def _is_assigned(column: Node) -> bool:
    """As the target of an UPDATE's SET, or of a MERGE's INSERT."""
    parent = column.parent
    if isinstance(parent, exp.EQ):
        return column.arg_key == "this" and parent.arg_key == "expressions" and isinstance(parent.parent, exp.Update)
    return isinstance(parent, exp.Tuple) and parent.arg_key == "this" and isinstance(parent.parent, exp.Insert)
