"""Which column a name means inside one query."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from airflow_provider_metahub.sql.analysis.relations import (
    UNSURE,
    Field,
    Gap,
    Origin,
    Origins,
    Relation,
    Star,
    Table,
    either,
    gap,
    missing,
)

# A subquery selects a name within an aggregate, as its only value, or beside others.
Use = Literal["aggregated", "alone", "mixed"]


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
    # What its own name means, if not its whole row.
    value: Field | None = None
    # The element of a BigQuery UNNEST, whose fields have bare names too.
    element: Field | None = None

    def answers_to(self, qualifier: Sequence[str]) -> bool:
        own = (self.alias,) if self.alias else self.path
        pairs = zip(reversed(own), reversed(qualifier), strict=False)
        return bool(own) and all(mine.lower() == theirs.lower() for mine, theirs in pairs)


class Joining(NamedTuple):
    """`shared` are the columns of USING or NATURAL, which appear once. `unsure` says that there may be more."""

    shared: Sequence[str]
    side: str
    stays_in_place: bool
    is_right_first: bool
    unsure: Origins | None


class Scope:
    def __init__(self, outer: Scope | None = None) -> None:
        self.outer = outer
        self.sources: list[Source] = []
        self._by_name: dict[str, list[Source]] = {}
        # What `*` gives, and how much of that comes before the last comma.
        self.rows = Relation()
        self._before_comma = 0
        # The select list so far, where the platform lets it refer to itself.
        self.aliases = Relation()
        # Aliases that hold in the whole query: each one's expression, or once that was followed its field.
        self.definitions: dict[str, Any] = {}
        # Columns that the query itself shows to belong to one table, as `t.a` does for a.
        self.proven = Relation()
        # Each `t.a` of the query, looked for only when a name could be in several tables.
        self.qualified: Iterator[tuple[str, str]] = iter(())
        self._qualifiers: set[str] = set()
        self.windows: dict[str, Any] = {}
        self._is_last_resort = False
        # After a NATURAL JOIN of unknown tables, a bare name may be both sides' although `t.a` is written too.
        self._may_share_any = False

    def as_last_resort(self) -> Scope:
        """For a subquery that may read these tables unasked. They give only the names that its own cannot have."""
        scope = copy(self)
        scope._is_last_resort = True
        return scope

    @property
    def join_tree(self) -> Relation:
        return Relation(self.rows.items[self._before_comma :])

    def begin_join_tree(self) -> None:
        self._before_comma = len(self.rows.items)

    def add(self, source: Source, joining: Joining | None = None, *, visible: bool = True) -> None:
        self._name(source)
        if visible:
            self._join(source.rows, joining)

    def add_joined(self, inner: Scope, joining: Joining | None) -> None:
        for source in inner.sources:
            self._name(source)
        self._may_share_any |= inner._may_share_any
        self._join(inner.rows, joining)

    def replace_all(self, source: Source) -> None:
        self.sources, self._by_name, self.rows, self._before_comma = [], {}, Relation(), 0
        self.add(source)

    def source(self, qualifier: Sequence[str]) -> Source | None:
        scope: Scope | None = self
        while scope:
            if named := scope._by_name.get(qualifier[-1].lower()):
                matches = [each for each in named if each.answers_to(qualifier)]
                if len(matches) > 1:
                    # Two sources may differ in nothing but case.
                    matches = [each for each in matches if qualifier[-1] in (each.alias, *each.path[-1:])] or matches
                    return min(matches, key=lambda source: abs(len(source.path or "t") - len(qualifier)))
                if matches:
                    return matches[0]
            scope = scope.outer
        return None

    def knows(self, name: str) -> bool:
        """Whether a column of this name is certain to be there."""
        return any(scope.rows.known(name) or scope.aliases.known(name) for scope in self._outwards())

    def may_have(self, name: str) -> bool:
        return self.knows(name) or any(scope.rows.assumed(name) for scope in self._outwards())

    def resolve(self, parts: Sequence[str], *, has_structs: bool = True, use: Use = "alone") -> Field:
        """The column that `a`, `t.a`, `db.s.t.a` or `t.a.field` means."""
        for length in range(min(len(parts) - 1, 3), 0, -1):
            if source := self.source(parts[:length]):
                return _qualified(source, parts[length:])
        if len(parts) > 1 and not has_structs:
            return Field(parts[-1], missing(".".join(parts)))
        field = self._unqualified(parts[0], use)
        if field is None:
            row = self.source(parts) if len(parts) == 1 else None
            field = Field(parts[0], row.rows.all_origins() if row else missing(parts[0]))
        return self.member(field, parts[1:])

    def member(self, field: Field, path: Sequence[str]) -> Field:
        return _nested(field, path, [source.table for source in self.sources if source.table]) if path else field

    def _name(self, source: Source) -> None:
        self.sources.append(source)
        for name in [source.alias] if source.alias else source.path[-1:]:
            self._by_name.setdefault(name.lower(), []).append(source)

    def _join(self, right: Relation, joining: Joining | None) -> None:
        if joining is None:
            self.rows.extend(right.items)
            return
        left, before = self.join_tree, self.rows.items[: self._before_comma]
        if joining.unsure:
            self.rows, self._may_share_any = Relation([*before, Star(joining.unsure)]), True
            return
        fields = {name.lower(): _shared_field(name, left, right, joining.side) for name in joining.shared}
        own, others = left.without(fields).items, right.without(fields).items
        if joining.stays_in_place and not left.stars:
            items = [*(fields.get((one.name or "").lower(), one) for one in left.fields), *others]
        elif joining.stays_in_place:
            items = [*own, *fields.values(), *others]
        else:
            items = [*fields.values(), *([*others, *own] if joining.is_right_first else [*own, *others])]
        self.rows = Relation([*before, *items])

    def _unqualified(self, name: str, use: Use) -> Field | None:
        if field := self.rows.known(name) or self._proven(name):
            return field
        guess = self.rows.assumed(name)
        if field := self.aliases.known(name):
            # A table's column would hide the alias, and is there if the alias is made from it.
            if guess is None or guess.origins <= field.origins:
                return guess or field
            return _assumed(field, "to mean the alias, though a table may have such a column")
        elements = [source.element for source in self.sources if source.element]
        if field := next(filter(None, (Relation(one.members).known(name) for one in elements)), None):
            return field
        if elements := [one for one in elements if not one.members or Relation(one.members).stars]:
            return self._beside_elements(name, guess, elements, use)
        if guess is None or self.outer is None or not self.outer.may_have(name):
            return guess or (self.outer._unqualified(name, use) if self.outer else None)
        is_of_function = all(isinstance(one, Origin) and one.column for star in self.rows.stars for one in star.origins)
        if is_of_function and self.outer.knows(name):
            return self.outer._unqualified(name, use)
        if use == "mixed":
            return Field(name, gap(f"column {name} could be in more than one table"))
        # An aggregate of only an outer column would belong to the outer query, and an array is unnested to be read.
        is_all_but_sure = use == "aggregated" or is_of_function
        return guess._replace(origins=guess.origins | UNSURE) if is_all_but_sure else _assumed(guess, _INNER)

    def _beside_elements(self, name: str, guess: Field | None, elements: list[Field], use: Use) -> Field | None:
        """The name may be a field of an UNNEST's element. That is likely only if the query reads others."""
        self._read_qualified()
        is_struct = any((one.name or "").lower() in self._qualifiers for one in elements)
        if guess:
            return _assumed(guess, "to be the table's, and not a field of the UNNEST") if is_struct else guess
        if self.outer and (self.outer.knows(name) or (self.outer.may_have(name) and not is_struct)):
            return self.outer._unqualified(name, use)
        if len(elements) > 1:
            return Field(name, gap(f"column {name} could be in more than one table"))
        field = Relation(elements[0].members).find(name) or Field(name, elements[0].origins)
        return _assumed(field, _INNER) if self.outer and self.outer.may_have(name) else field

    def _proven(self, wanted: str) -> Field | None:
        if self._may_share_any:
            return None
        if len(self.rows.stars) > 1 or (self.rows.stars and (self.outer or self.aliases.known(wanted))):
            self._read_qualified()
        return self.proven.known(wanted)

    def _read_qualified(self) -> None:
        for qualifier, name in self.qualified:
            self._qualifiers.add(qualifier.lower())
            sources = self._by_name.get(qualifier.lower())
            if sources and not self.proven.known(name) and (field := sources[0].rows.assumed(name)):
                self.proven.extend([field])

    def _outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            if not scope._is_last_resort:
                yield scope
            scope = scope.outer


_INNER = "to be the subquery's own, though an outer table may have it"


def _assumed(field: Field, meaning: str) -> Field:
    return field._replace(origins=field.origins | gap(f"column {field.name} was taken {meaning}"))


def _qualified(source: Source, parts: Sequence[str]) -> Field:
    field = source.rows.find(parts[0])
    if field is None:
        return Field(parts[-1], missing(parts[0]) if source.arguments is None else source.arguments)
    return _nested(field, parts[1:], [source.table] if source.table else [])


def _nested(field: Field, path: Sequence[str], tables: list[Table]) -> Field:
    """A field of a struct is named in full where the catalog lists it, and by its column otherwise."""
    if not path:
        return field
    if field.members:
        member = Relation(field.members).find(path[0]) or Field(None, gap(f"a struct has no field {path[0]}"))
        return _nested(member._replace(name=path[0]), path[1:], tables)
    origins: set[Origin | Gap] = set()
    for origin in field.origins:
        if isinstance(origin, Origin) and origin.version.table in tables:
            full = origin.version.table.spellings.get(".".join([origin.column or "", *path]).lower())
            origin = origin._replace(column=full or origin.column)
        origins.add(origin)
    return Field(path[-1], frozenset(origins))


def _shared_field(name: str, left: Relation, right: Relation, side: str) -> Field:
    """An outer join takes its value from the side that it keeps. In the others it is both sides'."""
    sides = {"LEFT": [left], "RIGHT": [right]}.get(side, [left, right])
    found = [field for field in (one.find(name) for one in sides) if field]
    return either(found)._replace(name=(left.find(name) or Field(name, UNSURE)).name)
