"""Which tasks have no lineage or no column edges in the catalog, and why."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from airflow_provider_metahub.lineage.proposals.job_aspect import ASPECT, INPUTS, JOBS, OUTPUTS
from airflow_provider_metahub.lineage.proposals.runs import PROPERTIES
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.lineage.summary import ADVICE
from airflow_provider_metahub.model.operations import COLUMNS, JOB_LISTS
from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.transport import MetahubClient

COMPLETE, NO_COLUMNS, NO_LINEAGE, NO_DATA = "complete", "no columns", "no lineage", "no data"
WITHOUT_DATA = {
    *("EmptyOperator", "DummyOperator", "TriggerDagRunOperator", "ExternalTaskSensor", "ExternalTaskMarker"),
    *("AssertionCheckOperator", "AssertionSensor", "OperationCheckOperator", "OperationSensor"),
    *("SyncOperator", "DrainOutboxOperator"),
}
_TASKS_PER_QUERY, _RUNS_PER_TASK = 25, 10
# These sources know tables alone.
_TABLES_ONLY = {"inlets and outlets", "record", "the operator's arguments"}


class Covered(NamedTuple):
    dag_id: str
    operator: str
    task_id: str
    verdict: str
    reason: str = ""


def coverage(client: MetahubClient, settings: Settings, dag_ids: Collection[str] = ()) -> list[Covered]:
    """Of every task of this Airflow that the catalog has, or of those of some DAGs."""
    names = {urn: name for urn in client.search("dataJob", platform="airflow") if (name := _name(urn, settings))}
    jobs = [urn for urn, (dag_id, _) in names.items() if not dag_ids or dag_id in dag_ids]
    found, lacking = {}, {}
    pending = iter(jobs)
    while page := list(islice(pending, 100)):
        stored = {
            key: one.value for key, one in client.get_versioned(dict.fromkeys(page, ("dataJobInfo", ASPECT))).items()
        }
        for urn in page:
            edges, (dag_id, task_id) = stored.get((urn, ASPECT), {}), names[urn]
            operator = (
                stored.get((urn, "dataJobInfo"), {}).get("customProperties", {}).get("operator", "unknown operator")
            )
            found[urn] = Covered(dag_id, operator, task_id, _verdict(urn, operator, edges))
            if found[urn].verdict in (NO_COLUMNS, NO_LINEAGE):
                lacking[urn] = _has(edges, INPUTS)
    for urn, runs in _recent_runs(client, list(lacking)):
        found[urn] = found[urn]._replace(reason=_reason(found[urn].verdict, runs, has_inputs=lacking[urn]))
    return sorted(found.values())


def _name(job: str, settings: Settings) -> tuple[str, str] | None:
    """None for a task of another Airflow."""
    flow, task_id = Urn.parse(job).parts
    return (dag_id, task_id) if (dag_id := settings.dag_id_of(flow)) else None


def _has(edges: dict[str, Any], field: str) -> bool:
    return bool(edges.get(field) or edges.get(JOB_LISTS[field]))


def _verdict(job: str, operator: str, edges: dict[str, Any]) -> str:
    if _has(edges, OUTPUTS):
        return COMPLETE if edges.get(COLUMNS) else NO_COLUMNS
    flows = {Urn.parse(edge["destinationUrn"]).parts[0] for edge in edges.get(JOBS, ())}
    if operator in WITHOUT_DATA and not _has(edges, INPUTS):
        return NO_DATA
    return COMPLETE if _has(edges, INPUTS) or flows - {Urn.parse(job).parts[0]} else NO_LINEAGE


def _recent_runs(client: MetahubClient, jobs: list[str]) -> Iterator[tuple[str, list[dict[str, str]]]]:
    """The properties of each job's runs, newest first."""
    for start in range(0, len(jobs), _TASKS_PER_QUERY):
        page = {f"job{number}": urn for number, urn in enumerate(jobs[start : start + _TASKS_PER_QUERY])}
        fields = (
            f"{name}: dataJob(urn: ${name}) {{ runs(count: {_RUNS_PER_TASK}) {{ runs {{ urn }} }} }}" for name in page
        )
        reply = client.graphql(
            f"query runs({', '.join(f'${name}: String!' for name in page)}) {{ {' '.join(fields)} }}", page
        )
        runs = {
            page[name]: [run["urn"] for run in ((job or {}).get("runs") or {}).get("runs", ())]
            for name, job in reply.items()
        }
        stored = client.get_versioned({run: [PROPERTIES] for own in runs.values() for run in own})
        for job, own in runs.items():
            yield (
                job,
                [
                    stored[run, PROPERTIES].value.get("customProperties", {})
                    for run in own
                    if (run, PROPERTIES) in stored
                ],
            )


def _reason(verdict: str, runs: list[dict[str, str]], *, has_inputs: bool) -> str:
    run = next((one for one in runs if one.get("state") == "success"), None)
    if run is None:
        return "None of its recent runs has succeeded" if runs else "The catalog has no run of it"
    if gaps := run.get("lineage_gaps"):
        return f"Not seen: {'; '.join(gap.rstrip('.') for gap in gaps.splitlines())}"
    if verdict == NO_LINEAGE:
        return f"It ran no SQL and touched no file that could be seen. {ADVICE}"
    sources = set(run.get("lineage_sources", "inlets and outlets").split(", "))
    if sources <= _TABLES_ONLY:
        return f"Its datasets come from {', '.join(sorted(sources))}, with no SQL. Give record() its columns"
    if has_inputs:
        return "No statement both reads and writes, so the rows pass through the task. Give record() its columns"
    return "It reads no dataset that could be seen"
