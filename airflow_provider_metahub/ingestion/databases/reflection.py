"""Reads a database table by table through SQLAlchemy's inspector, on 1.4 and 2.x."""

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from sqlalchemy import inspect, types
from sqlalchemy.engine import Connection, Dialect
from sqlalchemy.exc import CompileError, SAWarning

from airflow_provider_metahub.ingestion.databases.catalog import (
    Column,
    ColumnType,
    Database,
    ForeignKey,
    Kind,
    Table,
    TableName,
    Values,
    View,
)
from airflow_provider_metahub.ingestion.databases.connections import reason
from airflow_provider_metahub.ingestion.databases.options import DatabaseConfig
from airflow_provider_metahub.ingestion.reporting.source_report import SourceReport

T = TypeVar("T")

# The first that fits counts: an Enum is a String too.
_KINDS: list[tuple[Any, Kind, Values]] = [
    (types.Integer, "Number", "integer"),
    ((types.Numeric, types.Float), "Number", "decimal"),
    (types.Boolean, "Boolean", "comparable"),
    (types.Enum, "Enum", "comparable"),
    ((types.LargeBinary, types.BINARY, types.VARBINARY), "Bytes", "opaque"),
    (types.ARRAY, "Array", "opaque"),
    (types.String, "String", "comparable"),
    (types.Date, "Date", "time"),
    ((types.Time, types.DateTime), "Time", "time"),
    (types.JSON, "Record", "opaque"),
]
# Types of particular dialects that derive from none of the above.
_KINDS_BY_NAME: dict[str, Kind] = {
    **dict.fromkeys(["UUID", "UNIQUEIDENTIFIER", "INET", "CIDR", "MACADDR", "OID"], "String"),
    **dict.fromkeys(["BIT", "TINYBLOB", "MEDIUMBLOB", "LONGBLOB", "RAW", "REGCLASS", "TSVECTOR"], "Bytes"),
    "MONEY": "Number",
    "INTERVAL": "Time",
}


class Reflection:
    def __init__(self, connection: Connection, config: DatabaseConfig, report: SourceReport) -> None:
        self._connection = connection
        self._inspector: Any = inspect(connection)
        self._config = config
        self._report = report
        # Where PostgreSQL leaves a schema out it means the default one; others mean that of the table or view.
        self._implied_schema = self._inspector.default_schema_name if connection.dialect.name == "postgresql" else None

    def probe(self) -> None:
        self._inspector.get_table_names()

    def file(self, name: str) -> Database:
        """A SQLite file, whose one schema goes by the file's name."""
        wanted = self._config.schema_pattern.allowed("main")
        return Database(name, tables=list(self._tables(None, name)) if wanted else [])

    def database(self, name: str) -> Database:
        schemas = [
            schema for schema in self._inspector.get_schema_names() if self._config.schema_pattern.allowed(schema)
        ]
        database = Database(name, schemas=dict.fromkeys(schemas))
        for schema in schemas:
            try:
                database.tables += self._tables(schema, schema)
            except Exception as error:  # noqa: BLE001 - one schema must not end the run
                self._recover(error)
                self._report.fail(schema, f"cannot list the tables: {reason(error)}")
        return database

    def _tables(self, schema: str | None, label: str) -> Iterator[Table]:
        inspector = self._inspector
        # SQLAlchemy 1.4 lists materialized views among the others.
        list_materialized: Any = getattr(inspector, "get_materialized_view_names", lambda _: [])
        views = {name: View() for name in inspector.get_view_names(schema)}
        views |= {name: View(materialized=True) for name in _optional(list_materialized, schema) or ()}
        for name in dict.fromkeys([*inspector.get_table_names(schema), *views]):
            table = Table(label, name, view=views.get(name))
            if self._config.wants(f"{label}.{name}", is_view=name in views):
                try:
                    self._fill(table, schema)
                except Exception as error:  # noqa: BLE001 - one table must not end the run
                    self._recover(error)
                    table.columns, table.problem = None, f"cannot be read: {reason(error)}"
            yield table

    def _fill(self, table: Table, schema: str | None) -> None:
        inspector, dialect = self._inspector, self._connection.dialect
        with warnings.catch_warnings(action="ignore", category=SAWarning):
            if table.view:
                table.view.default_schema = self._implied_schema
                table.view.definition = str(_optional(inspector.get_view_definition, table.name, schema) or "")
            table.columns = [
                Column(str(each["name"]), _type_of(each["type"], dialect), bool(each["nullable"]), each.get("comment"))
                for each in inspector.get_columns(table.name, schema)
            ]
            table.comment = (_optional(inspector.get_table_comment, table.name, schema) or {}).get("text")
            if not table.view:
                primary_key = _optional(inspector.get_pk_constraint, table.name, schema) or {}
                table.primary_key = primary_key.get("constrained_columns") or []
                keys = _optional(inspector.get_foreign_keys, table.name, schema) or []
                table.foreign_keys = [self._foreign_key(table, key, schema) for key in keys]

    def _foreign_key(self, table: Table, key: dict[str, Any], schema: str | None) -> ForeignKey:
        columns, target, target_columns = key["constrained_columns"], key["referred_table"], key["referred_columns"]
        if stored := self._sqlite_names.get(target.lower()):
            # SQLite keeps the target as it was typed: in any case, and without columns if the primary key is meant.
            target, inspector = stored, self._inspector
            spellings = {each["name"].lower(): each["name"] for each in inspector.get_columns(target, schema)}
            target_columns = [spellings.get(column.lower(), column) for column in target_columns]
            target_columns = target_columns or inspector.get_pk_constraint(target, schema)["constrained_columns"]
        place = key["referred_schema"] or self._implied_schema or table.schema
        name = key["name"] or f"{table.name}_{'_'.join(columns)}_fkey"
        return ForeignKey(name, columns, TableName(place, target), target_columns)

    @cached_property
    def _sqlite_names(self) -> dict[str, str]:
        is_sqlite = self._connection.dialect.name == "sqlite"
        return {name.lower(): name for name in self._inspector.get_table_names()} if is_sqlite else {}

    def _recover(self, error: Exception) -> None:
        """Make the connection fit for the next statement, or give up on the database if it is lost."""
        if self._connection.invalidated:
            raise error
        if transaction := self._connection.get_transaction():
            transaction.rollback()


def _optional(method: Callable[..., T], *arguments: object) -> T | None:
    try:
        return method(*arguments)
    except NotImplementedError:
        return None


def _type_of(column_type: types.TypeEngine[Any], dialect: Dialect) -> ColumnType:
    try:
        native = column_type.compile(dialect=dialect)
    except CompileError:
        native = str(getattr(column_type, "__visit_name__", type(column_type).__name__))
    for base, kind, values in _KINDS:
        if isinstance(column_type, base):
            return ColumnType(kind, native, values)
    return ColumnType(_KINDS_BY_NAME.get(type(column_type).__name__.upper(), "Null"), native, "opaque")
