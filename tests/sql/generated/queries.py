"""Composes random queries that PostgreSQL and DuckDB can run. It knows which names are in scope, and no lineage.

No expression hides one of its inputs, and no filter drops a row, so that the database can show every dependency.
"""

import random
from itertools import count
from typing import NamedTuple

# Each has the key `k`, at a place of its own. Some names are in several.
TABLES = {"a": "k x y", "b": "y k z", "c": "w z k", "d": "k v", "e": "u x k"}
NAMES = ("m", "n", "p", "q", "r", "s", "u", "v", "w", "x", "y", "z")


class Column(NamedTuple):
    """`fields` are those of a struct. `stored` names the table of a column that is read straight from one."""

    name: str
    is_key: bool = False
    fields: tuple[str, ...] = ()
    stored: str | None = None


class Scope(NamedTuple):
    sources: dict[str, list[Column]]
    star: list[Column]
    outer: "Scope | None"


class Generator:
    """After `query`: `steering` has the stored columns that a CASE or a window depends on.

    `merges` says whether rows or keys that are equal become one.
    """

    def __init__(self, seed, dialect):
        self._random, self._is_duckdb, self._numbers = random.Random(seed), dialect == "duckdb", count(1)
        self._ctes = {}
        self.steering, self.merges = set(), False

    def query(self):
        return self._query(2, None, is_last=True)[0]

    def _chance(self, share):
        return self._random.random() < share

    def _query(self, depth, outer, *, is_last=False):
        before, ctes = self._ctes, []
        while depth and outer is None and len(ctes) < 2 and self._chance(0.25):
            sql, columns = self._query(depth - 1, None)
            names, columns = self._renamed(columns)
            # A CTE may hide a table.
            name = self._random.choice([f"w{next(self._numbers)}", *(["e"] if not ctes and "e" not in before else [])])
            ctes.append(f"{name}{names} AS ({sql})")
            self._ctes = self._ctes | {name: columns}
        sql, columns = self._select(depth, outer, None, is_last)
        while not any(one.fields for one in columns) and self._chance(0.15):
            operation = self._random.choice(["UNION ALL", "UNION ALL", "UNION", "EXCEPT"])
            other = self._select(max(depth - 1, 0), outer, len(columns), is_last)[0]
            sql += f" {operation} " + (
                f"(SELECT * FROM ({other}) none WHERE 1 = 0)" if operation == "EXCEPT" else other
            )
            self.merges |= operation != "UNION ALL"
            columns = [Column(one.name) for one in columns]
        self._ctes = before
        return (f"WITH {', '.join(ctes)} {sql}" if ctes else sql), columns

    def _renamed(self, columns):
        if any(one.fields for one in columns) or not self._chance(0.25) or len(columns) > len(NAMES):
            return "", columns
        names = self._random.sample(NAMES, len(columns))
        return f"({', '.join(names)})", list(map(Column, names))

    def _select(self, depth, outer, width, is_last):
        clause, scope = self._from(depth, outer)
        if self._chance(0.3):
            clause += f" WHERE {self._truth(scope, depth)}"
        names = self._random.sample(NAMES, min(width or self._random.randint(1, 3), len(NAMES)))
        names += [f"more{number}" for number in range((width or 0) - len(names))]
        if self._chance(0.1):
            self.merges, key = True, self._value(scope._replace(outer=None))
            values = [key, *(f"string_agg({self._own_expression(scope)}, '')" for _ in names[1:])]
            items = ", ".join(f"{value} AS {name}" for value, name in zip(values, names, strict=True))
            return f"SELECT {items} FROM {clause} GROUP BY 1", list(map(Column, names))
        items, columns = ([], []) if width or not self._chance(0.4) else self._star(scope, is_last)
        for name in (one for one in names if not (items and self._chance(0.5)) or width):
            if all(name != one.name for one in columns):
                sql, column = self._item(scope, depth, name, is_plain=bool(width) or is_last)
                if all(column.name != one.name for one in columns):
                    items.append(sql)
                    columns.append(column)
        return f"SELECT {', '.join(items)} FROM {clause}", columns

    def _star(self, scope, is_last):
        alias = self._random.choice([None, None, *scope.sources])
        columns = [one._replace(stored=None) for one in (scope.sources[alias] if alias else scope.star)]
        if len({one.name for one in columns}) < len(columns) or (is_last and any(one.fields for one in columns)):
            return [], []
        sql = f"{alias}.*" if alias else "*"
        if self._is_duckdb and len(columns) > 1 and self._chance(0.2):
            sql += f" EXCLUDE ({columns.pop(self._random.randrange(len(columns))).name})"
        return [sql], columns

    def _item(self, scope, depth, name, *, is_plain):
        if not is_plain and self._chance(0.3):
            sql, column = self._reference(scope)
            return sql, column._replace(stored=None)
        if not is_plain and self._chance(0.15):
            alias, columns = self._random.choice(list(scope.sources.items()))
            if self._chance(0.4) and not any(one.fields for one in columns):
                return f"{alias} AS {name}", Column(name, fields=tuple(one.name for one in columns))
            first, second = (self._expression(scope, 0) for _ in range(2))
            sql = f"{{'f1': {first}, 'f2': {second}}}" if self._is_duckdb else f"ROW({first}, {second})"
            if self._is_duckdb and self._chance(0.4) and (steering := self._steering(scope)):
                sql = f"CASE WHEN {steering} IS NOT NULL THEN {sql} END"
            return f"{sql} AS {name}", Column(name, fields=("f1", "f2"))
        return f"{self._expression(scope, depth)} AS {name}", Column(name)

    def _from(self, depth, outer):
        clause, scope, tree = "", Scope({}, [], outer), 0
        for position in range(self._random.choice([1, 1, 2, 2, 3] if depth else [1, 1, 2])):
            is_lateral = position and depth and self._chance(0.2)
            sql, alias, columns = self._source(depth, scope if is_lateral else outer, scope, is_lateral)
            left, star = scope.star[tree:], [*scope.star, *columns]
            keys = [[one for one in side if one.name == "k"] for side in (left, columns)]
            can_share = not is_lateral and all(len(side) == 1 and side[0].is_key for side in keys)
            if not position:
                clause = sql
            elif can_share and self._chance(0.6):
                # DuckDB has no correlated FULL or RIGHT JOIN.
                kind = self._random.choice(["LEFT", "INNER", *([] if outer else ["RIGHT", "FULL"])])
                is_natural = {one.name for one in left} & {one.name for one in columns} == {"k"} and self._chance(0.3)
                clause += f" NATURAL {kind} JOIN {sql}" if is_natural else f" {kind} JOIN {sql} USING (k)"
                self.merges |= kind in ("FULL", "INNER")
                star = [*scope.star, *(one for one in columns if one.name != "k")]
            elif self._chance(0.4):
                clause, tree = f"{clause}, {sql}", len(scope.star)
            else:
                clause += f" JOIN {sql} ON {self._truth(Scope({alias: columns}, [], None), 0)}"
            scope = Scope(scope.sources | {alias: columns}, star, outer)
        return clause, scope

    def _source(self, depth, outer, scope, is_lateral):
        alias = f"t{next(self._numbers)}"
        if is_lateral and self._chance(0.3):
            name, values = self._random.choice(NAMES), ", ".join(self._value(scope) for _ in range(2))
            return f"unnest(ARRAY[{values}]) {alias}({name})", alias, [Column(name)]
        if is_lateral or (depth and self._chance(0.35)):
            sql, columns = self._query(depth - 1, outer)
            names, columns = self._renamed(columns)
            return f"{'LATERAL ' if is_lateral else ''}({sql}) {alias}{names}", alias, columns
        name = self._random.choice([*TABLES, *self._ctes, *self._ctes])
        stored = [Column(one, one == "k", stored=name) for one in TABLES.get(name, "").split()]
        columns = self._ctes.get(name, stored)
        if self._chance(0.4) and not self._sees(scope, name):
            return name, name, columns
        return f"{name} {alias}", alias, columns

    def _sees(self, scope, alias):
        return scope is not None and (alias in scope.sources or self._sees(scope.outer, alias))

    def _reference(self, scope):
        """By its bare name where no nearer or other table has that."""
        nearer, own = [], scope
        while own.outer and self._chance(0.35):
            nearer, own = [*nearer, *own.star], own.outer
        alias, columns = self._random.choice(list(own.sources.items()) or list(scope.sources.items()))
        column = self._random.choice(columns)
        is_alone = [one.name for one in (*nearer, *own.star)].count(column.name) == 1
        return column.name if is_alone and self._chance(0.6) else f"{alias}.{column.name}", column

    def _value(self, scope):
        sql, column = self._reference(scope)
        return f"({sql}).{self._random.choice(column.fields)}" if column.fields else sql

    def _own_expression(self, scope):
        return f"concat({self._value(scope._replace(outer=None))}, {self._value(scope)})"

    def _steering(self, scope):
        stored = [
            (alias, one) for alias, columns in scope.sources.items() for one in columns if one.stored and not one.is_key
        ]
        if not stored:
            return None
        alias, column = self._random.choice(stored)
        self.steering.add((column.stored, column.name))
        return f"{alias}.{column.name}"

    def _expression(self, scope, depth):
        kind = self._random.choice(
            ["value"] * 4 + ["concat"] * 3 + ["case", "partition", "order", "subquery", "subquery"]
        )
        if kind == "concat":
            return f"concat({self._expression(scope, depth)}, {self._value(scope)})"
        if kind == "subquery" and depth:
            clause, inner = self._from(depth - 1, scope)
            if self._chance(0.3):
                return f"(SELECT concat({self._value(scope)}, {self._value(scope)}))"
            return f"(SELECT string_agg({self._own_expression(inner)}, '') FROM {clause} WHERE {self._truth(inner, 0)})"
        if kind in ("value", "subquery") or not (steering := self._steering(scope)):
            return self._value(scope)
        return {
            "case": f"CASE WHEN {steering} IS NULL THEN 'none' ELSE {self._value(scope)} END",
            "partition": f"string_agg(concat('.', {self._value(scope)}), '') OVER (PARTITION BY {steering})",
            "order": f"concat({self._value(scope)}, rank() OVER (ORDER BY {steering}))",
        }[kind]

    def _truth(self, scope, depth):
        if depth and self._chance(0.3):
            clause, inner = self._from(0, scope)
            return f"EXISTS (SELECT 1 FROM {clause} WHERE {self._truth(inner, 0)})"
        return f"length(concat('', {self._value(scope)})) >= 0"
