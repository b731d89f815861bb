"""A table as a script changes it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from airflow_provider_metahub.sql.analysis.relations import Field, Origin, Relation, Star


@dataclass(eq=False)
class Version:
    """The rows of a table after one write: those of the previous version, and the ones written."""

    table: Table
    written: Relation | None = None
    previous: Version | None = None


@dataclass(eq=False)
class Table:
    urn: str
    label: str
    key: str = ""
    # None stands for any number of columns whose names are not known.
    columns: list[str | None] = field(default_factory=lambda: [None])
    # The catalog's spelling of every field, nested ones included, by lower-case path.
    spellings: dict[str, str] = field(default_factory=dict)
    temporary: bool = False
    created: bool = False
    dropped: bool = False
    read: bool = False
    renamed_from: Table | None = None
    writes: list[tuple[int, Relation]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.version = Version(self)

    @property
    def transient(self) -> bool:
        """It does not outlive the script, so lineage passes through it."""
        return self.temporary or (self.created and self.dropped)

    @property
    def known_columns(self) -> list[str] | None:
        return None if None in self.columns else [name for name in self.columns if name]

    def describe(self, paths: Iterable[str]) -> None:
        """Take the columns from the catalog, which lists `a.b` after `a` for a field of a struct."""
        paths = list(paths)
        self.spellings = {path.lower(): path for path in paths}
        self.columns = [path for path in paths if path.rpartition(".")[0].lower() not in self.spellings]

    def spelling(self, column: str) -> str:
        return column if column in self.columns else self.spellings.get(column.lower(), column)

    def rows(self) -> Relation:
        return Relation(
            Star(frozenset({Origin(self.version, None)}))
            if name is None
            else Field(name, frozenset({Origin(self.version, name)}))
            for name in self.columns
        )

    def rename_column(self, old: str, new: str | None) -> None:
        """Rename a column or, with no new name, drop it, along with what the script wrote to it."""
        rows = self.rows()
        if not rows.known(old) and (field := rows.assumed(old)):
            rows.extend([field])
        rows = rows.with_name(old, new)
        self.version = Version(self, rows)
        self.columns = [item.name if isinstance(item, Field) else None for item in rows.items]
        self.writes = [(statement, written.with_name(old, new)) for statement, written in self.writes]

    def write(self, statement: int, rows: Relation, *, replacing: bool = False) -> None:
        """Record rows whose columns already carry this table's names."""
        if rows.items or not self.writes:
            self.writes.append((statement, rows))
        self.version = Version(self, rows, None if replacing else self.version)
