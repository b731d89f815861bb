"""With `capture_cursors`, hears of the statements that run on a connection from a hook's `get_conn()`.

Callers get the driver's own connection wherever it can be made to tell, since drivers check its type.
"""

import sys
from collections.abc import Callable
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any
from weakref import WeakKeyDictionary

from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.lineage.capture.sites import site_of_hook
from airflow_provider_metahub.lineage.capture.statements import Channel
from airflow_provider_metahub.lineage.guards import contained

SOURCE = "cursors"
_RUNNERS = ("execute", "executemany", "executescript", "copy_expert")
_SQL_NAMES = ("query", "sql", "operation", "command", "statement")

_psycopg2_channels: WeakKeyDictionary[Any, Channel] = WeakKeyDictionary()


@cache
def watch_hooks(base: Any) -> None:
    """The hooks under this class, and those that are defined later."""
    pending = [base]
    while pending:
        _watch_hook(kind := pending.pop())
        pending += kind.__subclasses__()

    def defined(kind: Any, /, **options: Any) -> None:
        super(base, kind).__init_subclass__(**options)
        _watch_hook(kind)

    base.__init_subclass__ = classmethod(defined)


def _watch_hook(kind: Any) -> None:
    if not callable(get_conn := vars(kind).get("get_conn")):
        return

    @wraps(get_conn)
    def watched(hook: Any, *args: Any, **kwargs: Any) -> Any:
        connection = get_conn(hook, *args, **kwargs)
        with contained("watching a connection's cursors"):
            if (notes := journal.current) and notes.hears_cursors and hasattr(connection, "cursor"):
                return _watched(connection, notes.statements.channel(site_of_hook(hook)))
        return connection

    kind.get_conn = watched


def _watched(connection: Any, channel: Channel) -> Any:
    if type(connection) is _ConnectionProxy:
        return connection
    if any(kind.__module__.startswith("psycopg2") for kind in type(connection).__mro__):
        _watch_psycopg2(connection, channel)
    elif hasattr(connection, "__dict__"):
        # The connection must not refer to itself, or it would stay open until the next garbage collection.
        connection.__class__ = _telling_connection(_plain(type(connection)), channel)
    else:
        return _ConnectionProxy(connection, channel)
    return connection


def _watch_psycopg2(connection: Any, channel: Channel) -> None:
    """Its connections cannot be changed, so a cursor whose factory the caller names has to find the channel itself."""
    factory = _plain(connection.cursor_factory or sys.modules["psycopg2.extensions"].cursor)
    connection.cursor_factory = _telling_cursor(factory, channel)
    _psycopg2_channels[connection] = channel
    _watch_psycopg2_extras()


@cache
def _watch_psycopg2_extras() -> None:
    from psycopg2 import extras

    def watched(run: Callable[..., Any]) -> Callable[..., Any]:
        def call(cursor: Any, *args: Any, **kwargs: Any) -> Any:
            result = run(cursor, *args, **kwargs)
            if not hasattr(cursor, "_untold") and (channel := _psycopg2_channels.get(cursor.connection)):
                _tell(channel, cursor, args, kwargs)
            return result

        return wraps(run)(call)

    for kind in (extras.DictCursor, extras.RealDictCursor, extras.NamedTupleCursor):
        for name in ("execute", "executemany"):
            setattr(kind, name, watched(getattr(kind, name)))


def _plain(kind: Any) -> Any:
    return vars(kind).get("_untold", kind)


def _subclass(kind: Any, methods: dict[str, Any]) -> Any:
    """Under the same name, since libraries tell drivers by it."""
    return type(kind.__name__, (kind,), {"__slots__": (), "__module__": kind.__module__, "_untold": kind, **methods})


@cache
def _telling_connection(kind: Any, channel: Channel) -> Any:
    def cursor(connection: Any, *args: Any, **kwargs: Any) -> Any:
        return _watched_cursor(kind.cursor(connection, *args, **kwargs), channel)

    return _subclass(kind, {"cursor": cursor})


def _watched_cursor(cursor: Any, channel: Channel) -> Any:
    try:
        cursor.__class__ = _telling_cursor(_plain(type(cursor)), channel)
    except TypeError:
        return _CursorProxy(cursor, channel)
    return cursor


@cache
def _telling_cursor(kind: Any, channel: Channel) -> Any:
    def telling(run: Callable[..., Any], is_made_of_others: bool) -> Callable[..., Any]:
        def call(cursor: Any, *args: Any, **kwargs: Any) -> Any:
            result = run(cursor, *args, **kwargs)
            if not is_made_of_others:
                _tell(channel, cursor, args, kwargs)
            return result

        return call

    # MySQL's drivers run `executemany` through `execute`.
    is_mysql = "mysql" in kind.__module__.lower()
    names = [name for name in _RUNNERS if hasattr(kind, name)]
    methods = {name: telling(getattr(kind, name), is_mysql and name == "executemany") for name in names}
    return _subclass(
        kind, methods | {name: copy(kind, channel) for name, copy in _COPIES.items() if hasattr(kind, name)}
    )


def _copy(kind: Any, channel: Channel) -> Any:
    @contextmanager
    def copy(cursor: Any, *args: Any, **kwargs: Any) -> Any:
        with kind.copy(cursor, *args, **kwargs) as stream:
            yield stream
        _tell(channel, cursor, args, kwargs)

    return copy


def _copy_table(name: str, direction: str) -> Callable[[Any, Channel], Any]:
    def telling(kind: Any, channel: Channel) -> Any:
        def copy(cursor: Any, file: Any, table: str, *args: Any, **kwargs: Any) -> Any:
            result = getattr(kind, name)(cursor, file, table, *args, **kwargs)
            _tell(channel, cursor, ('COPY "{}" {}'.format(table.replace('"', '""'), direction),), {})
            return result

        return copy

    return telling


_COPIES = {
    "copy": _copy,
    "copy_from": _copy_table("copy_from", "FROM STDIN"),
    "copy_to": _copy_table("copy_to", "TO STDOUT"),
}


def _tell(channel: Channel, cursor: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    try:
        sql, rows = args[0] if args else next(kwargs[name] for name in _SQL_NAMES if name in kwargs), cursor.rowcount
        channel.add(sql, -1 if rows is None else rows, SOURCE)
    except Exception as error:  # noqa: BLE001 - it would fail the task's own statement
        if journal.current:
            journal.current.miss(f"a statement of a cursor could not be noted ({type(error).__name__})")


class _Proxy:
    """For a driver written in C. `isinstance` takes it for the real object."""

    __slots__ = ("__weakref__", "_channel", "_real")

    def __init__(self, real: Any, channel: Channel) -> None:
        object.__setattr__(self, "_real", real)
        object.__setattr__(self, "_channel", channel)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._real)

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._real, name)
        if name not in _RUNNERS:
            return value

        def run(*args: Any, **kwargs: Any) -> Any:
            result = value(*args, **kwargs)
            _tell(self._channel, result if hasattr(result, "rowcount") else self._real, args, kwargs)
            if result is self._real:
                return self
            return _CursorProxy(result, self._channel) if hasattr(result, "rowcount") else result

        return run

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._real, name, value)

    def __enter__(self) -> Any:
        entered = self._real.__enter__()
        return self if entered is self._real else entered

    def __exit__(self, *failure: object) -> Any:
        return self._real.__exit__(*failure)


class _ConnectionProxy(_Proxy):
    __slots__ = ()

    def cursor(self, *args: Any, **kwargs: Any) -> Any:
        return _watched_cursor(self._real.cursor(*args, **kwargs), self._channel)


class _CursorProxy(_Proxy):
    __slots__ = ()

    def __iter__(self) -> Any:
        return iter(self._real)

    def __next__(self) -> Any:
        return next(self._real)
