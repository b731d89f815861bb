"""Playing a script's steps against a session."""

from collections.abc import Callable, Iterable
from functools import partial

from sqlglot import exp

from airflow_provider_metahub.sql import steps as kinds
from airflow_provider_metahub.sql.analysis import placement
from airflow_provider_metahub.sql.analysis.effects import effect_of, empties
from airflow_provider_metahub.sql.analysis.queries import Queries
from airflow_provider_metahub.sql.analysis.relations import Field, Relation, Table
from airflow_provider_metahub.sql.analysis.session import Session
from airflow_provider_metahub.sql.analysis.table_references import name_of
from airflow_provider_metahub.sql.analysis.writes import written_rows
from airflow_provider_metahub.sql.analysis.written_tables import written_tables
from airflow_provider_metahub.sql.bugs import log_bug
from airflow_provider_metahub.sql.limits import Budget, LimitError
from airflow_provider_metahub.sql.names import Location, Name, UnreadableError, Word
from airflow_provider_metahub.sql.steps import Effect, Node

# Some other drivers report 0 for a count that they do not know.
_COUNTING_DIALECTS = ("mysql", "oracle", "postgres", "redshift", "snowflake", "sqlite", "tsql")


class Runner:
    def __init__(self, session: Session, budget: Budget) -> None:
        self._session = session
        self._budget = budget
        self._tables_only = ""
        self._row_count: int | None = None

    def play(self, statements: Iterable[kinds.Statement]) -> None:
        for statement in statements:
            self._session.statement, self._tables_only = statement.number, statement.tables_only
            self._session.branch = statement.branch
            self._row_count = statement.row_count if self._session.rules.dialect in _COUNTING_DIALECTS else None
            for step in statement.steps:
                try:
                    self._play(step)
                except UnreadableError as error:
                    self._play(kinds.Problem(str(error)))
                # The boundary to sqlglot's trees, whose shapes are many and change between versions.
                except Exception as error:  # noqa: BLE001
                    self._session.report(f"it could not be followed ({log_bug(error)})")
                    self._session.last_unseen = statement.number

    def _play(self, step: kinds.Step) -> None:
        session = self._session
        match step:
            case kinds.Run():
                self._run(step)
            case kinds.Create():
                self._create(step)
            case kinds.Transfer():
                self._transfer(step)
            case kinds.Change():
                self._change(step)
            case kinds.Drop():
                self._drop_if_certain(step)
            case kinds.Rename(old, new):
                self._rename(session.table(old), new)
            case kinds.Swap(first, second):
                aside = (Word("swapped table", quoted=True),)
                for old, new in ((first, aside), (second, first), (aside, second)):
                    self._rename(session.table(old), new)
            case kinds.Use():
                session.use(step)
            case kinds.Call():
                session.call(step)
            case kinds.Attach():
                session.attach(step)
            case kinds.Declare(variables):
                session.variables.update(name.lower() for name in variables)
            case kinds.Problem():
                session.report(step.message)
                session.last_unseen = session.statement if step.hides_tables else session.last_unseen
                session.is_cut_off |= step.is_limit

    def _affect(self, table: Table, effect: Effect | None, *, is_counted: bool = False) -> None:
        if effect in ("DROP", "TRUNCATE") and (table.is_shard or not self._is_certain(table)):
            # Only a part of the dataset is lost, or it may not be.
            effect = "DELETE"
        if effect:
            table.effects.append((self._session.statement, effect))
            table.counts.append(self._row_count if is_counted else None)

    def _is_certain(self, table: Table) -> bool:
        """Whether this statement runs, at least whenever the script has written the table."""
        return self._session.always_follows(table) if table.branches else not self._session.branch

    def _write(self, table: Table, rows: Relation, *, replacing: bool = False) -> None:
        table.write(self._session.statement, rows, replacing=replacing and self._is_certain(table))
        table.branches.add(self._session.branch)

    def _drop_if_certain(self, step: kinds.Drop) -> None:
        table = self._session.table(step.name)
        is_other = (
            not table.temporary if step.only == "temporary" else step.only and table.created and not table.is_view
        )
        if not is_other and self._is_certain(table):
            self._drop(table)

    def _drop(self, table: Table) -> None:
        self._affect(table, "DROP")
        self._session.drop(table)

    def _columns(self, follow: Callable[[], list[Relation]]) -> list[Relation]:
        """Failing to follow columns never costs the tables."""
        if self._tables_only:
            return [Relation.unknown(self._tables_only)]
        try:
            return follow() or [Relation()]
        except RecursionError:
            reason = "it is nested too deeply"
        except LimitError as error:
            reason = str(error)
        # The same boundary as in play().
        except Exception as error:  # noqa: BLE001
            reason = f"its columns could not be followed ({log_bug(error)})"
        return [Relation.unknown(f"{reason}, so only tables were looked for")]

    def _run(self, step: kinds.Run) -> None:
        session = self._session
        rows = self._execute(step.tree, step.effect)
        if step.procedural or not isinstance(step.tree, exp.Query | exp.Pivot):
            return
        into = step.tree.find(exp.Into) if session.rules.select_into_table else None
        name = name_of(into.this, session.rules.dialect) if into and isinstance(into.this, exp.Table) else None
        if into and name and not isinstance(name, Location):
            self._fill_new(session.create(name, temporary=bool(into.args.get("temporary"))), rows)
        else:
            session.results.append((session.statement, rows))

    def _execute(self, tree: Node, effect: Effect | None = None) -> Relation:
        """Record what a tree reads and writes, and return the rows that it gives."""
        queries = Queries(tree, self._session, self._budget)
        found = written_tables(queries, self._columns)
        for writer in (one for one in queries.references.writers if isinstance(one.this, exp.Directory)):
            self._export(queries, writer)
        rows = self._columns(partial(_result, queries, tree))[0]
        # All parts of a statement see the tables as they were before it.
        written = [self._columns(partial(written_rows, queries, target)) for target in found]
        for (writer, _, table, _), relations in zip(found, written, strict=True):
            # The count is that of the outermost statement alone.
            if self._row_count != 0 or writer is not tree:
                self._affect(table, effect or effect_of(writer), is_counted=writer is tree and len(found) == 1)
            for relation in relations:
                self._write(table, relation, replacing=empties(writer) and not table.is_shard)
        return rows

    def _export(self, queries: Queries, insert: Node) -> None:
        if file := queries.look_up(exp.Table(this=insert.this.this.copy())):
            file.write(self._session.statement, Relation())
            self._affect(file, "INSERT")

    def _create(self, step: kinds.Create) -> None:
        session = self._session
        columns = [session.column_name(word) for word in step.columns]
        model = session.table(name) if (name := step.like or step.clone) else None
        rows = self._execute(step.query) if step.query is not None else None
        if step.if_missing and not step.temporary and session.table(step.name, is_written=True).created:
            return
        table = session.create(step.name, temporary=step.temporary)
        table.is_view, table.may_exist = step.is_view, step.if_missing
        if model and step.clone:
            model.read, rows = True, model.rows()
        if rows is not None:
            self._fill_new(table, rows if step.by_name else rows.renamed(columns), self._effect_of_create(step))
            if step.by_name:
                table.columns[:0] = [name for name in columns if not rows.known(name)]
            return
        table.write(session.statement, Relation())
        declared = [*(model.columns if model else []), *columns]
        # A table that may exist already keeps the columns that the catalog knows.
        if declared and not (step.if_missing and table.known_columns):
            table.columns = declared

    def _effect_of_create(self, step: kinds.Create) -> Effect | None:
        """With IF NOT EXISTS it usually does nothing. Snowflake counts its own message as a row."""
        has_filled = bool(self._row_count) and self._session.rules.dialect != "snowflake"
        return "CREATE" if step.with_data and not step.is_view and (has_filled or not step.if_missing) else None

    def _fill_new(self, table: Table, rows: Relation, effect: Effect | None = "CREATE") -> None:
        # Only PostgreSQL's and MySQL's drivers count the rows of a new table.
        self._affect(table, effect, is_counted=self._session.rules.dialect in ("mysql", "postgres"))
        rows = placement.into_new(rows, table)
        table.columns = [item.name if isinstance(item, Field) else None for item in rows.items]
        table.write(self._session.statement, rows)

    def _transfer(self, step: kinds.Transfer) -> None:
        rows = Relation()
        if isinstance(step.source, kinds.Run):
            rows = self._execute(step.source.tree)
        elif step.source:
            source = self._endpoint(step.source)
            source.read = True
            rows = rows if isinstance(step.source, Location) else source.rows()
        if step.target:
            target = self._endpoint(step.target, is_written=True)
            if isinstance(step.target, Location) or not rows.items:
                rows = Relation()
            elif isinstance(step.source, kinds.Run):
                listed = [self._session.column_name(word) for word in step.columns]
                rows = placement.into_listed(rows, listed) if listed else placement.into_all(rows, target)
            self._write(target, placement.into_same_names(rows, target))
            self._affect(target, step.effect, is_counted=self._session.rules.dialect == "postgres")

    def _endpoint(self, name: Name | Location, *, is_written: bool = False) -> Table:
        session = self._session
        return session.file(name) if isinstance(name, Location) else session.table(name, is_written=is_written)

    def _change(self, step: kinds.Change) -> None:
        table = self._session.table(step.name, is_written=True)
        old, new = (self._session.column_name(word) if word else None for word in step.column)
        table.is_altered |= bool(step.reshaped or old or new)
        table.added_columns += filter(None, [new])
        table.dropped_columns += filter(None, [old])
        if step.reshaped or ((old or new) and self._budget.spent):
            table.columns = [None]
        elif old:
            table.rename_column(old, new)
        elif new and not table.rows().known(new):
            table.columns = [*table.columns, new]
        self._affect(table, step.effect)
        self._write(table, Relation(), replacing=step.effect == "TRUNCATE")

    def _rename(self, table: Table, name: Name) -> None:
        if table.writes:
            self._session.move(table, name)
            return
        self._drop(table)
        successor = self._session.create(name)
        successor.renamed_from = table
        self._fill_new(successor, table.rows())


def _result(queries: Queries, tree: Node) -> list[Relation]:
    if isinstance(tree, exp.Query | exp.Values | exp.Pivot):
        return [queries.rows(tree)]
    queries.define_ctes(tree)
    return []
