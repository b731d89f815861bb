"""DAG runs and task runs as dataProcessInstances, each attempt starting once and ending once.

The task, the API server and the scheduler may all report the same ending. The run's stored properties say how far it
is known, and only a report that knows more adds events.
"""

from typing import NamedTuple

from msgspec import structs

from airflow_provider_metahub.lineage.proposals.task_lineage import Lineage, is_dataset
from airflow_provider_metahub.lineage.proposals.writes import ACTOR, Json, Writes, present
from airflow_provider_metahub.lineage.report import Report, Run
from airflow_provider_metahub.lineage.settings import Settings

PROPERTIES = "dataProcessInstanceProperties"
RELATIONSHIPS = "dataProcessInstanceRelationships"
DATASET_ASPECTS = ("dataProcessInstanceInput", "dataProcessInstanceOutput")
RESULTS = {
    "success": "SUCCESS",
    "failed": "FAILURE",
    "up_for_retry": "UP_FOR_RETRY",
    "restarting": "UP_FOR_RETRY",
    "skipped": "SKIPPED",
    "upstream_failed": "SKIPPED",
    "removed": "SKIPPED",
}
_EVENT = "dataProcessInstanceRunEvent"
_MAX_GAP_CHARACTERS = 1_000


class _News(NamedTuple):
    """What a report adds to the catalog's knowledge of a run."""

    properties: bool
    start: bool
    end: bool
    details: bool = False


def run_urn(settings: Settings, report: Report, run: Run) -> str:
    return settings.run_urn(report.dag.dag_id, report.run_id, run.task_id, run.map_index)


def write_run(writes: Writes, settings: Settings, run: Run, lineage: Lineage) -> None:
    report, urn = writes.report, run_urn(settings, writes.report, run)
    run = _with_first_start(run, writes.value(urn, PROPERTIES))
    details = _details(report, run, lineage)
    news = _guess_news(report, run) if writes.blind else _news(writes, urn, run, details)
    if news.properties or not writes.blind:
        writes.put(urn, RELATIONSHIPS, _relationships(settings, report, run))
    if news.properties:
        # An attempt that is not the last one may reach an unreadable catalog after its successor.
        write = writes.refresh if writes.blind and run.state in ("running", "up_for_retry") else writes.replace
        left_out = "".join(f"-no-{name}" for name in ("start", "end") if not getattr(news, name))
        write(urn, PROPERTIES, _properties(report, run, details), left_out)
    elif news.details:
        known = writes.value(urn, PROPERTIES)
        writes.amend(urn, PROPERTIES, known | {"customProperties": details | known["customProperties"]})
    elif not any(news):
        writes.superseded += 1
    if news.start and run.started_ms is not None:
        writes.event(urn, _EVENT, run.started_ms, f"{run.attempt}-start", {"status": "STARTED", "attempt": run.attempt})
    if news.end and run.ended_ms is not None:
        # The catalog shows the latest event, so the end must not share the start's millisecond.
        ended_ms = max(run.ended_ms, (run.started_ms or 0) + 1)
        writes.event(urn, _EVENT, ended_ms, f"{run.attempt}-end", _ending(run, run.ended_ms))


def write_datasets(writes: Writes, settings: Settings, lineage: Lineage) -> None:
    """Record what an attempt read, and what it is known to have changed."""
    report = writes.report
    urn = run_urn(settings, report, report.runs[0])
    if inputs := list(filter(is_dataset, lineage.inputs)):
        writes.refresh(urn, "dataProcessInstanceInput", {"inputs": inputs})
    if lineage.outputs and report.is_task_success:
        writes.refresh(urn, "dataProcessInstanceOutput", {"outputs": list(lineage.outputs)})
    source = {"dag_id": report.dag.dag_id, "task_id": report.tasks[0].task_id, "run_id": report.run_id}
    for change in (one for one in lineage.changes if report.is_task_success or one.time_ms):
        operation = present(
            # DataHub has no type for emptying a table.
            operationType="DELETE" if change.effect == "TRUNCATE" else change.effect,
            customOperationType=change.effect if change.effect == "TRUNCATE" else None,
            sourceType="DATA_PROCESS",
            actor=ACTOR,
            lastUpdatedTimestamp=change.time_ms or report.time_ms,
            numAffectedRows=change.rows,
            customProperties=source,
        )
        writes.event(change.dataset, "operation", report.time_ms, urn, operation)


def _details(report: Report, run: Run, lineage: Lineage) -> Json:
    """What only the task's own process knows. `metahub coverage` reads the last two."""
    sources = report.observed.sources if report.observed else ()
    gaps = "\n".join(lineage.gaps)[:_MAX_GAP_CHARACTERS]
    return present(error=run.error, lineage_sources=", ".join(sources) or None, lineage_gaps=gaps or None)


def _with_first_start(run: Run, stored: Json) -> Run:
    """Airflow moves the start of an attempt each time it resumes; the catalog has the first."""
    if run.started_ms is None or stored.get("customProperties", {}).get("try_number") != str(run.attempt):
        return run
    return structs.replace(run, started_ms=min(run.started_ms, stored["created"]["time"]))


def _news(writes: Writes, urn: str, run: Run, details: Json) -> _News:
    known = writes.value(urn, PROPERTIES).get("customProperties", {})
    attempt, state = int(known.get("try_number", 0)), known.get("state")
    if (left_out := writes.own_note(urn, PROPERTIES)) is not None:
        # An earlier try at this very report stored the properties, and may have got no further.
        return _News(False, start="start" not in left_out, end="end" not in left_out)
    if attempt != run.attempt:
        return _News(properties=attempt < run.attempt, start=True, end=True)
    if run.ended_ms is None:
        # Whoever wrote the properties may have left the start to this report.
        return _News(False, start=run.started_ms == writes.value(urn, PROPERTIES)["created"]["time"], end=False)
    # Airflow's database overrules a task's own account, as when a person marks the task.
    corrects = writes.report.source == "airflow" and state != run.state and not writes.has_newer(urn, PROPERTIES)
    ends = state == "running" or corrects
    was_overruled = state != run.state and writes.has_newer(urn, PROPERTIES)
    explains = state == run.state and not details.keys() <= known.keys()
    return _News(properties=ends, start=False, end=ends or was_overruled, details=explains)


def _guess_news(report: Report, run: Run) -> _News:
    """Without the catalog's word, assume that a worker reported its task unless it may have been killed."""
    if report.whole_dag and run.on_worker and run.state != "failed":
        return _News(False, False, False)
    reported_start = run.on_worker or run.task_id is None
    return _News(properties=True, start=run.ended_ms is None or not reported_start, end=True)


def _relationships(settings: Settings, report: Report, run: Run) -> Json:
    dag_id = report.dag.dag_id
    if run.task_id is None:
        return {"parentTemplate": settings.flow_urn(dag_id), "upstreamInstances": []}
    return {
        "parentTemplate": settings.job_urn(dag_id, run.task_id),
        "parentInstance": settings.run_urn(dag_id, report.run_id),
        "upstreamInstances": [],
    }


def _properties(report: Report, run: Run, details: Json) -> Json:
    index = str(run.map_index) if run.map_index >= 0 else None
    return present(
        name="_".join(filter(None, [report.dag.dag_id, run.task_id, report.run_id, index])),
        externalUrl=run.url,
        type="BATCH_SCHEDULED" if report.scheduled else "BATCH_AD_HOC",
        created={"time": run.started_ms or report.time_ms, "actor": ACTOR},
        customProperties=present(
            dag_id=report.dag.dag_id,
            task_id=run.task_id,
            run_id=report.run_id,
            map_index=index,
            try_number=str(run.attempt),
            state=run.state,
            **details,
        ),
    )


def _ending(run: Run, ended_ms: int) -> Json:
    return present(
        status="COMPLETE",
        attempt=run.attempt,
        result={"type": RESULTS[run.state], "nativeResultType": run.state},
        durationMillis=None if run.started_ms is None else max(0, ended_ms - run.started_ms),
    )
