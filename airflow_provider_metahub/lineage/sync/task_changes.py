"""Each task's lineage as the catalog has it, and as a sync would leave it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from airflow_provider_metahub.lineage.proposals.edges import codes_of
from airflow_provider_metahub.lineage.proposals.evidence import Prediction, code_in
from airflow_provider_metahub.lineage.proposals.job_aspect import ASPECT, INPUTS, JOBS, OUTPUTS, Column, columns_of
from airflow_provider_metahub.lineage.proposals.plan import Plan
from airflow_provider_metahub.lineage.proposals.writes import Json, Stored
from airflow_provider_metahub.lineage.report import Task
from airflow_provider_metahub.lineage.sending.batch import Batch
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.model.operations import COLUMNS, JOB_LISTS
from airflow_provider_metahub.transport import MetahubClient


class TaskEdges(NamedTuple):
    """`jobs` are the tasks that it follows or waits for."""

    inputs: frozenset[str] = frozenset()
    outputs: frozenset[str] = frozenset()
    jobs: frozenset[str] = frozenset()
    columns: frozenset[Column] = frozenset()

    @classmethod
    def of(cls, aspect: Json) -> "TaskEdges":
        def ends(field: str) -> frozenset[str]:
            return frozenset(
                [*(edge["destinationUrn"] for edge in aspect.get(field, ())), *aspect.get(JOB_LISTS[field], ())]
            )

        columns = frozenset(column for entry in aspect.get(COLUMNS, ()) for column in columns_of(entry))
        return cls(ends(INPUTS), ends(OUTPUTS), ends(JOBS), columns)


class TaskChange(NamedTuple):
    """`before` is None for a new task. `after` is None for one that is gone, like the fields that follow."""

    urn: str
    before: TaskEdges | None
    after: TaskEdges | None
    task: Task | None = None
    prediction: Prediction | None = None
    has_same_code: bool | None = None
    """None if its edges do not tell."""

    @property
    def is_edited(self) -> bool:
        return self.before is None or self.after is None or self.has_same_code is False


def changes_in(plans: Sequence[Plan], batch: Batch, settings: Settings) -> Iterator[TaskChange]:
    """Of each task that the files have, changed or not."""
    results = {place: one for writes in batch.writes for place, one in writes.results.items()}
    for plan in plans:
        for task in plan.report.tasks:
            urn, prediction = settings.job_urn(plan.report.dag.dag_id, task.task_id), plan.predictions.get(task.task_id)
            aspect, before = _value(batch.stored, urn, ASPECT), _edges(batch.stored, urn)
            after = TaskEdges.of(_value(results, urn, ASPECT) or aspect)
            codes = codes_of(edge for field in JOB_LISTS for edge in aspect.get(field, ()))
            is_same = code_in(prediction.definition) in codes if codes and prediction else None
            yield TaskChange(urn, before, after, task, prediction, is_same)


def removals_of(client: MetahubClient, jobs: Iterable[str]) -> Iterator[TaskChange]:
    wanted = dict.fromkeys(jobs, ("dataJobInfo", "status", ASPECT))
    stored = client.get_versioned(wanted)
    return (TaskChange(urn, edges, None) for urn in wanted if (edges := _edges(stored, urn)) is not None)


def _edges(stored: Stored, job: str) -> TaskEdges | None:
    exists = _value(stored, job, "dataJobInfo") and not _value(stored, job, "status").get("removed")
    return TaskEdges.of(_value(stored, job, ASPECT)) if exists else None


def _value(stored: Stored, urn: str, aspect: str) -> Json:
    return stored[urn, aspect].value if (urn, aspect) in stored else {}
