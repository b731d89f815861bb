"""Which column a name means inside one query."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from airflow_provider_metahub.sql.analysis.relations import (
    NOTHING,
    Field,
    Gap,
    Origin,
    Origins,
    Relation,
    Table,
    missing,
)


@dataclass
class Source:
    """One entry of a FROM clause."""

    rows: Relation
    alias: str = ""
    # The names that may qualify its columns when it has no alias: database, schema, table.
    path: tuple[str, ...] = ()
    table: Table | None = None
    # What any other column of a table function is computed from.
    arguments: Origins | None = None

    def answers_to(self, qualifier: Sequence[str]) -> bool:
        own = (self.alias,) if self.alias else self.path
        pairs = zip(reversed(own), reversed(qualifier), strict=False)
        return bool(own) and all(mine.lower() == theirs.lower() for mine, theirs in pairs)


class Scope:
    def __init__(self, outer: Scope | None = None) -> None:
        self.outer = outer
        self.sources: list[Source] = []
        self._by_name: dict[str, list[Source]] = {}
        # What `*` gives.
        self.rows = Relation()
        # The select list so far, where the platform lets it refer to itself.
        self.aliases = Relation()
        # Columns that the query itself shows to belong to one table, as `t.a` does for a.
        self.proven = Relation()
        # Each `t.a` of the query, looked for only when a name could be in several tables.
        self.qualified: Iterator[tuple[str, str]] = iter(())
        self.windows: dict[str, object] = {}

    def add(self, source: Source, shared: Sequence[str] = (), *, visible: bool = True) -> None:
        """Join a source; `shared` are the columns of USING or NATURAL, which appear once and first."""
        self.sources.append(source)
        for name in [source.alias] if source.alias else source.path[-1:]:
            self._by_name.setdefault(name.lower(), []).append(source)
        if not visible:
            return
        if not shared:
            self.rows.extend(source.rows.items)
            return
        fields = [_shared_field(name, self.rows, source.rows) for name in shared]
        self.rows = Relation([*fields, *self.rows.without(shared).items, *source.rows.without(shared).items])

    def source(self, qualifier: Sequence[str]) -> Source | None:
        for scope in self._outwards():
            matches = [each for each in scope._by_name.get(qualifier[-1].lower(), ()) if each.answers_to(qualifier)]
            # Two sources may differ in nothing but case.
            matches = [each for each in matches if qualifier[-1] in (each.alias, *each.path[-1:])] or matches
            if matches:
                return min(matches, key=lambda source: abs(len(source.path or "t") - len(qualifier)))
        return None

    def knows(self, name: str) -> bool:
        """Whether a column of this name is certain to be there."""
        return any(scope.rows.known(name) or scope.aliases.known(name) for scope in self._outwards())

    def resolve(self, parts: Sequence[str], *, has_structs: bool = True) -> Field:
        """The column that `a`, `t.a`, `db.s.t.a` or `t.a.field` means."""
        for length in range(min(len(parts) - 1, 3), 0, -1):
            if source := self.source(parts[:length]):
                return _qualified(source, parts[length:])
        if len(parts) > 1 and not has_structs:
            return Field(parts[-1], missing(".".join(parts)))
        field = self._unqualified(parts[0], may_be_row=len(parts) == 1)
        tables = [source.table for source in self.sources if source.table] if len(parts) > 1 else []
        return _nested(field, parts[1:], tables)

    def _unqualified(self, name: str, *, may_be_row: bool) -> Field:
        for scope in self._outwards():
            if field := scope.rows.known(name) or scope._proven(name) or scope.aliases.known(name):
                return field
            if field := scope.rows.assumed(name):
                return field
        row = self.source([name]) if may_be_row else None
        return Field(name, row.rows.all_origins() if row else missing(name))

    def _proven(self, wanted: str) -> Field | None:
        for qualifier, name in self.qualified if len(self.rows.stars) > 1 else ():
            sources = self._by_name.get(qualifier.lower())
            if sources and not self.proven.known(name) and (field := sources[0].rows.assumed(name)):
                self.proven.extend([field])
        return self.proven.known(wanted)

    def _outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


def _qualified(source: Source, parts: Sequence[str]) -> Field:
    field = source.rows.find(parts[0])
    if field is None:
        return Field(parts[-1], missing(parts[0]) if source.arguments is None else source.arguments)
    return _nested(field, parts[1:], [source.table] if source.table else [])


def _nested(field: Field, path: Sequence[str], tables: list[Table]) -> Field:
    """A field of a struct is named in full where the catalog lists it, and by its column otherwise."""
    if not path:
        return field
    if member := Relation(field.members).find(path[0]):
        return _nested(member, path[1:], tables)
    origins: set[Origin | Gap] = set()
    for origin in field.origins:
        if isinstance(origin, Origin) and origin.version.table in tables:
            full = origin.version.table.spellings.get(".".join([origin.column or "", *path]).lower())
            origin = Origin(origin.version, full or origin.column)
        origins.add(origin)
    return Field(path[-1], frozenset(origins))


def _shared_field(name: str, left: Relation, right: Relation) -> Field:
    sides = [side.find(name) for side in (left, right)]
    origins = NOTHING.union(*(field.origins for field in sides if field))
    return Field(sides[0].name if sides[0] else name, origins)
