"""Asks a task's own database what only it knows. Every query reads its system catalog, and nothing else."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from typing import Any, NamedTuple

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.sql.names import Place

POSTGRES = ("greenplum", "postgres", "timescaledb")
WITH_SEARCH_PATH = (*POSTGRES, "redshift")
# These keep an information schema in each database.
_STANDARD = ("mssql", "presto", "snowflake", "trino")
ASKED = (*WITH_SEARCH_PATH, *_STANDARD, "mariadb", "mysql", "sqlite")
MAX_TABLES = 500

_POSTGRES_COLUMNS = """
SELECT n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod)
FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_class c ON c.oid = a.attrelid
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE a.attnum > 0 AND NOT a.attisdropped AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relname IN ({names})
ORDER BY a.attnum"""
_STANDARD_COLUMNS = """
SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, DATA_TYPE FROM {source} WHERE TABLE_NAME IN ({names}){more}
ORDER BY ORDINAL_POSITION"""
# A generated column is listed, as it is under `*`.
_SQLITE_COLUMNS = """
SELECT 'main', m.name, c.name, c.type FROM sqlite_master m, pragma_table_xinfo(m.name) c
WHERE m.type IN ('table', 'view') AND m.name COLLATE NOCASE IN ({names}) AND c.hidden <> 1 ORDER BY c.cid"""
_PROCEDURES = """
SELECT n.nspname, p.proname, pg_get_function_arguments(p.oid),
  coalesce(array_length(p.proallargtypes, 1), p.pronargs), p.pronargdefaults
FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
WHERE p.prokind = 'p' AND p.proname IN ({names})"""


class Procedure(NamedTuple):
    schema: str
    name: str
    arguments: str
    most_arguments: int
    optional_arguments: int

    def is_called(self, place: Place, arguments: int) -> bool:
        fits = self.most_arguments - self.optional_arguments <= arguments <= self.most_arguments
        return fits and (self.schema, self.name) == (place.schema or "public", place.table)


class LiveDatabase(Closing):
    """Connects on the first question. The server gives up on one after `seconds` where it can be told to."""

    def __init__(self, platform: str, database: str | None, connect: Callable[[], Any], seconds: float) -> None:
        self._platform, self._database, self._connect, self._seconds = platform, database, connect, seconds
        self._connection: Any = None

    @property
    def is_connected(self) -> bool:
        return self._connection is not None

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(Exception), closing(connection):
                connection.rollback()

    def search_path(self) -> list[str]:
        [[schemas]] = self._rows("SELECT array_to_string(current_schemas(false), chr(10))")
        return str(schemas).splitlines()

    def columns(self, places: Iterable[Place]) -> dict[Place, dict[str, str]]:
        """Of those that exist, in their order."""
        places, found = list(places)[:MAX_TABLES], dict[Place, dict[str, str]]()
        if self._platform == "sqlite" and not os.path.exists((self._database or "").removeprefix("file:")):
            # Connecting would create it.
            return found
        is_local = self._platform in WITH_SEARCH_PATH
        databases = {place.database if self._platform in _STANDARD else None for place in places}
        for database in databases:
            here = [one for one in places if one.database == (self._database if is_local else database or one.database)]
            wanted = {self._key(one.schema or self._default_schema(one), one.table): one for one in here}
            rows = self._rows(self._columns_query(database, _texts(one.table for one in here))) if here else []
            for schema, table, column, kind in rows:
                if place := wanted.get(self._key(schema, table)):
                    found.setdefault(place, {})[column.lower() if self._platform == "snowflake" else column] = str(kind)
        return found

    def procedures(self, names: Iterable[str]) -> list[Procedure]:
        return [Procedure(*row) for row in self._rows(_PROCEDURES.format(names=_texts(names)))]

    def _default_schema(self, place: Place) -> str:
        usual = {"mssql": "dbo", "snowflake": "PUBLIC", "sqlite": "main"}.get(self._platform, "public")
        return (place.database or "") if self._platform in ("mariadb", "mysql") else usual

    def _key(self, schema: str, table: str) -> tuple[str, str]:
        return (schema.lower(), table.lower()) if self._platform in ("mssql", "sqlite") else (schema, table)

    def _columns_query(self, database: str | None, names: str) -> str:
        if self._platform in (*POSTGRES, "sqlite"):
            return (_SQLITE_COLUMNS if self._platform == "sqlite" else _POSTGRES_COLUMNS).format(names=names)
        prefix = '"{}".'.format(database.replace('"', '""')) if database else ""
        source = "svv_columns" if self._platform == "redshift" else f"{prefix}INFORMATION_SCHEMA.COLUMNS"
        more = " AND EXTRA NOT LIKE '%INVISIBLE%'" if self._platform in ("mariadb", "mysql") else ""
        return _STANDARD_COLUMNS.format(source=source, names=names, more=more)

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        first = []
        if self._connection is None:
            self._connection = self._connect()
            if self._platform in WITH_SEARCH_PATH:
                first = ["SET TRANSACTION READ ONLY", f"SET LOCAL statement_timeout = {int(self._seconds * 1000) + 1}"]
            elif self._platform in ("mariadb", "mysql"):
                first = ["START TRANSACTION READ ONLY"]
        with closing(self._connection.cursor()) as cursor:
            for statement in (*first, sql):
                cursor.execute(statement)
            return [tuple(row.values() if isinstance(row, Mapping) else row) for row in cursor.fetchall()]


def _texts(names: Iterable[str]) -> str:
    """What a backslash means in a text depends on the server's settings, so no name with one is asked for."""
    return ", ".join("'{}'".format(name.replace("'", "''")) for name in sorted(set(names)) if "\\" not in name) or "''"
