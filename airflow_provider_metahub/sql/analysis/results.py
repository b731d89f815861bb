"""What is left when a script has run: lineage between the tables that outlive it."""

from collections.abc import Iterator
from typing import NamedTuple

from airflow_provider_metahub.sql.analysis.relations import Field, Gap, Origin, Origins, Relation, Star, Table
from airflow_provider_metahub.sql.analysis.session import Session
from airflow_provider_metahub.sql.limits import MAX_COLUMN_EDGES, Budget, LimitError


class ColumnEdge(NamedTuple):
    """Values flow from one column to another. `downstream` is None for the result of a bare SELECT."""

    upstream: str
    upstream_column: str
    downstream: str | None
    downstream_column: str


class Summary:
    def __init__(self, session: Session, budget: Budget) -> None:
        self._session = session
        self._budget = budget
        self._has_gaps = False
        self._passed: dict[Origin, set[Origin | Gap]] = {}
        self.written = [table for table in session.tables if table.writes and not (table.temporary or table.dropped)]
        self.outputs = {table.urn for table in self.written}
        self.inputs = {table.urn for table in session.tables if table.read and not table.transient}
        self.inputs |= {t.renamed_from.urn for t in session.tables if t.renamed_from and (t.read or not t.dropped)}
        self.columns: set[ColumnEdge] = set()
        flows = [(table, *write) for table in self.written for write in table.writes]
        for target, statement, rows in [*flows, *((None, *result) for result in session.results)]:
            try:
                self._add(target, statement, rows)
            except LimitError as error:
                session.report(f"{error}, so only tables were looked for", statement)
        # A table that is updated from its own columns is an input too.
        self.inputs |= {edge.upstream for edge in self.columns}

    @property
    def wanted_schemas(self) -> set[str]:
        session = self._session
        # Only the catalog knows how a column is spelt where case does not matter, or whether it hides an alias.
        may_differ = session.rules.column_case == "insensitive" or session.rules.lateral_aliases
        return session.doubtful | (session.undescribed if self._has_gaps or (may_differ and self.columns) else set())

    @property
    def result_columns(self) -> list[list[str] | None]:
        return [
            None if rows.stars else [one.name or f"_col_{index}" for index, one in enumerate(rows.fields)]
            for _, rows in self._session.results
        ]

    def _add(self, target: Table | None, statement: int, rows: Relation) -> None:
        """A column gets all of its edges or none. Past the limit, those with the most sources go without."""
        found: set[ColumnEdge] = set()
        for index, item in sorted(enumerate(rows.items), key=lambda pair: len(pair[1].origins)):
            room = MAX_COLUMN_EDGES - len(self.columns) - len(found)
            edges = set(self._edges(target, statement, index, item)) if len(item.origins) <= room else None
            if edges is None or len(edges) > room:
                self._session.report(f"only {MAX_COLUMN_EDGES:,} column edges are kept", statement)
                break
            found |= edges
        self.columns |= found

    def _edges(self, target: Table | None, statement: int, index: int, item: Field | Star) -> Iterator[ColumnEdge]:
        name = (item.name or f"_col_{index}") if isinstance(item, Field) else None
        for origin in self._lasting(item.unexpanded() if isinstance(item, Star) else item.origins):
            if isinstance(origin, Gap):
                self._has_gaps = True
                if origin.message:
                    self._session.report(origin.message, statement)
            elif name is None:
                self._session.report("the columns of a table function cannot be listed", statement)
            elif origin.column:
                source = origin.version.table
                downstream = (target.urn, target.spelling(name)) if target else (None, name)
                yield ColumnEdge(source.urn, source.spelling(origin.column), *downstream)

    def _lasting(self, origins: Origins) -> Iterator[Origin | Gap]:
        """The origins, with the columns of transient tables replaced by what was written to them."""
        for origin in origins:
            if isinstance(origin, Gap) or not origin.version.table.transient:
                yield origin
            else:
                yield from self._passed_through(origin)

    def _passed_through(self, start: Origin) -> set[Origin | Gap]:
        found: set[Origin | Gap] = set()
        pending: list[Origin | Gap] = [start]
        seen = set(pending)
        while pending:
            self._budget.check()
            origin = pending.pop()
            if isinstance(origin, Gap) or not origin.version.table.transient:
                found.add(origin)
            elif origin in self._passed:
                found |= self._passed[origin]
            else:
                earlier = _written_to(origin) - seen
                seen |= earlier
                pending.extend(earlier)
        self._passed[start] = found
        return found


def _written_to(origin: Origin) -> set[Origin | Gap]:
    version = origin.version
    field = version.written.find(origin.column or "") if version.written else None
    for name in origin.path:
        field = (Relation(field.members).find(name) or field) if field else None
    origins = set(field.origins if field else ())
    return origins | {origin._replace(version=version.previous)} if version.previous else origins
