"""Runs the SQL parser over a database's views and procedures, and holds the result against its tables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from airflow_provider_metahub.ingestion.databases.catalog import Database, Table
from airflow_provider_metahub.ingestion.databases.names import Names
from airflow_provider_metahub.model.urns import make_schema_field_urn
from airflow_provider_metahub.sql import ColumnEdge, SqlLineage, parse_lineage
from airflow_provider_metahub.sql.analysis.session import Called
from airflow_provider_metahub.sql.lineage import questions_of
from airflow_provider_metahub.sql.platforms import rules_of

_PROBLEMS_SHOWN = 3
_COMMENT = r"--[^\n]*+|/\*.*?\*/"
_VIEW_HEAD = re.compile(
    rf"""(?:\s|{_COMMENT})*+CREATE\b(?:{_COMMENT}|"[^"]*+"|`[^`]*+`|'[^']*+'|\[[^\]]*+\]|(?!\bAS\b).)*+AS\b""",
    re.IGNORECASE | re.DOTALL,
)


class Flow(NamedTuple):
    inputs: list[str]
    outputs: list[str]
    #: For each schemaField URN that is written, those that it is made from.
    columns: dict[str, list[str]]
    problems: list[str]
    calls: Sequence[Called]


def incomplete(problems: list[str]) -> str:
    """A warning with the first few of a flow's problems."""
    more = f" And {len(problems) - _PROBLEMS_SHOWN} more." if len(problems) > _PROBLEMS_SHOWN else ""
    return f"lineage may be incomplete: {' '.join(problems[:_PROBLEMS_SHOWN])}{more}"


class Parser(Mapping[str, Mapping[str, str]]):
    """Also the parser's look-up of columns by dataset URN. Tables that the recipe leaves out are known too."""

    def __init__(self, names: Names, database: Database, tables: Mapping[str, Table]) -> None:
        self._names = names
        self._tables = tables
        self._parents = {names.dataset(*child): names.dataset(*parent) for child, parent in database.folded.items()}
        ignores_case = rules_of(names.platform).table_case == "insensitive"
        self._spellings = {urn.lower(): urn for urn in tables} if ignores_case else {}

    def __getitem__(self, urn: str) -> dict[str, str]:
        return {column.name: column.type.native for column in self._tables[self.known_as(urn)].columns or ()}

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def known_as(self, urn: str) -> str:
        """The URN under which the source describes a table that SQL names."""
        urn = self._names.cased(urn)
        return urn if urn in self._tables else self._parents.get(urn) or self._spellings.get(urn.lower(), urn)

    def script(self, sql: str, search_path: list[str]) -> Flow:
        found = self._parse(sql, search_path)
        edges = (
            (self._field(edge.downstream, edge.downstream_column), edge) for edge in found.columns if edge.downstream
        )
        return self._flow(found, edges)

    def view(self, definition: str, schema: str, view: Table, urn: str) -> Flow:
        """Columns are matched by position, since each database has its own way to name those without an alias."""
        head = _VIEW_HEAD.match(definition)
        query = definition[head.end() :] if head else definition
        names = {f"c{position}": column.name for position, column in enumerate(view.columns or ())}
        found = self._parse(f"CREATE VIEW metahub_view ({', '.join(names)}) AS {query}" if names else query, [schema])
        written = ((names.get(edge.downstream_column.lower()), edge) for edge in found.columns)
        return self._flow(found, ((name and make_schema_field_urn(urn, name), edge) for name, edge in written))

    def _parse(self, sql: str, path: list[str]) -> SqlLineage:
        names = self._names
        return parse_lineage(
            sql,
            names.platform,
            default_db=names.default_database,
            default_schema=path,
            platform_instance=names.config.platform_instance,
            env=names.config.env,
            schemas=self,
            lowercase=names.lowercase,
        )

    def _flow(self, found: SqlLineage, edges: Iterable[tuple[str | None, ColumnEdge]]) -> Flow:
        columns: dict[str, set[str]] = defaultdict(set)
        for written, edge in edges:
            if written and (read := self._field(edge.upstream, edge.upstream_column)):
                columns[written].add(read)
        inputs, outputs = (sorted(set(map(self.known_as, urns))) for urns in (found.inputs, found.outputs))
        edges_by_field = {field: sorted(read) for field, read in columns.items()}
        return Flow(inputs, outputs, edges_by_field, found.problems, questions_of(found).calls)

    def _field(self, urn: str, name: str) -> str | None:
        """None for what is not a column of a known table, such as a variable or a system column."""
        urn = self.known_as(urn)
        columns = self._tables[urn].columns if urn in self._tables else None
        is_column = not columns or any(column.name == name for column in columns)
        return make_schema_field_urn(urn, name) if is_column else None
