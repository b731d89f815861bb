"""The tables that a statement writes. A write whose table cannot be told is a problem."""

from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp

from airflow_provider_metahub.sql.analysis import targets
from airflow_provider_metahub.sql.analysis.queries import Queries
from airflow_provider_metahub.sql.analysis.relations import Origin, Relation, Table
from airflow_provider_metahub.sql.steps import Node

Guard = Callable[[Callable[[], list[Relation]]], list[Relation]]


class Target(NamedTuple):
    """`node` names it in the writer. `view` is the query through which it is written, if there is one."""

    writer: Node
    node: Node
    table: Table
    view: Node | None = None


def written_tables(queries: Queries, guarded: Guard) -> list[Target]:
    """Also marks all other tables as read. `guarded` follows columns without raising."""
    references, session = queries.references, queries.session
    writers = [
        one for one in references.writers if not isinstance(one, exp.Into) and not isinstance(one.this, exp.Directory)
    ]
    for update in (one for one in writers if isinstance(one, exp.Update) and session.rules.dialect == "mysql"):
        _find_owners(queries, update)
    queries.mark_reads(skipped=[node for each in references.writers for node in targets.mentions(each, queries.owners)])
    found: list[Target] = []
    for writer in writers:
        before = len(found), session.problem_count
        for node in targets.target_nodes(writer, queries.owners):
            is_view = session.rules.dialect == "tsql" or isinstance(node, exp.Subquery)
            view = targets.view_behind(node, references) if is_view else None
            if (
                table := _behind(queries, writer, node, view, guarded)
                if view
                else queries.look_up(node, is_written=True)
            ):
                table.read |= isinstance(writer.parent, exp.CTE) and bool(writer.args.get("returning"))
                found.append(Target(writer, node, table, view))
        if before == (len(found), session.problem_count):
            session.report("the table that it writes cannot be told")
        if before[0] == len(found):
            session.last_unseen = session.statement
    return found


def _find_owners(queries: Queries, update: Node) -> None:
    """MySQL assigns a bare name in whichever of its tables has it."""
    nodes = [
        one for one in targets.joined_targets(update) if one.key == "table" and id(one) not in queries.references.ctes
    ]
    bare = [one for one in update.expressions if isinstance(one.this, exp.Column) and not one.this.table]
    if not (bare and update.this.args.get("joins")):
        return
    tables = [(node, table) for node in nodes if (table := queries.look_up(node))]
    for assignment in bare:
        name = queries.column_name(assignment.this)
        owners = [node for node, table in tables if table.rows().known(name)]
        owners = owners or [node for node, table in tables if table.rows().assumed(name)]
        if len(owners) > 1:
            queries.session.report(f"column {name} was taken to be in the first of the tables that are updated")
            queries.session.doubtful.update(table.urn for _, table in tables if table.known_columns is None)
        if owners:
            queries.owners[id(assignment)] = owners[0]


def _behind(queries: Queries, writer: Node, node: Node, view: Node, guarded: Guard) -> Table | None:
    """Of several tables behind a view, the one that has the first column that is assigned."""
    tables = [queries.tables.get(id(one)) for one in targets.tables_behind(view, queries.references)]
    if len(set(tables)) <= 1 or not isinstance(writer, exp.Update):
        return tables[0] if len(set(tables)) == 1 else None

    def shown() -> list[Relation]:
        queries.define_ctes(writer)
        return [queries.named_rows(node) or queries.rows(view).renamed(queries.alias_columns(node))]

    origins = guarded(shown)[0].origins_of(writer.expressions[0].this.name)
    owners = {one.version.table for one in origins if isinstance(one, Origin)}
    queries.session.doubtful.update(table.urn for table in tables if table and not owners and not table.known_columns)
    return owners.pop() if len(owners) == 1 else None
