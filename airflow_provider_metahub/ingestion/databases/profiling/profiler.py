"""Chooses how much of each table to read, and reads several at a time."""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import Connection, Engine
from sqlalchemy.sql import quoted_name

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion.databases.catalog import Column, Table
from airflow_provider_metahub.ingestion.databases.connections import reason
from airflow_provider_metahub.ingestion.databases.names import Names
from airflow_provider_metahub.ingestion.databases.profiling import statements
from airflow_provider_metahub.ingestion.databases.profiling.columns import ColumnProfiler
from airflow_provider_metahub.ingestion.reporting.source_report import SourceReport
from airflow_provider_metahub.model import Proposal, aspects


class Profiler:
    def __init__(self, engine: Engine, names: Names, report: SourceReport) -> None:
        self._names, self._report, self._config = names, report, names.config.profiling
        if self._config.query_timeout_seconds and engine.name not in statements.DIALECTS_WITH_TIMEOUT:
            raise ConfigError(f"profiling.query_timeout_seconds is not supported for {engine.name}")
        level = self._config.profiling_isolation_level
        self._engine = engine.execution_options(isolation_level=level.upper()) if level else engine
        self._running: set[Connection] = set()
        self._cancelled = False

    def profiles(self, tables: Mapping[str, Table]) -> Iterator[Proposal]:
        chosen = {urn: table for urn, table in tables.items() if self._is_wanted(table)}
        # Unlike an executor's, this pool's threads do not keep a stopped process alive.
        with ThreadPool(self._config.max_workers) as pool:
            results = pool.imap(self._profile, chosen.values())
            for (urn, table), (profile, problem) in zip(chosen.items(), results, strict=True):
                if problem:
                    self._report.warn(self._names.dotted(table.schema, table.name), problem)
                if profile.rowCount is not None or profile.sizeInBytes is not None:
                    self._report.counts["profiles"] += 1
                    yield Proposal.of(urn, profile)

    def cancel(self) -> None:
        """Returns at once."""
        self._cancelled = True
        threading.Thread(target=self._cancel_running, name="metahub-cancel", daemon=True).start()

    def _cancel_running(self) -> None:
        for connection in self._running.copy():
            # It may have ended meanwhile, or its driver may not be able to; the run is ending either way.
            with suppress(Exception):
                statements.cancel(connection)

    def _is_wanted(self, table: Table) -> bool:
        if table.view or not table.columns:
            return False
        dotted, pattern = self._names.dotted(table.schema, table.name), self._names.config.profile_pattern
        if pattern.allowed(dotted):
            return True
        # An `allow` may name columns of the table and not the table itself.
        is_denied = not type(pattern)(deny=pattern.deny, ignoreCase=pattern.ignoreCase).allowed(dotted)
        return not is_denied and any(pattern.allowed(f"{dotted}.{column.name}") for column in table.columns)

    def _profile(self, table: Table) -> tuple[aspects.DatasetProfile, str | None]:
        """What could be found out, and why the rest is missing."""
        config = self._config
        profile = aspects.DatasetProfile(int(time.time() * 1000), columnCount=len(table.columns or ()))
        profile.sizeInBytes = table.size_bytes
        columns = self._columns(table)
        estimate_serves = config.profile_table_row_count_estimate_only and table.estimated_rows is not None
        excess = None if config.limit else self._excess(table.estimated_rows, table.size_bytes)
        if excess or estimate_serves:
            profile.rowCount = table.estimated_rows
        if excess or self._cancelled or (estimate_serves and not columns):
            return profile, excess
        try:
            with self._engine.begin() as connection:
                self._running.add(connection)
                try:
                    return profile, self._measure(connection, table, columns, profile)
                finally:
                    self._running.discard(connection)
        except Exception as error:  # noqa: BLE001 - one table must not end the run
            return profile, f"its profile is incomplete: {reason(error)}"

    def _measure(
        self, connection: Connection, table: Table, columns: list[Column], profile: aspects.DatasetProfile
    ) -> str | None:
        config = self._config
        if config.query_timeout_seconds:
            statements.limit_time(connection, config.query_timeout_seconds)
        rows = self._rows(table, columns)
        if config.limit or config.offset:
            window = json.dumps({"limit": config.limit, "offset": config.offset})
            profile.partitionSpec = aspects.PartitionSpec(partition=window, type="QUERY")
        # Estimates may be stale or missing, so counting stops just past the limit.
        most = None if config.limit else config.profile_table_row_limit
        counted = sa.select(sa.literal_column("1").label("one")).select_from(rows).limit(most and most + 1).subquery()
        count = connection.execute(sa.select(sa.func.count()).select_from(counted if most else rows)).scalar_one()
        if most and count > most:
            return self._excess(count, None)
        if profile.rowCount is None:
            profile.rowCount = count
        if columns and count:
            profile.fieldProfiles = ColumnProfiler(connection, rows, config).profiles(columns)
        return None

    def _rows(self, table: Table, columns: list[Column]) -> sa.sql.FromClause:
        config = self._config
        # Other dialects fold the case of names, and their inspectors give names in the form that they expect back.
        quote = True if self._engine.name in statements.DIALECTS_WITH_TIMEOUT else None
        schema = None if self._engine.name == "sqlite" else quoted_name(table.schema, quote)
        fields: list[Any] = [sa.column(quoted_name(column.name, quote)) for column in columns]
        whole = sa.table(quoted_name(table.name, quote), *fields, schema=schema)
        if not (config.limit or config.offset):
            return whole
        chosen = sa.select(*fields or [sa.literal_column("1").label("one")]).select_from(whole)
        return chosen.limit(config.limit).offset(config.offset).subquery()

    def _columns(self, table: Table) -> list[Column]:
        dotted, allowed = self._names.dotted(table.schema, table.name), self._names.config.profile_pattern.allowed
        usable = (column for column in table.columns or () if column.type.values != "opaque")
        return [column for column in usable if allowed(f"{dotted}.{column.name}")][: self._config.max_columns]

    def _excess(self, rows: int | None, size_bytes: int | None) -> str | None:
        most_rows, most_gigabytes = self._config.profile_table_row_limit, self._config.profile_table_size_limit
        if most_rows and rows and rows > most_rows:
            return f"its rows were not profiled: there are more than the profile_table_row_limit of {most_rows:,}"
        if most_gigabytes and size_bytes and size_bytes > most_gigabytes * 2**30:
            return (
                f"its rows were not profiled: it is larger than the profile_table_size_limit of {most_gigabytes:g} GB"
            )
        return None
