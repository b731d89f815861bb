"""Reads one PostgreSQL database from one snapshot, in a number of queries that does not depend on its size."""

import csv
from collections import Counter
from collections.abc import Iterable
from functools import cache

from airflow_provider_metahub.ingestion.databases.catalog import (
    Column,
    ColumnType,
    Database,
    ForeignKey,
    Procedure,
    Table,
    TableName,
    View,
)
from airflow_provider_metahub.ingestion.databases.postgres import queries
from airflow_provider_metahub.ingestion.databases.postgres.options import PostgresConfig
from airflow_provider_metahub.ingestion.databases.postgres.types import BaseType, column_type
from airflow_provider_metahub.ingestion.databases.server import Session


class CatalogReader:
    def __init__(self, session: Session, name: str, config: PostgresConfig) -> None:
        self._rows = session.rows
        self._config = config
        self._database = Database(name)
        self._relations: dict[int, Table] = {}
        #: For each folded partition, the table at the top of its tree.
        self._roots: dict[int, int] = {}

    def read(self) -> Database:
        database = self._database
        self._rows(queries.BEGIN)
        [(database.comment, search_path, locked)] = self._rows(queries.OVERVIEW)
        allowed = self._config.schema_pattern.allowed
        database.schemas = {name: comment for name, comment in self._rows(queries.SCHEMAS) if allowed(name)}
        wanted = self._read_relations(database.schemas)
        views = {oid: view for oid in wanted if (view := self._relations[oid].view)}
        used = self._read_dependencies(views)
        self._read_columns(wanted | {self._roots.get(oid, oid) for oids in used.values() for oid in oids})
        self._read_keys(wanted)
        if self._config.profiling.is_due:
            for oid, size in self._rows(queries.SIZES.format(_array(wanted - views.keys() - set(locked)))):
                self._relations[oid].size_bytes = size
        if self._config.include_stored_procedures:
            self._read_procedures(database.schemas, search_path)
        # PostgreSQL locks a view and its tables to print it, and would wait for a migration or a refresh to end.
        for oid in [oid for oid in views if {oid, *used[oid]}.intersection(locked)]:
            self._relations[oid].problem = "its definition was not read, because it or a table of it is locked"
            del views[oid]
        self._read_definitions(views)
        return database

    def _read_relations(self, schemas: dict[str, str | None]) -> set[int]:
        """Returns those that the recipe asks for."""
        config, database, parents, hidden = self._config, self._database, {}, set()
        for oid, schema, name, kind, comment, rows, parent in self._rows(queries.RELATIONS):
            view = View(materialized=kind == "m") if kind in "vm" else None
            self._relations[oid] = Table(schema, name, comment, view, estimated_rows=rows)
            if parent and config.fold_partitions:
                parents[oid] = parent
            elif kind == "f" and not config.include_foreign_tables:
                hidden.add(oid)
        self._fold(parents)
        wanted = set()
        for oid, table in self._relations.items():
            if oid not in parents and oid not in hidden:
                database.tables.append(table)
                dotted = f"{database.name}.{table.schema}.{table.name}"
                if table.schema in schemas and config.wants(dotted, is_view=table.view is not None):
                    wanted.add(oid)
        return wanted

    def _fold(self, parents: dict[int, int]) -> None:
        for partition, root in parents.items():
            while root in parents:
                root = parents[root]
            self._roots[partition] = root
            self._database.folded[self._name(partition)] = self._name(root)
        inner = set(parents.values())
        for root, count in Counter(root for oid, root in self._roots.items() if oid not in inner).items():
            self._relations[root].properties["partition_count"] = str(count)

    def _read_dependencies(self, views: dict[int, View]) -> dict[int, list[int]]:
        used: dict[int, list[int]] = {oid: [] for oid in views}
        for view, table in self._rows(queries.DEPENDENCIES.format(_array(views))):
            if table in self._relations:
                used[view].append(table)
                views[view].dependencies.append(self._name(table))
        return used

    def _read_columns(self, oids: set[int]) -> None:
        bases = {oid: BaseType(*rest) for oid, *rest in self._rows(queries.TYPES)}

        @cache
        def type_of(oid: int, formatted: str, collation: str | None) -> tuple[ColumnType, bool]:
            return column_type(formatted, bases[oid], collation), bases[oid].not_null

        columns: dict[int, list[Column]] = {oid: [] for oid in oids}
        for oid, name, type_oid, formatted, collation, not_null, comment in self._rows(
            queries.COLUMNS.format(_array(oids))
        ):
            found, type_not_null = type_of(type_oid, formatted, collation)
            columns[oid].append(Column(name, found, not (not_null or type_not_null), comment))
        for oid, each in columns.items():
            self._relations[oid].columns = each

    def _read_keys(self, oids: set[int]) -> None:
        for oid, name, columns, target, target_columns, is_derived in self._rows(queries.KEYS.format(_array(oids))):
            table = self._relations[oid]
            if not target:
                table.primary_key = columns
            # A key to a partitioned table comes with a derived one for each partition.
            elif not (is_derived and target in self._roots):
                target_name = self._name(self._roots.get(target, target))
                table.foreign_keys.append(ForeignKey(name, columns, target_name, target_columns))
        if self._config.fold_partitions:
            for oid, column in self._rows(queries.PARTITION_KEYS.format(_array(oids))):
                self._relations[oid].partition_key.append(column)

    def _read_procedures(self, schemas: dict[str, str | None], search_path: list[str]) -> None:
        for schema, name, language, arguments, body, comment, own_path in self._rows(queries.PROCEDURES):
            if schema in schemas:
                # A caller's search path decides unless the procedure sets its own; ours is the best guess at it.
                path = next(csv.reader([own_path], skipinitialspace=True)) if own_path else [schema, *search_path]
                path = [each for each in dict.fromkeys(path) if each not in ("", "$user", "pg_temp", "pg_catalog")]
                script = f"DO $metahub$ {body} $metahub$" if language in ("sql", "plpgsql") else None
                self._database.procedures.append(
                    Procedure(schema, name, body, script, path or [schema], arguments, comment)
                )

    def _read_definitions(self, views: dict[int, View]) -> None:
        query = queries.DEFINITIONS.format(_array(views))
        for oid, definition in self._rows(query):
            views[oid].definition = definition
        if views and self._config.include_view_lineage:
            self._rows(queries.QUALIFY_EVERY_NAME)
            for oid, definition in self._rows(query):
                views[oid].resolved = definition

    def _name(self, oid: int) -> TableName:
        return TableName(self._relations[oid].schema, self._relations[oid].name)


def _array(oids: Iterable[int]) -> str:
    return f"'{{{','.join(f'{oid:d}' for oid in oids)}}}'::oid[]"
