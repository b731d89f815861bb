"""Turns on, for the time of one attempt, all that writes into its journal."""

import sys
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow_provider_metahub.lineage.capture import engines, journal
from airflow_provider_metahub.lineage.guards import contained
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.extraction import hooks

if TYPE_CHECKING:
    from airflow_provider_metahub.lineage.dbt.watch import Watch

# Only a task whose definition has one of these words pays for the search for dbt.
_MAY_RUN_DBT = frozenset({"dbt", "bash_command", "subprocess"})
_USES_CURSORS = frozenset({"get_conn'", "duckdb"})


class Capture:
    def __init__(self, settings: Settings, task_instance: Any) -> None:
        self._settings = settings
        self._operator = task_instance.task
        self._assets_before: Counter[hooks.Key] | None = None
        self._watch: Watch | None = None
        self._gaps: tuple[str, ...] = ()

    def begin(self, words: frozenset[str]) -> None:
        """`words` are those of the task's definition."""
        notes = journal.begin()
        if not self._settings.enable_extractors:
            return
        with contained("listening to the task's hooks and engines"):
            self._assets_before = hooks.listen()
            # What an ingestion reads in order to describe it is no input.
            is_ours = type(self._operator).__module__.startswith("airflow_provider_metahub.")
            engines.listen(partial(_is_ignored, is_ours))
            if words & _MAY_RUN_DBT:
                from airflow_provider_metahub.lineage.dbt.watch import Watch

                self._watch = Watch(notes)
            if self._settings.capture_cursors:
                _watch_cursors()
                notes.hears_cursors = True
            elif words & _USES_CURSORS:
                self._gaps = ("SQL on a cursor or in DuckDB, unless [metahub] capture_cursors is set",)

    def end(self) -> Observed:
        """From here on the journal only is read, so that lineage's own queries stay out of it."""
        notes = journal.end()
        if self._watch:
            self._watch.stop()
        if notes and self._settings.enable_extractors:
            hooks.note_collected(notes, self._assets_before)
        return Observed(gaps=self._gaps)


def _is_ignored(is_ours: bool, engine: Any) -> bool:
    settings = sys.modules.get("airflow.settings")
    airflows = (vars(settings).get(name) for name in ("engine", "async_engine")) if settings else ()
    return is_ours or any(engine.dialect is getattr(one, "dialect", None) for one in airflows)


def _watch_cursors() -> None:
    from airflow.providers.common.sql.hooks.sql import DbApiHook

    from airflow_provider_metahub.lineage.capture import cursors, duckdb_calls

    cursors.watch_hooks(DbApiHook)
    duckdb_calls.watch()
