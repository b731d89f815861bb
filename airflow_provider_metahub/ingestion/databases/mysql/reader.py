"""Reads one MySQL or MariaDB database, in a number of queries that does not depend on its size."""

from typing import Any

import msgspec

from airflow_provider_metahub.ingestion.databases.catalog import (
    Column,
    Database,
    ForeignKey,
    Procedure,
    Table,
    TableName,
    View,
)
from airflow_provider_metahub.ingestion.databases.mysql.options import MySqlConfig
from airflow_provider_metahub.ingestion.databases.mysql.types import column_type
from airflow_provider_metahub.ingestion.databases.mysql.views import create_statement
from airflow_provider_metahub.ingestion.databases.server import Session

# Some of these tables compare names without regard to case, and two databases may differ in nothing else.
_HERE = "{0} = DATABASE() AND (@@lower_case_table_names OR CAST({0} AS BINARY) = CAST(DATABASE() AS BINARY))"
_SCHEMA = f"SELECT * FROM information_schema.SCHEMATA WHERE {_HERE.format('SCHEMA_NAME')}"
# Among a column's options MySQL prints a collation that is not its character set's default, and MariaDB does not.
_PRINTED_COLLATIONS = """
SELECT COLLATION_NAME FROM information_schema.COLLATIONS
WHERE IS_DEFAULT <> 'Yes' AND INSTR(VERSION(), 'MariaDB') = 0"""
_TABLES = f"""
SELECT TABLE_NAME, TABLE_TYPE, TABLE_COMMENT, TABLE_COLLATION, {{}}
FROM information_schema.TABLES WHERE {_HERE.format("TABLE_SCHEMA")} AND TABLE_TYPE NOT IN ('SEQUENCE', 'TEMPORARY')"""
# One row for each table, because PyMySQL reads rows in Python and would spend longer on them than we do on the rest.
_ALLOW_LONG_ROWS = "SET SESSION group_concat_max_len = 1073741824"
_COLUMNS = f"""
SELECT MIN(TABLE_NAME),
  GROUP_CONCAT(JSON_ARRAY(ORDINAL_POSITION, COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE, COLUMN_COMMENT))
FROM information_schema.COLUMNS WHERE {_HERE.format("TABLE_SCHEMA")} GROUP BY CAST(TABLE_NAME AS BINARY)"""
_KEYS = f"""
SELECT TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME
FROM information_schema.KEY_COLUMN_USAGE
WHERE {_HERE.format("TABLE_SCHEMA")} AND (CONSTRAINT_NAME = 'PRIMARY' OR REFERENCED_TABLE_NAME IS NOT NULL)
ORDER BY CAST(CONSTRAINT_NAME AS BINARY), ORDINAL_POSITION"""
_VIEWS = f"SELECT * FROM information_schema.VIEWS WHERE {_HERE.format('TABLE_SCHEMA')}"
_PROCEDURES = f"""
SELECT ROUTINE_NAME, ROUTINE_DEFINITION, EXTERNAL_LANGUAGE, ROUTINE_COMMENT
FROM information_schema.ROUTINES WHERE {_HERE.format("ROUTINE_SCHEMA")} AND ROUTINE_TYPE = 'PROCEDURE' ORDER BY 1"""
_NO_COLUMNS = "it uses a table or column that is gone, or this user lacks the SELECT privilege"


class CatalogReader:
    def __init__(self, session: Session, name: str, config: MySqlConfig) -> None:
        self._session = session
        self._name = name
        self._config = config
        self._tables: dict[str, Table] = {}

    def read(self) -> Database:
        comments = [schema.get("schema_comment") for schema in self._session.records(_SCHEMA)]
        self._read_columns(self._read_tables())
        self._read_keys()
        if self._config.include_views:
            self._read_views()
        tables = sorted(self._tables.values(), key=lambda table: (table.view is not None, table.name))
        procedures = self._procedures() if self._config.include_stored_procedures else []
        return Database(self._name, next(filter(None, comments), None), tables=tables, procedures=procedures)

    def _read_tables(self) -> dict[str, str | None]:
        """Returns each table's collation."""
        collations = {}
        # MySQL opens every table whose statistics are not cached.
        query = _TABLES.format("TABLE_ROWS, DATA_LENGTH" if self._config.profiling.is_due else "NULL, NULL")
        for name, kind, comment, collations[name], rows, size in self._session.rows(query):
            view = View() if kind.endswith("VIEW") else None
            self._tables[name] = Table(self._name, name, comment or None, view, estimated_rows=rows, size_bytes=size)
        return collations

    def _read_columns(self, collations: dict[str, str | None]) -> None:
        self._session.rows(_ALLOW_LONG_ROWS)
        described = dict(self._session.rows(_COLUMNS))
        printed = {collation for (collation,) in self._session.rows(_PRINTED_COLLATIONS)}
        for name, table in self._tables.items():
            rows = sorted(msgspec.json.decode(f"[{described.get(name, '')}]"))
            columns = _view_columns(rows) if table.view else _table_columns(rows, collations[name], printed)
            table.columns = columns or None
            if not table.columns:
                # The server puts its reason in place of the comment.
                reason = table.comment if table.comment not in (None, "VIEW") else _NO_COLUMNS
                table.problem = f"its columns cannot be read: {reason}"
            if table.view or not table.columns:
                table.comment = None

    def _read_keys(self) -> None:
        for name, key, column, target_schema, target, target_column in self._session.rows(_KEYS):
            if not (table := self._tables.get(name)):
                continue
            if target is None:
                table.primary_key.append(column)
                continue
            if not table.foreign_keys or table.foreign_keys[-1].name != key:
                table.foreign_keys.append(ForeignKey(key, [], TableName(target_schema, target), []))
            table.foreign_keys[-1].columns.append(column)
            table.foreign_keys[-1].target_columns.append(target_column)

    def _read_views(self) -> None:
        for row in self._session.records(_VIEWS):
            if not ((table := self._tables.get(row["table_name"])) and table.view):
                continue
            if row["view_definition"]:
                table.view.definition = create_statement(row, [column.name for column in table.columns or ()])
                table.view.resolved = row["view_definition"]
            else:
                table.problem = table.problem or "its definition cannot be read without the SHOW VIEW privilege"

    def _procedures(self) -> list[Procedure]:
        return [
            Procedure(
                self._name, name, body, body if language in (None, "SQL") else None, [self._name], None, comment or None
            )
            for name, body, language, comment in self._session.rows(_PROCEDURES)
        ]


def _table_columns(rows: list[Any], table_collation: str | None, printed: set[str]) -> list[Column]:
    is_printed = table_collation in printed
    return [
        Column(name, column_type(declared, collation, table_collation, is_printed), nullable == "YES", comment or None)
        for _, name, declared, collation, nullable, comment in rows
    ]


def _view_columns(rows: list[Any]) -> list[Column]:
    """Names and types only, as in the official source."""
    return [Column(name, column_type(declared), True) for _, name, declared, *_ in rows]
