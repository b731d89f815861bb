"""Which tables an INSERT, UPDATE, DELETE or MERGE changes."""

from sqlglot import exp

from airflow_provider_metahub.sql.analysis.table_references import References
from airflow_provider_metahub.sql.steps import Node


def entries(writer: Node) -> list[Node]:
    """The FROM entries of an UPDATE or DELETE, each with its joins hanging from it."""
    clause = writer.args.get("from_")
    using = writer.args.get("using") or []
    others = [*([clause.this] if clause else []), *(using if isinstance(using, list) else [using])]
    if writer.this and not _entry_named(writer.this, _flattened(others)):
        return [writer.this, *others]
    return others


def target_nodes(writer: Node) -> list[Node]:
    """T-SQL and MySQL name the target by an alias from the FROM clause; MySQL can change several tables at once."""
    if not isinstance(writer, exp.Update | exp.Delete):
        target = writer.this.this if isinstance(writer.this, exp.Schema) else writer.this
        return [target] if isinstance(target, exp.Table) else []
    if isinstance(writer, exp.Update):
        nodes = [assignment_target(writer, assignment) for assignment in writer.expressions]
    else:
        candidates = _flattened(entries(writer))
        nodes = [_entry_named(node, candidates) or node for node in writer.args.get("tables") or [writer.this]]
    return list({id(node): node for node in nodes if isinstance(node, exp.Table)}.values())


def assignment_target(update: Node, assignment: Node) -> Node:
    qualifier = assignment.this.table.lower() if isinstance(assignment.this, exp.Column) else ""
    joined = (node for node in _flattened([update.this]) if node.alias_or_name.lower() == qualifier)
    target = next(joined, update.this)
    return _entry_named(target, _flattened(entries(update))) or target


def mentions(writer: Node) -> list[Node]:
    """The nodes that name a target, or its alias, and so are not reads."""
    aliases = [writer.this, *(writer.args.get("tables") or [])]
    sources = entries(writer) if isinstance(writer, exp.Update | exp.Delete) else []
    return [*target_nodes(writer), *(node for node in aliases if node and all(node is not each for each in sources))]


def through_cte(node: Node, references: References) -> Node:
    """T-SQL changes a table through a CTE over it."""
    while (cte := references.ctes.get(id(node))) and (clause := cte.this.args.get("from_")):
        if references.ctes.get(id(clause.this)) is cte:
            break
        node = clause.this
    return node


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
