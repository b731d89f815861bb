"""Tables as a script changes them, and the columns of a table or a query, each with where its values come from.

The two are one structure: a column's origin is a version of a table, and a version is made of columns.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from airflow_provider_metahub.sql.limits import MAX_COLUMNS, LimitError
from airflow_provider_metahub.sql.steps import Branch, Effect


class Origin(NamedTuple):
    """A column of a table at one point of the script. In a Star, no column stands for whichever one is asked for."""

    version: Version
    column: str | None
    # The field within it, where the script itself has filled it with structs.
    path: tuple[str, ...] = ()


class Gap(NamedTuple):
    """Something that could not be resolved. It travels like an origin, and is reported only if it reaches a result."""

    message: str


Origins = frozenset[Origin | Gap]
NOTHING: Origins = frozenset()
# A reading that is all but certain. It is no problem, and still asks for schemas.
UNSURE: Origins = frozenset({Gap("")})


class Field(NamedTuple):
    name: str | None
    origins: Origins
    # For a struct that the query itself made, or an array of them: its fields.
    members: Members = ()


class Star(NamedTuple):
    """Any number of columns whose names are not known."""

    origins: Origins
    hidden: frozenset[str] = frozenset()

    def column(self, name: str) -> Origins:
        return frozenset(
            Origin(each.version, name) if isinstance(each, Origin) and each.column is None else each
            for each in self.origins
        )

    def unexpanded(self) -> Origins:
        return frozenset(
            Gap(f"* cannot be expanded without the schema of {each.version.table.label}")
            if isinstance(each, Origin) and each.column is None
            else each
            for each in self.origins
        )


Members = tuple[Field | Star, ...]


class Relation:
    # For BigQuery's `SELECT AS VALUE`: what each row is.
    value: Field | None = None

    def __init__(self, items: Iterable[Field | Star] = ()) -> None:
        self.items: list[Field | Star] = []
        self.stars: list[Star] = []
        self._named: dict[str, list[Field]] = {}
        if items:
            self.extend(items)

    @classmethod
    def unknown(cls, message: str) -> Relation:
        return cls([Star(gap(message))])

    def extend(self, items: Iterable[Field | Star]) -> None:
        for item in items:
            self.items.append(item)
            if isinstance(item, Star):
                self.stars.append(item)
            elif item.name is not None:
                self._named.setdefault(item.name.lower(), []).append(item)
        if len(self.items) > MAX_COLUMNS:
            raise LimitError(f"a query has more than {MAX_COLUMNS:,} columns")

    @property
    def fields(self) -> list[Field]:
        return [item for item in self.items if isinstance(item, Field)]

    @property
    def leading_fields(self) -> list[Field]:
        """The columns whose position is known."""
        return self.fields[: self.items.index(self.stars[0])] if self.stars else self.fields

    def known(self, name: str) -> Field | None:
        matches = self._named.get(name.lower())
        if not matches:
            return None
        matches = [field for field in matches if field.name == name] or matches
        if any(field.origins != matches[0].origins for field in matches):
            return Field(name, gap(f"column {name} is in more than one table"))
        return matches[0]

    def assumed(self, name: str) -> Field | None:
        """The column, if it can only be one of those whose names are not known."""
        candidates = {star.origins: star for star in self.stars if name.lower() not in star.hidden}
        if len(candidates) > 1:
            return Field(name, gap(f"column {name} could be in more than one table"))
        return next((Field(name, star.column(name)) for star in candidates.values()), None)

    def find(self, name: str) -> Field | None:
        return self.known(name) or self.assumed(name)

    def origins_of(self, name: str) -> Origins:
        field = self.find(name)
        return field.origins if field else missing(name)

    def all_origins(self) -> Origins:
        return merged(item.unexpanded() if isinstance(item, Star) else item.origins for item in self.items)

    def without(self, names: Iterable[str]) -> Relation:
        hidden = {name.lower() for name in names}
        return Relation(
            Star(item.origins, item.hidden | hidden) if isinstance(item, Star) else item
            for item in self.items
            if isinstance(item, Star) or (item.name or "").lower() not in hidden
        )

    def with_name(self, old: str, new: str | None) -> Relation:
        field = self.known(old)
        if new is None or field is None:
            return self.without([old])
        return Relation(field._replace(name=new) if item is field else item for item in self.items)

    def at_positions(self, count: int) -> list[Field]:
        """The first `count` columns."""
        known = self.leading_fields[:count]
        if len(known) == count:
            return known
        rest = merged(star.unexpanded() for star in self.stars) if self.stars else gap("the column counts differ")
        return known + [Field(None, rest)] * (count - len(known))

    def positions(self, count: int) -> list[Origins]:
        return [field.origins for field in self.at_positions(count)]

    def renamed(self, names: Sequence[str]) -> Relation:
        """With new names for the first columns."""
        if not names:
            return self
        known, pairs = len(self.leading_fields), zip(names, self.at_positions(len(names)), strict=True)
        rest = self.items[min(len(names), known) :]
        if len(names) > known and self.stars:
            # Which of the others were renamed too is not known.
            rest = [Star(merged(star.unexpanded() for star in self.stars))]
        return Relation([*(Field(name, field.origins, field.members) for name, field in pairs), *rest])

    def stacked(self, other: Relation) -> Relation:
        """UNION, which matches columns by position."""
        if self.items == other.items:
            return self
        leading = self.leading_fields
        fields = [either(pair) for pair in zip(leading, other.at_positions(len(leading)), strict=True)]
        rest = self.items[len(leading) :]
        unplaced = gap("the columns of a UNION cannot be matched without the schemas behind its *")
        return Relation([*fields, *steered(rest, unplaced)])

    def stacked_by_name(self, other: Relation) -> Relation:
        names = {field.name.lower(): field.name for field in self.fields + other.fields if field.name}
        sides = (self, other)
        fields = [either([f for s in sides if (f := s.find(name))])._replace(name=name) for name in names.values()]
        stars = [star.unexpanded() if len(s.stars) > 1 else star.origins for s in sides for star in s.stars]
        return Relation([*fields, *([Star(merged(stars))] if stars else [])])


def either(fields: Sequence[Field]) -> Field:
    """A value that may be any of these, under the name of the first."""
    members: Members = ()
    if structs := [Relation(one.members) for one in fields if one.members]:
        rows = structs[0]
        for other in structs[1:]:
            names, other_names = ({(one.name or "").lower() for one in side.fields} for side in (rows, other))
            is_by_name = rows.stars or other.stars or (names == other_names and "" not in names)
            rows = rows.stacked_by_name(other) if is_by_name else rows.stacked(other)
        members = steered(rows.items, merged(one.origins for one in fields if not one.members))
    return Field(fields[0].name if fields else None, merged(one.origins for one in fields), members)


def steered(items: Iterable[Field | Star], origins: Origins) -> Members:
    """Each of them depends on these too."""
    return tuple(
        Field(one.name, one.origins | origins, steered(one.members, origins))
        if isinstance(one, Field)
        else one._replace(origins=one.origins | origins)
        for one in items
    )


def gap(message: str) -> Origins:
    return frozenset({Gap(message)})


def missing(column: str) -> Origins:
    return gap(f"column {column} is in none of the tables")


def merged(groups: Iterable[Origins]) -> Origins:
    return NOTHING.union(*groups)


def stacked(branches: list[Relation]) -> Relation:
    """In halves, so that origins are not copied once for every branch."""
    if len(branches) == 1:
        return branches[0]
    middle = len(branches) // 2
    return stacked(branches[:middle]).stacked(stacked(branches[middle:]))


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
    is_view: bool = False
    # A date shard of a BigQuery table, which is only a part of its dataset.
    is_shard: bool = False
    may_exist: bool = False
    is_altered: bool = False
    added_columns: list[str] = field(default_factory=list)
    dropped_columns: list[str] = field(default_factory=list)
    renamed_from: Table | None = None
    # One of the same name that another branch of the script makes.
    alternative: Table | None = None
    # Where in the script's control flow it was written.
    branches: set[Branch] = field(default_factory=set)
    writes: list[tuple[int, Relation]] = field(default_factory=list)
    effects: list[tuple[int, Effect]] = field(default_factory=list)
    # The rows that each of those changed, where the driver has counted them.
    counts: list[int | None] = field(default_factory=list)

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
        written = self.version.written if self.created else None
        return Relation(
            Star(frozenset({Origin(self.version, None)}))
            if name is None
            else self._field(Origin(self.version, name), written.known(name) if written else None)
            for name in self.columns
        )

    def _field(self, origin: Origin, written: Field | None) -> Field:
        members: list[Field | Star] = [
            self._field(origin._replace(path=(*origin.path, one.name or "")), one)._replace(name=one.name)
            if isinstance(one, Field)
            else Star(one.unexpanded() if self.temporary else frozenset({origin}))
            for one in (written.members if written else ())
        ]
        return Field(origin.column, frozenset({origin}), tuple(members))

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
