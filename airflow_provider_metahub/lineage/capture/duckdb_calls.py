"""With `capture_cursors`, hears of the statements that DuckDB runs, on any connection."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any
from weakref import WeakKeyDictionary

from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.lineage.capture.sites import Site
from airflow_provider_metahub.lineage.guards import contained

SOURCE = "DuckDB"
_CALL = compile("_metahub_call(*_metahub_args, **_metahub_kwargs)", "<duckdb>", "eval")
_WORD = re.compile(r"\w+")

_sites: WeakKeyDictionary[Any, Site] = WeakKeyDictionary()


@cache
def watch() -> None:
    """Now if it is loaded, and otherwise when the task imports it."""
    if module := sys.modules.get("duckdb"):
        _Watcher(module)
    else:
        sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == "duckdb" else None
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_watch(module: Any) -> None:
                load(module)
                with contained("watching DuckDB"):
                    _Watcher(module)

            spec.loader.exec_module = load_and_watch
        return spec  # type: ignore[no-any-return]


class _Watcher:
    def __init__(self, module: Any) -> None:
        self._module, kind = module, module.DuckDBPyConnection
        self._execute = kind.execute
        for name in ("execute", "executemany", "sql", "query", "from_query", "append", "register"):
            setattr(kind, name, self._watched(getattr(kind, name), name, is_method=True))
            setattr(module, name, self._watched(getattr(module, name), name, is_method=False))

    def _watched(self, run: Callable[..., Any], name: str, *, is_method: bool) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            # DuckDB looks a DataFrame up among the variables of the frame that calls it.
            caller = sys._getframe(1)
            variables = {**caller.f_locals, "_metahub_call": run, "_metahub_args": args, "_metahub_kwargs": kwargs}
            result = eval(_CALL, caller.f_globals, variables)
            if (notes := journal.current) and notes.hears_cursors:
                given = args[is_method:] or [kwargs.get("query") or kwargs.get("table_name") or kwargs.get("view_name")]
                connection = args[0] if is_method else kwargs.get("connection") or self._module.default_connection
                try:
                    self._note(notes, connection, name, given[0], (variables, caller.f_globals))
                except Exception as error:  # noqa: BLE001 - it would fail the task's own statement
                    notes.miss(f"a statement of DuckDB could not be noted ({type(error).__name__})")
            return result

        call.__name__, call.__doc__ = name, run.__doc__
        return call

    def _note(
        self, notes: journal.Journal, connection: Any, name: str, text: Any, scopes: Sequence[Mapping[str, Any]]
    ) -> None:
        connection = connection() if callable(connection) else connection
        if name == "register":
            notes.frames.add(text.lower())
            return
        if connection not in _sites:
            [[database]] = self._ask(connection, "SELECT current_database()")
            _sites[connection] = Site(platform="duckdb", overrides=(("database", database),))
        sql = f"INSERT INTO {text} VALUES (NULL)" if name == "append" else getattr(text, "query", text)
        statement = notes.statements.channel(_sites[connection]).add(sql, -1, SOURCE)
        if statement and statement.runs == 1:
            words = set(_WORD.findall(statement.text))
            frames = [word.lower() for word in words if any(_is_frame(scope.get(word)) for scope in scopes)]
            # A table hides a variable of its name.
            tables = frames and self._ask(connection, "SELECT lower(table_name) FROM information_schema.tables")
            notes.frames.update(set(frames) - {table for (table,) in tables})

    def _ask(self, connection: Any, sql: str) -> list[Any]:
        """On a connection of its own, which leaves the caller's result where it is."""
        with closing(connection.cursor()) as own:
            return list(self._execute(own, sql).fetchall())


def _is_frame(value: Any) -> bool:
    kind = type(value)
    libraries = ("pandas", "polars", "pyarrow", "numpy")
    return kind.__module__.startswith(libraries) or kind.__name__ == "DuckDBPyRelation"
