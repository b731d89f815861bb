"""The runs of dbt that the task's journal has."""

from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.hooks.connection.databases import place_of
from airflow_provider_metahub.hooks.connection.lookup import find_connection
from airflow_provider_metahub.lineage.report import Observed, Script
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask


def extract(task: EndedTask) -> Observed:
    runs, found = list(task.journal.dbt_runs.values()), Observed()
    built = {reference for run in runs for reference in run.outlets}
    for run in runs:
        # Testing a model that the same task has built makes it no input.
        inlets = run.inlets if run.outlets else tuple(one for one in run.inlets if one not in built)
        scripts = tuple(replace(one, connect=_connector(task, one)) for one in run.scripts if task.succeeded)
        found += replace(run, inlets=inlets, scripts=scripts)
    return found


def _connector(task: EndedTask, script: Script) -> Any:
    """Cosmos usually makes dbt's profile from a connection."""
    if not task.settings.ask_database:
        return None
    mapping = getattr(getattr(task.task_instance.task, "profile_config", None), "profile_mapping", None)
    with suppress(ConfigError):
        connection = find_connection(conn_id) if (conn_id := getattr(mapping, "conn_id", None)) else None
        if connection and (place_of(connection, {}).database or "").lower() == (script.database or "").lower():
            return lambda: connection.get_hook().get_conn()
    return script.connect


def replaces_cosmos(task: EndedTask) -> bool:
    """Whether to leave out what Cosmos says of its task, which names ephemeral models and dates each write too late."""
    kinds = [kind.__name__ for kind in type(task.task_instance.task).__mro__ if kind.__module__.startswith("cosmos.")]
    # Its watchers only wait for the one task that runs dbt.
    is_watcher = task.settings.enable_extractors and "BaseConsumerSensor" in kinds
    return bool(kinds and task.journal.dbt_runs) or is_watcher
