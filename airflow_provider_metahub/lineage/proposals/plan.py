"""From a report to proposals: what to read first, and what to write given that."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.lineage.proposals import assertions, edges, job_aspect, queries, runs
from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.proposals.evidence import Prediction, definition_in
from airflow_provider_metahub.lineage.proposals.flows_and_jobs import (
    FLOW_ASPECTS,
    JOB_ASPECTS,
    FlowAndJobs,
    recorded_tasks,
    recorded_triggers,
    triggers_of,
)
from airflow_provider_metahub.lineage.proposals.history import Stamp
from airflow_provider_metahub.lineage.proposals.script_lineage import Schemas, ScriptReader, schemas_in
from airflow_provider_metahub.lineage.proposals.task_lineage import (
    Lineage,
    Procedures,
    digest,
    task_lineage,
    wanted_procedures,
    wanted_schemas,
)
from airflow_provider_metahub.lineage.proposals.writes import Json, Stored, Writes
from airflow_provider_metahub.lineage.report import Observed, Report, Task
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.model.urns import Urn, validate_urn

log = logging.getLogger(__name__)

_DAY_MS = 86_400_000


class Plan:
    """Of a report that was made safe. Does no I/O, so one plan serves every connection and every retry.

    `predictions` are by task id, for a report from the DAG's files.
    """

    def __init__(
        self,
        report: Report,
        settings: Settings,
        namer: DatasetNamer,
        reader: ScriptReader,
        predictions: Mapping[str, Prediction] | None = None,
    ) -> None:
        self.report = report
        self.predictions = predictions or {}
        self._settings = settings
        self._namer = namer
        self._reader = reader
        self._observed = report.observed or Observed()
        self._wanted_schemas = wanted_schemas(self._observed)
        self._wanted_procedures = wanted_procedures(self._observed)
        self._completed: tuple[tuple[Schemas, Procedures], Lineage] | None = None
        self._tasks = [task for task in report.tasks if self._has_valid_urn(task)]
        self._runs = report.runs if settings.capture_executions else ()

    @property
    def lineage(self) -> Lineage:
        """As it was last completed by what a catalog holds."""
        return self._completed[1] if self._completed else self._lineage({}, {})

    def wanted(self, stored: Stored) -> dict[str, list[str]]:
        """The aspects to read, by URN. Given those, it may rarely want more."""
        settings, report = self._settings, self.report
        wanted = {(flow := settings.flow_urn(report.dag.dag_id)): [*FLOW_ASPECTS]}
        info = stored[flow, "dataFlowInfo"].value if (flow, "dataFlowInfo") in stored else {}
        others = [*self._wanted_procedures, *(job for job, _, _ in self._triggered(info))]
        wanted |= {job: ["dataJobInfo", job_aspect.ASPECT] for job in others}
        own = [queries.ASPECT] if report.observed else []
        wanted |= {self._job(task.task_id): [*JOB_ASPECTS, job_aspect.ASPECT, *own] for task in self._tasks}
        run_aspects = [runs.PROPERTIES, runs.RELATIONSHIPS, *(runs.DATASET_ASPECTS if report.observed else ())]
        wanted |= {runs.run_urn(settings, report, run): run_aspects for run in self._runs}
        tests = (check for check in self._observed.checks if check.dbt_test)
        wanted |= {assertions.urn_of(settings, report, check): [assertions.ASPECT] for check in tests}
        return wanted | {urn: ["schemaMetadata"] for urn in self._wanted_schemas}

    def unlisted_flow(self, stored: Stored) -> str | None:
        """The flow, if only its jobs can tell which tasks it had. That is so once, after another writer."""
        flow = self._settings.flow_urn(self.report.dag.dag_id)
        info = stored.get((flow, "dataFlowInfo"))
        return flow if self.report.whole_dag and info and recorded_tasks(info.value) is None else None

    def harmless_write(self) -> Proposal:
        """One that tells whether the catalog takes writes, and changes nothing that the report would not."""
        flow = self._settings.flow_urn(self.report.dag.dag_id)
        key = dict(zip(("orchestrator", "flowId", "cluster"), Urn.parse(flow).parts, strict=True))
        return Proposal.from_json(flow, "dataFlowKey", key)

    def fill(self, writes: Writes, children: Sequence[str] = ()) -> Writes:
        procedures = {
            urn: writes.value(urn, job_aspect.ASPECT)
            for urn in self._wanted_procedures
            if writes.value(urn, "dataJobInfo")
        }
        lineage = self._lineage(schemas_in(self._wanted_schemas, writes.value), procedures)
        flow_and_jobs = FlowAndJobs(writes, self._settings, children)
        if self.report.tasks or self.report.whole_dag:
            flow_and_jobs.write_flow()
        for task in self._tasks:
            with _apart(task.task_id):
                newest = flow_and_jobs.write_job(task)
                if self._settings.enable_datajob_lineage and not self.report.is_task_start:
                    self._write_edges(writes, task, lineage, newest=newest)
        if self._settings.enable_datajob_lineage:
            self._write_triggers(writes)
        for run in self._runs:
            with _apart(run.task_id):
                runs.write_run(writes, self._settings, run, lineage)
        if self._runs and self.report.observed:
            runs.write_datasets(writes, self._settings, lineage)
        for check in lineage.checks:
            with _apart(self.report.runs[0].task_id):
                assertions.write(writes, self._settings, check)
        self._materialise(writes, {one.dataset for one in lineage.checks if one.dataset and one.result != "ERROR"})
        return writes

    def _lineage(self, schemas: Schemas, procedures: Procedures) -> Lineage:
        known = schemas, procedures
        if not (completed := self._completed) or completed[0] != known:
            stated = [one for task in self._tasks[:1] if self.report.observed for one in (*task.inlets, *task.outlets)]
            lineage = task_lineage(self._observed, self._namer, self._reader, *known, stated)
            completed = self._completed = known, lineage
        return completed[1]

    def _triggered(self, flow_info: Json) -> list[tuple[str, str, bool]]:
        """The first tasks of other DAGs, each with a task of this one, and whether that still triggers it."""
        if not self.report.whole_dag:
            return []
        now = triggers_of(self.report, flow_info)
        return [
            (self._settings.job_urn(dag_id, first), self._job(task_id), (task_id, dag_id, first) in now)
            for task_id, dag_id, first in sorted(now | recorded_triggers(flow_info))
        ]

    def _write_triggers(self, writes: Writes) -> None:
        flow, silence_ms = self._settings.flow_urn(self.report.dag.dag_id), self._settings.edge_expiry_days * _DAY_MS
        patches: dict[str, edges.Edges] = {}
        is_newest = not writes.has_newer(flow, "dataFlowInfo")
        for job, trigger, is_triggered in self._triggered(writes.value(flow, "dataFlowInfo")) if is_newest else ():
            patches[job] = patches.get(job) or edges.Edges(writes, job, Lineage(), silence_ms)
            patches[job].set_trigger(trigger, is_triggered=is_triggered)
        for job, patch in patches.items():
            with _apart(job):
                patch.write()

    def _write_edges(self, writes: Writes, task: Task, lineage: Lineage, *, newest: bool) -> None:
        report, urn, silence_ms = self.report, self._job(task.task_id), self._settings.edge_expiry_days * _DAY_MS
        if prediction := self.predictions.get(task.task_id):
            lineage = prediction.lineage
        elif not report.is_task_success:
            lineage = Lineage.named(self._namer, task.inlets, task.outlets) if newest else Lineage()
        patch = edges.Edges(writes, urn, lineage, silence_ms)
        if newest:
            patch.follow(map(self._job, task.upstream))
        if newest and task.awaited is not None:
            patch.wait_for(self._settings.job_urn(*other) for other in task.awaited)
        if report.is_task_success:
            stamp, may_race = self._stamp(lineage), report.runs[0].map_index >= 0 and not writes.guarded
            patch.add_run(stamp, may_race=may_race)
            self._materialise(writes, lineage.datasets)
            shown = self._settings.capture_sql != "none"
            statements = list(dict.fromkeys(text for one in self._observed.scripts if shown for text in one.statements))
            queries.write(
                writes,
                urn,
                statements,
                stamp,
                lambda one: shown and patch.history.counts(one, silence_ms),
                guarded=not may_race,
            )
        elif prediction:
            self._materialise(writes, patch.predict(prediction))
        elif newest and patch.declare():
            self._materialise(writes, lineage.datasets)
        patch.write()

    def _stamp(self, lineage: Lineage) -> Stamp:
        report, observed = self.report, self._observed
        definition = definition_in(observed, lineage, self._settings) if observed.definition else digest(report.run_id)
        return Stamp(report.run_time_ms, report.runs[0].attempt, "" if observed.is_cut_off else definition)

    def _materialise(self, writes: Writes, datasets: Iterable[str]) -> None:
        for urn in sorted(datasets) if self._settings.materialize_iolets else ():
            platform, name, env = Urn.parse(urn).parts
            writes.mention(urn, "datasetKey", {"platform": platform, "name": name, "origin": env})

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
