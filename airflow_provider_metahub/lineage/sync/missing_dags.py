"""The DAGs that the catalog has for this Airflow and the files do not."""

from typing import NamedTuple

from airflow_provider_metahub.lineage.proposals.flows_and_jobs import is_a_task, recorded_tasks
from airflow_provider_metahub.lineage.proposals.writes import Writes
from airflow_provider_metahub.lineage.report import Dag, Report
from airflow_provider_metahub.lineage.sending.catalog_writer import read_jobs
from airflow_provider_metahub.lineage.sync.planning import Planner
from airflow_provider_metahub.lineage.sync.stated import Files
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.model.urns import make_dataplatform_instance_urn

_ASPECTS = ("dataFlowInfo", "status", "dataPlatformInstance")


class Missing(NamedTuple):
    """`jobs` are by flow. `total` counts all the DAGs that the catalog has for this Airflow."""

    jobs: dict[str, list[str]]
    total: int
    time_ms: int

    def exceeds(self, percent: int) -> bool:
        return len(self.jobs) * 100 > self.total * percent

    def removals(self, urns: list[str]) -> list[Proposal]:
        writes = Writes(_report(self.time_ms), {})
        for urn in urns:
            writes.soft_delete(urn)
        return writes.removals


def missing_dags(planner: Planner, files: Files, time_ms: int) -> Missing:
    """A DAG that was recorded after `time_ms` may have a file that is newer than those that were read."""
    settings, client = planner.settings, planner.client
    ids = {urn: dag_id for urn in client.search("dataFlow", platform="airflow") if (dag_id := settings.dag_id_of(urn))}
    ids = {urn: dag_id for urn, dag_id in ids.items() if settings.dag_filter_str.allowed(dag_id)}
    present = {settings.flow_urn(file.report.dag.dag_id) for file in files.dags}
    # The search index lags, so only the stored aspects decide.
    stored = client.get_versioned(dict.fromkeys(sorted(ids.keys() - present), _ASPECTS))
    view, jobs = Writes(_report(time_ms), stored), {}
    instance = settings.platform_instance and make_dataplatform_instance_urn("airflow", settings.platform_instance)
    for flow in sorted(ids.keys() - present):
        is_ours = view.value(flow, "dataPlatformInstance").get("instance") == (instance or None)
        info, is_removed = view.value(flow, "dataFlowInfo"), view.value(flow, "status").get("removed")
        if not (is_ours and info) or is_removed or view.has_newer(flow, "dataFlowInfo"):
            continue
        if (tasks := recorded_tasks(info)) is None:
            jobs[flow] = [urn for urn in read_jobs(client, flow, stored) if is_a_task(view, urn)]
        else:
            jobs[flow] = [settings.job_urn(ids[flow], task_id) for task_id in sorted(tasks)]
    return Missing(jobs, len(jobs) + len(ids.keys() & present), time_ms)


def _report(time_ms: int) -> Report:
    return Report(id="prune", time_ms=time_ms, source="files", dag=Dag(dag_id=""), run_id="", run_time_ms=0, runs=())
