"""Does once, in a process that forks tasks, the imports and the set-up that each task would otherwise pay for."""

import codecs
from contextlib import suppress

from airflow.providers.common.compat.sdk import Asset

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.lineage.guards import within
from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.proposals.plan import Plan
from airflow_provider_metahub.lineage.proposals.script_lineage import ScriptReader
from airflow_provider_metahub.lineage.proposals.writes import Writes
from airflow_provider_metahub.lineage.report import Dag, Observed, Report, Run, Script, Task
from airflow_provider_metahub.lineage.safety import Safety
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.extraction.custom import load_installed
from airflow_provider_metahub.plugin.recording.task_attempt import overtime_seconds
from airflow_provider_metahub.plugin.runtime import AirflowRuntime
from airflow_provider_metahub.transport import Deadline, MetahubRestEmitter

_LOOKUP_SECONDS, _SQL_SECONDS = 10, 60
_SQL = Script(statements=("INSERT INTO b (id) SELECT id FROM a",), platform="postgres", database="d")


def preload_task_path(settings: Settings, *, with_sql: bool) -> None:
    """Plans a made-up report. Nothing is looked up or sent."""
    report = Report(
        id="0",
        time_ms=1,
        source="task",
        dag=Dag(dag_id="d", owners=("o",), tags=("t",)),
        run_id="r",
        run_time_ms=1,
        tasks=(Task(task_id="t"),),
        runs=(Run(task_id="t", state="success", started_ms=1, ended_ms=2),),
        observed=Observed(inlets=("s3://b/in",), outlets=("s3://b/out",), scripts=(_SQL,) if with_sql else ()),
    )
    reader = ScriptReader(namer := DatasetNamer(settings))
    report = Safety(settings, reader, str).made_safe(report, Deadline(_SQL_SECONDS))
    Plan(report, settings, namer, reader).fill(Writes(report, {}))
    load_installed()
    overtime_seconds()
    if with_sql:
        # The first one loads each provider's rules for URIs, which Airflow's collector of hook lineage needs too.
        Asset("preload://in")
    MetahubRestEmitter("http://localhost").close()
    # Sockets load this on their first connection.
    codecs.lookup("idna")


def preload_connections(settings: Settings) -> None:
    """Look the connections up before the scheduler forks, since a fork during an import can hang its child."""
    with suppress(MetahubError):
        runtime = AirflowRuntime(settings)
        within(_LOOKUP_SECONDS, "a lookup", lambda: list(map(runtime.find_catalog, settings.conn_ids)))
