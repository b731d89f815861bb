"""Which tables an INSERT, UPDATE, DELETE or MERGE changes."""

from collections.abc import Mapping

from sqlglot import exp

from airflow_provider_metahub.sql.analysis.table_references import References
from airflow_provider_metahub.sql.steps import Node

Owners = Mapping[int, Node]


def entries(writer: Node) -> list[Node]:
    """The FROM entries of an UPDATE or DELETE, each with its joins hanging from it."""
    clause = writer.args.get("from_")
    using = writer.args.get("using") or []
    others = [*([clause.this] if clause else []), *(using if isinstance(using, list) else [using])]
    if writer.this and not _entry_named(writer.this, _flattened(others)):
        return [writer.this, *others]
    return others


def target_nodes(writer: Node, owners: Owners) -> list[Node]:
    """T-SQL and MySQL name the target by an alias from the FROM clause; MySQL can change several tables at once."""
    if not isinstance(writer, exp.Update | exp.Delete):
        target = writer.this.this if isinstance(writer.this, exp.Schema) else writer.this
        return [target] if isinstance(target, exp.Table) else []
    if isinstance(writer, exp.Update):
        nodes = [assignment_target(writer, assignment, owners) for assignment in writer.expressions]
    else:
        candidates = _flattened(entries(writer))
        nodes = [_entry_named(node, candidates) or node for node in writer.args.get("tables") or [writer.this]]
    return list({id(node): node for node in nodes if isinstance(node, exp.Table | exp.Subquery)}.values())


def assignment_target(update: Node, assignment: Node, owners: Owners) -> Node:
    if id(assignment) in owners:
        return owners[id(assignment)]
    qualifier = assignment.this.table.lower() if isinstance(assignment.this, exp.Column) else ""
    joined = (node for node in joined_targets(update) if qualifier and node.alias_or_name.lower() == qualifier)
    target = next(joined, update.this)
    return _entry_named(target, _flattened(entries(update))) or target


def joined_targets(update: Node) -> list[Node]:
    """The entries before SET, any of which MySQL can change."""
    return _flattened([update.this])


def mentions(writer: Node, owners: Owners) -> list[Node]:
    """The nodes that name a target, or its alias, and so are not reads."""
    aliases = [writer.this, *(writer.args.get("tables") or [])]
    sources = entries(writer) if isinstance(writer, exp.Update | exp.Delete) else []
    return [
        *target_nodes(writer, owners),
        *(node for node in aliases if node and all(node is not each for each in sources)),
    ]


def view_behind(node: Node, references: References) -> Node | None:
    """The query of a CTE or a derived table, through which T-SQL changes a table."""
    view = references.ctes.get(id(node)) or (node if isinstance(node, exp.Subquery) else None)
    return view.this.unnest() if view else None


def tables_behind(view: Node, references: References, depth: int = 20) -> list[Node]:
    clause = view.args.get("from_") if depth else None
    nodes = _flattened([clause.this, *(join.this for join in view.args.get("joins") or [])]) if clause else []
    views = [view_behind(node, references) for node in nodes]
    behind = (
        tables_behind(one, references, depth - 1) if one else [node]
        for node, one in zip(nodes, views, strict=True)
        if one is not view
    )
    return [table for tables in behind for table in tables if isinstance(table, exp.Table)]


def _flattened(nodes: list[Node]) -> list[Node]:
    return [
        each for node in nodes for each in (node, *_flattened([join.this for join in node.args.get("joins") or []]))
    ]


def _entry_named(node: Node, candidates: list[Node]) -> Node | None:
    if not isinstance(node, exp.Table) or node.alias:
        return None
    others = [other for other in candidates if other is not node]
    by_alias = (other for other in others if not node.db and other.alias.lower() == node.name.lower())
    by_name = (other for other in others if isinstance(other, exp.Table) and _same_table(node, other))
    return next(by_alias, None) or next(by_name, None)


def _same_table(first: Node, second: Node) -> bool:
    same_schema = first.db.lower() in ("", second.db.lower())
    # With another alias it is a self-join, which T-SQL alone would take for the target.
    return bool(first.name.lower() == second.name.lower() and same_schema and not second.alias)
