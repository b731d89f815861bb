"""A sync and a diff, put together from Airflow's files, settings and connections."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.lineage.sending.catalog_writer import CatalogWriter
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.lineage.sync.diffing import Diff, diff_files
from airflow_provider_metahub.lineage.sync.planning import RECORDS_PER_REQUEST, Planner
from airflow_provider_metahub.lineage.sync.stated import Progress
from airflow_provider_metahub.lineage.sync.syncing import Synced, SyncOptions, sync_files
from airflow_provider_metahub.plugin.dag_files.past_runs import past_runs
from airflow_provider_metahub.plugin.dag_files.reading import read_files
from airflow_provider_metahub.plugin.runtime import AirflowRuntime, read_settings
from airflow_provider_metahub.transport import MetahubClient, MetahubRestEmitter


def sync_dags(conn_id: str | None, options: SyncOptions, progress: Progress, history_days: int = 0) -> Iterator[Synced]:
    """Into one catalog, or into each that lineage is sent to."""
    settings, files = read_settings(), None
    if history_days and not settings.capture_executions:
        raise ConfigError("past runs are not recorded while [metahub] capture_executions is off")
    for one in [conn_id] if conn_id else settings.conn_ids:
        with journal.set_aside(), _planner(settings, one, is_named=bool(conn_id)) as planner:
            files = files or read_files(settings, None, progress, is_deployed=True)
            history = past_runs(settings, files, history_days) if history_days else ()
            synced = sync_files(planner, files, history, options, progress)
        yield synced


def diff_dags(path: Path | None, conn_id: str | None, progress: Progress) -> Diff:
    settings = read_settings()
    with _planner(settings, conn_id or settings.conn_ids[0], is_named=bool(conn_id)) as planner:
        files = read_files(settings, path, progress, is_deployed=False)
        if files.problems:
            raise ConfigError(f"nothing was compared, since {'; '.join(files.problems)}")
        if not files.dags:
            raise ConfigError(f"there is no DAG to compare in {path or 'the DAG folder'}")
        return diff_files(planner, files, progress)


@contextmanager
def _planner(settings: Settings, conn_id: str, *, is_named: bool) -> Iterator[Planner]:
    runtime = AirflowRuntime(settings.model_copy(update={"conn_id": conn_id}) if is_named else settings)
    config = runtime.rest_config(conn_id)
    emitter = MetahubRestEmitter.from_config(config, RECORDS_PER_REQUEST)
    with MetahubClient.from_config(config) as client, CatalogWriter(emitter, lambda: client) as writer:
        client.server_info()
        yield Planner(settings, runtime, conn_id, client, writer)
