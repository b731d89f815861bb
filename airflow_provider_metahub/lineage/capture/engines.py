"""Hears of the statements that run through any SQLAlchemy engine, by its public events."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary, ref

from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.lineage.capture.shapes import verb_of
from airflow_provider_metahub.lineage.capture.sites import Site, overrides_in
from airflow_provider_metahub.lineage.capture.statements import Channel, Statement
from airflow_provider_metahub.lineage.guards import contained
from airflow_provider_metahub.model.tables import canonical_platform

SOURCE = "SQLAlchemy"
# Elsewhere a rollback may undo nothing, and only PostgreSQL's also undoes what is not a change of rows.
_UNDO_ROWS = ("mariadb", "mssql", "mysql", "oracle", "redshift", "sqlite")
_PENDING = "metahub.uncommitted"

_listener: "_Listener | None" = None


def listen(is_ignored: Callable[[Any], bool]) -> None:
    """Until the process ends. `is_ignored` is asked once about each engine."""
    global _listener
    if _listener is None:
        from sqlalchemy import event
        from sqlalchemy.engine import Engine

        _listener = _Listener()
        event.listen(Engine, "after_cursor_execute", _listener.executed)
        event.listen(Engine, "commit", _listener.committed)
        event.listen(Engine, "rollback", _listener.rolled_back)
    _listener.renew(is_ignored)


class _Listener:
    def renew(self, is_ignored: Callable[[Any], bool]) -> None:
        self._is_ignored = is_ignored
        self._journal = journal.current
        self._channels: WeakKeyDictionary[Any, Channel | None] = WeakKeyDictionary()
        self._latest: tuple[Callable[[], Any], Channel | None] = (lambda: None), None
        self._undoable: dict[Statement, bool] = {}

    def executed(self, connection: Any, cursor: Any, sql: str, parameters: Any, context: Any, many: bool) -> None:
        if journal.current is not self._journal or self._journal is None:
            return
        try:
            dialect, channel = self._latest
            if dialect() is not connection.dialect:
                channel = self._channel_of(connection, self._journal)
            if channel is None:
                return
            # A bulk insert is sent with thousands of parameters, and its context has it with one row.
            rows = cursor.rowcount if not many or connection.dialect.supports_sane_multi_rowcount else -1
            rows = rows if isinstance(rows, int) else -1
            if statement := channel.add(context.statement if many and context else sql, rows, SOURCE):
                self._hold(connection, statement, rows)
        except Exception as error:  # noqa: BLE001 - it would fail the task's own statement
            self._journal.miss(f"a statement of an engine could not be noted ({type(error).__name__})")

    def committed(self, connection: Any) -> None:
        with contained("noting a commit"):
            if not connection.invalidated:
                connection.info.pop(_PENDING, None)

    def rolled_back(self, connection: Any) -> None:
        with contained("noting a rollback"):
            pending = {} if connection.invalidated else connection.info.pop(_PENDING, {})
            for statement, (runs, rows) in pending.items() if pending and not _autocommits(connection) else ():
                statement.runs -= runs
                statement.rows -= rows

    def _channel_of(self, connection: Any, notes: journal.Journal) -> Channel | None:
        if (dialect := connection.dialect) not in self._channels:
            site = None if self._is_ignored(connection.engine) else _site_of(connection.engine)
            self._channels[dialect] = notes.statements.channel(site) if site else None
        channel = self._channels[dialect]
        self._latest = ref(dialect), channel
        return channel

    def _hold(self, connection: Any, statement: Statement, rows: int) -> None:
        if (is_undoable := self._undoable.get(statement)) is None:
            is_undoable = self._undoable[statement] = _is_undoable(statement)
        if is_undoable:
            try:
                counts = connection.info[_PENDING][statement]
            except KeyError:
                counts = connection.info.setdefault(_PENDING, {}).setdefault(statement, [0, 0])
            counts[0] += 1
            counts[1] += rows if rows > 0 else 0
        elif statement.text[:6].lower() == "commit":
            self.committed(connection)


def _is_undoable(statement: Statement) -> bool:
    platform, text = statement.channel.site.platform, statement.text.lstrip().lower()
    if platform == "postgres" and text.startswith(("create table", "create view", "drop", "truncate", "alter")):
        return True
    changes_rows = verb_of(text) in ("insert", "update", "delete", "merge")
    return changes_rows and platform in ("postgres", *_UNDO_ROWS) and "commit" not in text.rpartition(";")[2]


def _autocommits(connection: Any) -> bool:
    driver = connection.connection.dbapi_connection
    is_on = driver.get_autocommit() if hasattr(driver, "get_autocommit") else getattr(driver, "autocommit", None)
    return is_on is True or getattr(driver, "in_transaction", None) is False


def _site_of(engine: Any) -> Site | None:
    """None for a database in memory."""
    url, platform = engine.url, canonical_platform(engine.dialect.name)
    database, schema = url.database, None
    if platform == "sqlite":
        is_file = database and ":memory:" not in database and url.query.get("mode") != "memory"
        return (
            Site(None, platform, (("database", database),), f"sqlite://{database}", None, engine.raw_connection)
            if is_file
            else None
        )
    if platform == "duckdb":
        database = (database or "memory").rpartition("/")[2].partition(".")[0].strip(":")
    elif platform == "bigquery":
        database, schema = url.host, database
    elif platform == "databricks":
        database, schema = url.query.get("catalog"), url.query.get("schema")
    elif database and platform in ("presto", "snowflake", "trino"):
        database, _, schema = database.partition("/")
    elif platform in ("mssql", "oracle", "postgres", "redshift"):
        schema = engine.dialect.default_schema_name
        database = database or url.query.get("dbname") or (url.username if platform == "postgres" else None)
    address = f"{platform}://{url.host or ''}{f':{url.port}' if url.port else ''}/{database or ''}"
    place = overrides_in({"database": database, "schema": schema})
    return Site(None, platform, place, address, url.username, None if platform == "duckdb" else engine.raw_connection)
