"""A real database says which stored columns each column of a query depends on.

Every stored value bears the mark of its column, so one run shows where values flow. Keys are equal across tables but
for their case, which the comparison ignores, so it also shows which side of a USING gave one. What only steers a value
is found by running the query again with that one column changed.
"""

from typing import NamedTuple

from tests.sql.generated.queries import TABLES

STORED = [(table, name) for table, names in TABLES.items() for name in names.split()]
_DEPENDENCIES = """
SELECT c.relname, a.attname FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid JOIN pg_class c ON c.oid = d.refobjid
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = d.refobjsubid
WHERE r.ev_class = 'asked'::regclass AND d.classid = 'pg_rewrite'::regclass AND c.relkind = 'r'"""
# A few queries aggregate the joins of aggregates, and would fill the memory. They count as refused.
_SETTINGS = {
    "postgres": "SET jit = off; SET statement_timeout = '2s'",
    "duckdb": "SET threads = 1; SET memory_limit = '200MB'; SET temp_directory = ''",
}
_MAX_CHARACTERS = 2_000_000


class Truth(NamedTuple):
    """Edges are (table, column, position). `recorded` are a view's dependencies, where the database keeps them."""

    names: list[str]
    flows: set[tuple[str, str, int]]
    recorded: set[tuple[str, str | None]] | None
    columns: list[list[str]]


def mark(table, name):
    return "#" + "".join(one.upper() if one == table else one for one in TABLES) if name == "k" else f"<{table}{name}>"


class Oracle:
    """`connection` commits each statement. Each schema but `plain` has one column empty, or all keys changed alike."""

    def __init__(self, dialect, connection):
        self.dialect, self._cursor = dialect, connection.cursor()
        self.refusal = __import__("psycopg2" if dialect == "postgres" else "duckdb").Error
        if dialect == "postgres":
            self._cursor.execute(
                "CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
            )
        self._cursor.execute(_SETTINGS[dialect])
        for schema in ("plain", "keys", *(f"{table}_{name}" for table, name in STORED if name != "k")):
            self._cursor.execute(f"CREATE SCHEMA {schema}")
            for table in TABLES:
                self._fill(schema, table)

    def truth(self, sql):
        names, columns = self._run(sql, "plain")
        texts = ["".join(values) for values in columns]
        flows = {
            (*stored, position) for position, text in enumerate(texts) for stored in STORED if mark(*stored) in text
        }
        if self.dialect != "postgres":
            return Truth(names, flows, None, columns)
        try:
            self._cursor.execute(f"BEGIN; CREATE VIEW asked AS {sql}; {_DEPENDENCIES}")
            recorded = set(self._cursor.fetchall())
        finally:
            self._cursor.execute("ROLLBACK")
        return Truth(names, flows, recorded, columns)

    def changed_by(self, sql, truth, table, name):
        """The positions of the columns that change with this one."""
        others = self._run(sql, "keys" if name == "k" else f"{table}_{name}")[1]
        pairs = enumerate(zip(truth.columns, others, strict=True))
        return {position for position, (one, other) in pairs if _unordered(one) != _unordered(other)}

    def _fill(self, schema, table):
        names, collation = TABLES[table].split(), "public.nocase" if self.dialect == "postgres" else "nocase"

        def value(name, row):
            if name == "k":
                # Two keys are in every table, and one is only here.
                return f"'{mark(table, name)}{row or table}{'!' * (schema == 'keys')}'"
            return "NULL" if schema == f"{table}_{name}" else f"'{mark(table, name)}{row}'"

        rows = ", ".join(f"({', '.join(value(name, row) for name in names)})" for row in range(3))
        columns = ", ".join(f"{name} text COLLATE {collation}" for name in names)
        self._cursor.execute(f"CREATE TABLE {schema}.{table} ({columns}); INSERT INTO {schema}.{table} VALUES {rows}")
        self._cursor.execute(f"ANALYZE {schema}.{table}")

    def _run(self, sql, schema):
        self._cursor.execute(f"SET search_path = '{schema}'; {sql}")
        names, rows, room = [one[0] for one in self._cursor.description], [], _MAX_CHARACTERS
        while row := self._cursor.fetchone():
            rows.append(row)
            if (room := room - len(str(row))) < 0:
                raise self.refusal("the result is too large")
        return names, [[str(row[position]) for row in rows] for position in range(len(names))]


def _unordered(values):
    """An aggregate may join its values in any order, and of equal keys may keep either."""
    return sorted(hash(tuple(sorted(value.lower()))) for value in values)
