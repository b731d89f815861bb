"""From a report to proposals: what to read first, and what to write given that."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.lineage.proposals import edges, job_aspect, runs
from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.proposals.flows_and_jobs import (
    FLOW_ASPECTS,
    JOB_ASPECTS,
    FlowAndJobs,
    recorded_tasks,
)
from airflow_provider_metahub.lineage.proposals.task_lineage import Lineage, Schemas, TaskLineage
from airflow_provider_metahub.lineage.proposals.writes import Stored, Writes
from airflow_provider_metahub.lineage.report import Observed, Report, Task
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.model.urns import Urn, validate_urn

log = logging.getLogger(__name__)

_QUERIES = "dataTransformLogic"
_MAX_QUERY_CHARACTERS = 20_000
_MAX_QUERIES = 50


class Plan:
    """Does no I/O, so one plan serves every connection and every retry."""

    def __init__(self, report: Report, settings: Settings, namer: DatasetNamer) -> None:
        self.report = report
        self._settings = settings
        self._namer = namer
        self._task_lineage = TaskLineage(report.observed or Observed(), namer)
        self._tasks = [task for task in report.tasks if self._has_valid_urn(task)]
        self._runs = report.runs if settings.capture_executions else ()

    def wanted(self) -> dict[str, list[str]]:
        """The aspects to read, by URN."""
        settings, report = self._settings, self.report
        wanted = {settings.flow_urn(report.dag.dag_id): [*FLOW_ASPECTS]}
        own = [_QUERIES] if report.observed else []
        wanted |= {self._job(task.task_id): [*JOB_ASPECTS, job_aspect.ASPECT, *own] for task in self._tasks}
        run_aspects = [runs.PROPERTIES, runs.RELATIONSHIPS, *(runs.DATASET_ASPECTS if report.observed else ())]
        wanted |= {runs.run_urn(settings, report, run): run_aspects for run in self._runs}
        return wanted | {urn: ["schemaMetadata"] for urn in self._task_lineage.wanted_schemas}

    def unlisted_flow(self, stored: Stored) -> str | None:
        """The flow, if only its jobs can tell which tasks it had. That is so once, after another writer."""
        flow = self._settings.flow_urn(self.report.dag.dag_id)
        info = stored.get((flow, "dataFlowInfo"))
        return flow if self.report.whole_dag and info and recorded_tasks(info.value) is None else None

    def fill(self, writes: Writes, children: Sequence[str] = ()) -> Writes:
        lineage = self._task_lineage.lineage(self._schemas(writes))
        flow_and_jobs, settled = FlowAndJobs(writes, self._settings, children), self._settled_tasks()
        if self.report.tasks:
            flow_and_jobs.write_flow()
        for task in self._tasks:
            with _apart(task.task_id):
                newest = flow_and_jobs.write_job(task)
                if self._settings.enable_datajob_lineage and not self.report.is_task_start:
                    self._write_edges(writes, task, lineage, newest=newest, settled=task.task_id in settled)
        for run in self._runs:
            with _apart(run.task_id):
                runs.write_run(writes, self._settings, run)
        if self._runs and self.report.observed:
            runs.write_datasets(writes, self._settings, lineage)
        return writes

    def _write_edges(self, writes: Writes, task: Task, lineage: Lineage, *, newest: bool, settled: bool) -> None:
        report = self.report
        if not report.is_task_success:
            lineage = Lineage.named(self._namer, task.inlets, task.outlets) if newest else Lineage()
        patch = edges.Edges(writes, self._job(task.task_id), lineage)
        if newest:
            patch.follow(map(self._job, task.upstream))
        if report.is_task_success:
            if patch.extend() if report.runs[0].map_index >= 0 else patch.replace():
                self._write_queries(writes, task)
            else:
                writes.superseded += 1
            self._materialise(writes, lineage)
        elif newest and patch.declare():
            self._materialise(writes, lineage)
        if settled:
            patch.settle()
        patch.write()

    def _write_queries(self, writes: Writes, task: Task) -> None:
        urn, scripts = self._job(task.task_id), self.report.observed.scripts if self.report.observed else ()
        statements = [one[:_MAX_QUERY_CHARACTERS] for script in scripts for one in script.statements][:_MAX_QUERIES]
        # DataHub's pages show only the first transform.
        text = (
            ";\n\n".join(one.rstrip().removesuffix(";") for one in statements)
            if statements[1:]
            else "".join(statements)
        )
        transforms = [{"queryStatement": {"value": text, "language": "SQL"}}] if statements else []
        if transforms or writes.value(urn, _QUERIES):
            writes.refresh(urn, _QUERIES, {"transforms": transforms})

    def _materialise(self, writes: Writes, lineage: Lineage) -> None:
        for urn in lineage.datasets if self._settings.materialize_iolets else ():
            platform, name, env = Urn.parse(urn).parts
            writes.mention(urn, "datasetKey", {"platform": platform, "name": name, "origin": env})

    def _settled_tasks(self) -> set[str | None]:
        """The mapped tasks whose every index has reported all that it will, none having failed."""
        states = defaultdict(set)
        for run in self.report.runs if self.report.whole_dag else ():
            if run.map_index >= 0:
                states[run.task_id].add(run.state)
        return {task_id for task_id, seen in states.items() if seen - {"skipped", "removed"} == {"success"}}

    def _schemas(self, writes: Writes) -> Schemas:
        return {
            urn: {field["fieldPath"]: field.get("nativeDataType", "") for field in fields}
            for urn in self._task_lineage.wanted_schemas
            if (fields := writes.value(urn, "schemaMetadata").get("fields"))
        }

    def _job(self, task_id: str) -> str:
        return self._settings.job_urn(self.report.dag.dag_id, task_id)

    def _has_valid_urn(self, task: Task) -> bool:
        with _apart(task.task_id):
            validate_urn(self._job(task.task_id))
            return True
        return False


@contextmanager
def _apart(task_id: str | None) -> Iterator[None]:
    """Keep one task that the catalog cannot hold from costing the others their records."""
    try:
        yield
    except InvalidRecordError as error:
        log.warning("The catalog cannot hold task %s: %s", task_id, error)
