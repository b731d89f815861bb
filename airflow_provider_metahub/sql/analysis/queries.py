"""Following columns through the queries of one statement. The syntax tree is only read, so it can be used again."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from airflow_provider_metahub.sql.analysis import expressions, select_list, structs, targets
from airflow_provider_metahub.sql.analysis.from_clause import add_joins, add_source, matched
from airflow_provider_metahub.sql.analysis.generators import report_hidden_tables
from airflow_provider_metahub.sql.analysis.pivots import pivoted
from airflow_provider_metahub.sql.analysis.relations import Field, Members, Origins, Relation, Table, either, stacked
from airflow_provider_metahub.sql.analysis.scopes import Scope, Source
from airflow_provider_metahub.sql.analysis.session import Session
from airflow_provider_metahub.sql.analysis.table_references import find_references, name_of, word_of
from airflow_provider_metahub.sql.analysis.understood import unknown_clause
from airflow_provider_metahub.sql.limits import Budget
from airflow_provider_metahub.sql.names import Location, UnreadableError
from airflow_provider_metahub.sql.platforms import stored_spelling
from airflow_provider_metahub.sql.steps import Node


class Queries:
    def __init__(self, tree: Node, session: Session, budget: Budget) -> None:
        self.session = session
        self.budget = budget
        self.references = find_references(tree, session.rules.dialect)
        self.tables: dict[int, Table] = {}
        # The table of each assignment in a MySQL UPDATE of several, by the assignment's id.
        self.owners: dict[int, Node] = {}
        self._unnamed: set[int] = set()
        self._ctes: dict[int, Relation] = {}
        self._members: dict[tuple[int, Scope], Members] = {}

    def look_up(self, node: Node, *, is_written: bool = False) -> Table | None:
        """The table that a node names, if it is one."""
        try:
            name = name_of(node, self.session.rules.dialect)
        except UnreadableError as error:
            self.session.report(str(error))
            self._unnamed.add(id(node))
            return None
        if name is None:
            return None
        session = self.session
        table = session.file(name) if isinstance(name, Location) else session.table(name, is_written=is_written)
        self.tables[id(node)] = table
        return table

    def mark_reads(self, skipped: Iterable[Node] = ()) -> None:
        ids = {id(node) for node in skipped}
        for node in self.references.tables:
            if id(node) not in ids and (table := self.look_up(node)):
                table.read = True
            elif id(node) not in ids and isinstance(node, exp.Table):
                report_hidden_tables(self, node.this)
        for call in self.references.functions:
            report_hidden_tables(self, call)

    def named_rows(self, node: Node) -> Relation | None:
        """The columns of the table or CTE that a node names; None for a table function."""
        if cte := self.references.ctes.get(id(node)):
            return self._ctes.get(id(cte)) or Relation.unknown(f"CTE {cte.alias} cannot be followed")
        if id(node) in self._unnamed:
            return Relation.unknown("a table's name is not written out")
        table = self.tables.get(id(node))
        return table.rows() if table else None

    def rows(self, node: Node, outer: Scope | None = None) -> Relation:
        self.budget.check()
        self.define_ctes(node, outer)
        if problem := unknown_clause(node):
            return Relation.unknown(problem)
        if isinstance(node, exp.Select):
            return self._selected(node, self.scope_of(node, outer))
        if isinstance(node, exp.SetOperation):
            return self._set_operation(node, outer)
        if isinstance(node, exp.Values):
            return self._values(node, Scope(outer))
        if isinstance(node, exp.Subquery | exp.Paren) and not (node.args.get("joins") or node.args.get("pivots")):
            return self.rows(node.this, outer)
        scope = Scope(outer)
        if isinstance(node, exp.Table | exp.Subquery):
            add_source(self, node, scope)
            return scope.rows
        if isinstance(node, exp.Pivot) and node.this:
            add_source(self, node.this, scope)
            return pivoted(self, node, Source(scope.rows))
        return self._returned_rows(node, scope)

    def define_ctes(self, node: Node, outer: Scope | None = None) -> None:
        clause = node.args.get("with_")
        for cte in clause.expressions if clause else []:
            if cte.args.get("scalar"):
                continue
            names = self.alias_columns(cte)
            if isinstance(cte.this, exp.Union) and any(self._means(table, cte) for table in cte.find_all(exp.Table)):
                self._define_recursive(cte, names, outer)
            else:
                self._ctes[id(cte)] = self.rows(cte.this, outer).renamed(names)

    def scope_of(self, select: Node, outer: Scope | None) -> Scope:
        scope = Scope(outer)
        if clause := select.args.get("from_"):
            add_source(self, clause.this, scope)
        add_joins(self, select, scope)
        if match := select.args.get("match"):
            source, scope = matched(self, match, scope), Scope(outer)
            scope.add(source)
        scope.qualified = self._qualified_columns(select)
        if self.session.rules.dialect == "clickhouse":
            scope.definitions = _definitions(select)
        # Spark's `GROUP BY window(ts, ...)` makes a column of that name.
        for key in select.args["group"].expressions if select.args.get("group") else []:
            if isinstance(key, exp.Anonymous) and key.name.lower() in ("window", "session_window"):
                scope.proven.extend([Field(key.name, self.origins([key], scope))])
        scope.windows = {window.name.lower(): window for window in select.args.get("windows") or []}
        return scope

    def project(self, nodes: Iterable[Node], scope: Scope, *, defines_aliases: bool = True) -> Relation:
        return select_list.project(self, nodes, scope, defines_aliases=defines_aliases)

    def field(self, node: Node, scope: Scope) -> Field:
        return select_list.field(self, node, scope)

    def origins(self, nodes: Iterable[Node], scope: Scope) -> Origins:
        return expressions.origins_of(self, nodes, scope)

    def members(self, node: Node, scope: Scope) -> Members:
        """Remembered, since each level of a nested expression asks again."""
        if (key := (id(node), scope)) not in self._members:
            self._members[key] = structs.members_of(self, node, scope)
        return self._members[key]

    def alias_columns(self, node: Node) -> list[str]:
        alias = node.args.get("alias")
        return [self.column_name(column) for column in alias.columns] if isinstance(alias, exp.TableAlias) else []

    def column_name(self, node: Node) -> str:
        if type(node) is exp.Identifier:
            return stored_spelling(node.args["this"], node.args.get("quoted", False), self.session.rules.column_case)
        identifier = node.this if isinstance(node, exp.Column | exp.ColumnDef) else node
        return self.session.column_name(word_of(identifier))

    def _selected(self, select: Node, scope: Scope) -> Relation:
        rows, kind = self.project(select.expressions, scope), select.args.get("kind")
        if excluded := select.args.get("exclude"):
            rows = rows.without(column.name for column in excluded)
        if select.args.get("for_") and select.args["for_"].text("kind").upper() in ("XML", "JSON"):
            return Relation([Field(None, rows.all_origins())])
        self.session.has_structs |= kind == "STRUCT"
        if kind == "VALUE" and len(rows.items) == 1 and isinstance(value := rows.items[0], Field):
            rows = Relation(value.members or [value._replace(name=None)])
            rows.value = value
        return rows

    def _qualified_columns(self, select: Node) -> Iterator[tuple[str, str]]:
        for node in select.walk(prune=lambda each: each is not select and isinstance(each, exp.Query)):
            if isinstance(node, exp.Column) and node.table and not node.db and isinstance(node.this, exp.Identifier):
                yield node.table, self.column_name(node)

    def _means(self, table: Node, cte: Node) -> bool:
        return self.references.ctes.get(id(table)) is cte

    def _define_recursive(self, cte: Node, names: list[str], outer: Scope | None) -> None:
        """Start from the anchor, and go round until no column gains an origin."""
        anchor = cte.this
        while isinstance(anchor, exp.SetOperation):
            anchor = anchor.this
        previous, rows = None, self.rows(anchor, outer).renamed(names)
        while previous is None or rows.items != previous.items:
            previous = self._ctes[id(cte)] = rows
            rows = self.rows(cte.this, outer).renamed(names)

    def _set_operation(self, node: Node, outer: Scope | None) -> Relation:
        # A long chain of UNIONs is as deep as it is long.
        chain = [node]
        while isinstance(chain[-1].this, exp.SetOperation):
            chain.append(chain[-1].this)
            self.define_ctes(chain[-1], outer)
        branches = [self.rows(chain[-1].this, outer)]
        for operation in reversed(chain):
            if operation.args.get("on") or operation.side == "LEFT" or operation.kind == "INNER":
                return Relation.unknown("a set operation that leaves columns out is not understood")
            # EXCEPT only removes rows.
            if not isinstance(operation, exp.Except):
                branches.append(self.rows(operation.expression, outer))
            if operation.args.get("by_name") and not isinstance(operation, exp.Except):
                branches = [stacked(branches[:-1]).stacked_by_name(branches[-1])]
        return stacked(branches)

    def _values(self, node: Node, scope: Scope) -> Relation:
        rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
        columns = zip(*rows, strict=False)
        return Relation(
            either([self.field(value, scope) for value in values if type(value) is not exp.Literal])._replace(
                name=f"col{number - 1}" if self.session.rules.dialect == "duckdb" else f"column{number}"
            )
            for number, values in enumerate(columns, 1)
        )

    def _returned_rows(self, node: Node, scope: Scope) -> Relation:
        """What RETURNING gives a CTE."""
        if not isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge):
            return Relation.unknown("a source of rows is not understood")
        returning = node.args.get("returning")
        is_joined = isinstance(node, exp.Update | exp.Delete)
        written = targets.target_nodes(node, self.owners)
        for source in targets.entries(node) if is_joined else [*written, *filter(None, [node.args.get("using")])]:
            add_source(self, source, scope)
        if written and (rows := self.named_rows(written[0])):
            for name in (one for one in ("inserted", "deleted", "old", "new") if not scope.source([one])):
                scope.add(Source(rows, name), visible=False)
        return self.project(returning.expressions if returning else [], scope)


def _definitions(select: Node) -> dict[str, Node]:
    """The aliases that a ClickHouse query gives anywhere, and the values that it or a query around it names by WITH."""
    found, query = dict[str, Node](), select
    while query:
        found = {cte.alias.lower(): cte.this for cte in query.ctes if cte.args.get("scalar")} | found
        query = query.parent_select
    own = select.walk(prune=lambda each: each is not select and isinstance(each, exp.Query | exp.Join | exp.With))
    return found | {each.alias.lower(): each.this for each in own if isinstance(each, exp.Alias)}
