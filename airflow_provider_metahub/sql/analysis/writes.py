"""The columns that an INSERT, UPDATE or MERGE fills."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from airflow_provider_metahub.sql.analysis import placement
from airflow_provider_metahub.sql.analysis.from_clause import add_source
from airflow_provider_metahub.sql.analysis.queries import Queries
from airflow_provider_metahub.sql.analysis.relations import NOTHING, Field, Origin, Relation, Star, Table, gap
from airflow_provider_metahub.sql.analysis.scopes import Scope, Source
from airflow_provider_metahub.sql.analysis.targets import assignment_target, entries
from airflow_provider_metahub.sql.analysis.understood import unknown_clause
from airflow_provider_metahub.sql.analysis.written_tables import Target
from airflow_provider_metahub.sql.steps import Node

_UNTRACED = "a column that is written through a query cannot be traced to its table"


def written_rows(queries: Queries, target: Target) -> list[Relation]:
    """What one writer puts into one of its targets, under the target's column names."""
    writer, node, table, view = target
    if view is None:
        return _written_rows(queries, writer, node, table)
    shown = queries.named_rows(node) or queries.rows(view).renamed(queries.alias_columns(node))
    stand_in = Table("", table.label, columns=[one.name if isinstance(one, Field) else None for one in shown.items])
    return [_behind(rows, shown, table) for rows in _written_rows(queries, writer, node, stand_in)]


def _behind(rows: Relation, view: Relation, table: Table) -> Relation:
    """Under the names that the table has for the view's columns."""
    items: list[Field | Star] = [*rows.stars]
    for field in rows.fields:
        own = [one for one in view.origins_of(field.name or "") if isinstance(one, Origin)]
        is_plain = len(own) == 1 and own[0].version.table is table
        items.append(field._replace(name=own[0].column) if is_plain else Star(gap(_UNTRACED)))
    return Relation(items)


def _written_rows(queries: Queries, writer: Node, target: Node, table: Table) -> list[Relation]:
    if writer.parent is not None:
        queries.define_ctes(writer)
    if problem := unknown_clause(writer):
        return [Relation.unknown(problem)]
    if isinstance(writer, exp.Insert):
        return list(_insert(queries, writer, target, table))
    if isinstance(writer, exp.Merge):
        return list(_merge(queries, writer, table))
    if isinstance(writer, exp.Update):
        own = [each for each in writer.expressions if assignment_target(writer, each, queries.owners) is target]
        scope = _scope(queries, entries(writer))
        if id(target) in queries.tables:
            _prove_assigned(queries, own, table.rows(), scope)
        return [_assigned(queries, own, scope)]
    return []


def _insert(queries: Queries, insert: Node, target: Node, table: Table) -> Iterator[Relation]:
    rows = _inserted_rows(queries, insert)
    partition = insert.args.get("partition") or target.args.get("partition")
    keys = partition.expressions if partition else []
    listed = [queries.column_name(column) for column in insert.this.expressions] or queries.alias_columns(target)
    if listed:
        dynamic = [queries.column_name(key) for key in keys if isinstance(key, exp.Column)]
        rows = placement.into_listed(rows, list(dict.fromkeys(listed + dynamic)))
    elif insert.args.get("by_name"):
        rows = placement.into_same_names(rows, table)
    else:
        fixed = [key.this.name for key in keys if isinstance(key, exp.EQ)]
        rows = placement.into_all(rows, table, may_be_short=queries.session.rules.short_inserts, fixed=fixed)
    yield rows
    if conflict := insert.args.get("conflict"):
        yield _assigned(queries, conflict.expressions, _conflict_scope(queries, insert, target, table, rows))


def _inserted_rows(queries: Queries, insert: Node) -> Relation:
    body = insert.expression or insert.args.get("source")
    parent = insert.find_ancestor(exp.MultitableInserts)
    if parent is None:
        return queries.rows(body) if body else Relation()
    shared = Scope()
    source = parent.args["source"]
    if isinstance(source, exp.Table | exp.Subquery):
        add_source(queries, source, shared)
    else:
        shared.add(Source(queries.rows(source)))
    if isinstance(body, exp.Select) and not body.args.get("from_"):
        return queries.project(body.expressions, shared)
    return queries.rows(body, shared) if body else shared.rows


def _conflict_scope(queries: Queries, insert: Node, target: Node, table: Table, rows: Relation) -> Scope:
    body = insert.expression
    is_mysql = queries.session.rules.dialect == "mysql"
    # MySQL's update also sees the tables of the SELECT.
    scope = queries.scope_of(body, None) if is_mysql and isinstance(body, exp.Select) else Scope()
    stored = table.rows()
    scope.add(Source(stored, target.alias or target.name))
    _prove_assigned(queries, insert.args["conflict"].expressions, stored, scope)
    # A column that the INSERT leaves out has its default there.
    scope.add(Source(rows, "excluded", arguments=NOTHING), visible=False)
    if isinstance(body, exp.Values):
        names = queries.alias_columns(body)
        new = queries.rows(body).renamed(names) if names else rows
        scope.add(Source(new, body.alias, arguments=NOTHING), visible=bool(names))
    return scope


def _merge(queries: Queries, merge: Node, table: Table) -> Iterator[Relation]:
    source = _scope(queries, [merge.args["using"]])
    both = _scope(queries, [merge.this.this if isinstance(merge.this, exp.Schema) else merge.this, merge.args["using"]])
    for when in merge.args["whens"].expressions:
        action = when.args["then"]
        if isinstance(action, exp.Update):
            assignments = action.args.get("expressions")
            if isinstance(assignments, list) and assignments and not isinstance(assignments[0], exp.Star):
                yield _assigned(queries, assignments, both)
            else:
                yield placement.into_same_names(source.rows, table)
        elif isinstance(action, exp.Insert):
            yield _merge_insert(queries, action, source, table)
        elif not isinstance(action, exp.Var | exp.Delete):
            yield Relation.unknown("an action of a MERGE is not understood")


def _merge_insert(queries: Queries, insert: Node, source: Scope, table: Table) -> Relation:
    values = insert.expression or None
    if values is None and (insert.this is None or isinstance(insert.this, exp.Star)):
        return placement.into_same_names(source.rows, table)
    # With no values it is BigQuery's INSERT ROW.
    rows = source.rows if values is None else queries.project(_members(values), source)
    if isinstance(insert.this, exp.Tuple | exp.Paren):
        return placement.into_listed(rows, [queries.column_name(column) for column in _members(insert.this)])
    return placement.into_all(rows, table, may_be_short=queries.session.rules.short_inserts)


def _prove_assigned(queries: Queries, assignments: Iterable[Node], target: Relation, scope: Scope) -> None:
    """The target has the columns that it assigns, so an unqualified one on the right can be no other table's."""
    columns = (each.this for each in assignments if isinstance(each.this, exp.Column) and not each.this.table)
    scope.proven.extend(field for column in columns if (field := target.find(queries.column_name(column))))


def _assigned(queries: Queries, assignments: Iterable[Node], scope: Scope) -> Relation:
    rows = Relation()
    for assignment in assignments:
        left, right = assignment.this, assignment.expression
        if not isinstance(assignment, exp.EQ):
            rows.extend(Relation.unknown("an assignment is not understood").items)
        elif isinstance(left, exp.Tuple):
            is_query = isinstance(right, exp.Query)
            values = queries.rows(right, scope) if is_query else queries.project(_members(right), scope)
            rows.extend(placement.into_listed(values, [queries.column_name(each) for each in left.expressions]).items)
        elif column := left.find(exp.Column):
            name = _assigned_column(queries, column, scope)
            earlier = rows.known(name)
            rows = rows.without([name]) if earlier else rows
            origins = queries.origins([right], scope)
            rows.extend([Field(name, origins | earlier.origins if earlier else origins)])
        else:
            rows.extend(
                Relation.unknown("an assignment is not understood").items if not left.find(exp.Parameter) else ()
            )
    return rows


def _assigned_column(queries: Queries, column: Node, scope: Scope) -> str:
    """In `t.a` and `t.a.field`, but also in `a.field`, it is a."""
    parts = [queries.column_name(part) for part in column.parts]
    if len(parts) == 1 or queries.session.rules.dialect in ("mysql", "tsql", "oracle"):
        return parts[-1]
    return parts[next((length for length in range(len(parts) - 1, 0, -1) if scope.source(parts[:length])), 0)]


def _members(node: Node) -> list[Node]:
    return [node.this] if isinstance(node, exp.Paren) else list(node.expressions)


def _scope(queries: Queries, nodes: Iterable[Node]) -> Scope:
    scope = Scope()
    for node in nodes:
        add_source(queries, node, scope)
    return scope
