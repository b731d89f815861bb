"""A DAG as a dataFlow and its tasks as dataJobs."""

import textwrap
from collections.abc import Sequence
from contextlib import suppress

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.lineage.proposals.owners_and_tags import write_owners, write_tags
from airflow_provider_metahub.lineage.proposals.writes import RUN_PREFIX, Json, Writes, present
from airflow_provider_metahub.lineage.report import Report, Task
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.model.urns import make_data_platform_urn, make_dataplatform_instance_urn

_SHARED = ("status", "globalTags", "ownership", "browsePathsV2", "dataPlatformInstance")
FLOW_ASPECTS = ("dataFlowInfo", *_SHARED)
JOB_ASPECTS = ("dataJobInfo", *_SHARED)
# A flow's properties name its tasks. The search index takes a property only up to 32 KB, so a long list has several.
_TASK_IDS, _TRIGGERS, _CHARACTERS_EACH = "task_ids", "triggered_tasks", 7_000

# A task of this DAG, the DAG that it triggers, and one of the tasks that this begins with.
Trigger = tuple[str, str, str]


class FlowAndJobs:
    """`children` are the jobs that the catalog has in the flow, which count where the flow names no tasks yet."""

    def __init__(self, writes: Writes, settings: Settings, children: Sequence[str]) -> None:
        self._children = children
        self._writes = writes
        self._settings = settings
        self._report = writes.report
        self._dag = writes.report.dag
        self._flow = settings.flow_urn(self._dag.dag_id)
        self._recorded = recorded_tasks(writes.value(self._flow, "dataFlowInfo"))
        self._triggers = triggers_of(writes.report, writes.value(self._flow, "dataFlowInfo"))
        self._outdated = self._recorded is not None and writes.has_newer(self._flow, "dataFlowInfo")

    def write_flow(self) -> None:
        writes, report = self._writes, self._report
        if report.source == "task" and writes.blind:
            # The task must not point at a missing flow, nor wipe the task ids that the scheduler recorded.
            writes.create(self._flow, "dataFlowInfo", self._flow_info(None))
        elif self._outdated:
            writes.superseded += 1
            return
        elif report.whole_dag:
            self._write_whole_flow({task.task_id for task in report.tasks})
        elif writes.value(self._flow, "dataFlowInfo") != (info := self._flow_info(self._recorded)):
            writes.refresh(self._flow, "dataFlowInfo", info)
        if not report.is_task_start:
            self._write_shared(self._flow, self._dag.owners, [])

    def write_job(self, task: Task) -> bool:
        """Write a task's definition, and tell whether it is the newest one known."""
        writes, urn = self._writes, self._settings.job_urn(self._dag.dag_id, task.task_id)
        newest = not writes.has_newer(urn, "dataJobInfo")
        writes.refresh(urn, "dataJobInfo", self._job_info(task))
        if newest and not self._report.is_task_start:
            path = [{"id": self._dag.dag_id, "urn": self._flow}, *({"id": group} for group in task.groups)]
            dropped = self._outdated and task.task_id not in (self._recorded or ())
            self._write_shared(urn, task.owners, path, removed=dropped)
        return newest

    def _write_whole_flow(self, task_ids: set[str]) -> None:
        recorded = {self._settings.job_urn(self._dag.dag_id, task_id) for task_id in self._recorded or ()}
        kept = {self._settings.job_urn(self._dag.dag_id, task_id) for task_id in task_ids}
        children = (urn for urn in self._children if is_a_task(self._writes, urn))
        for dropped in sorted({*recorded, *children} - kept):
            with suppress(InvalidRecordError):
                self._writes.soft_delete(dropped)
        write = self._writes.refresh if self._writes.blind else self._writes.replace
        write(self._flow, "dataFlowInfo", self._flow_info(task_ids))

    def _write_shared(self, urn: str, owners: tuple[str, ...], path: list[Json], *, removed: bool = False) -> None:
        writes, settings = self._writes, self._settings
        writes.put(urn, "status", {"removed": removed})
        if settings.platform_instance:
            instance = make_dataplatform_instance_urn("airflow", settings.platform_instance)
            writes.put(
                urn, "dataPlatformInstance", {"platform": make_data_platform_urn("airflow"), "instance": instance}
            )
            path = [{"id": settings.platform_instance, "urn": instance}, *path]
        if path:
            writes.put(urn, "browsePathsV2", {"path": path})
        if settings.capture_tags_info:
            write_tags(writes, urn, self._dag.tags)
        if settings.capture_ownership_info:
            write_owners(writes, urn, owners, as_group=settings.capture_ownership_as_group)

    def _flow_info(self, task_ids: set[str] | None) -> Json:
        dag = self._dag
        tasks = {} if task_ids is None else _listing(_TASK_IDS, task_ids)
        tasks |= _listing(_TRIGGERS, set(map(">".join, self._triggers))) if self._triggers else {}
        return present(
            name=dag.name or dag.dag_id,
            description=dag.description,
            externalUrl=dag.url,
            customProperties={**dag.properties, **tasks},
            env=self._settings.dataset_env,
        )

    def _job_info(self, task: Task) -> Json:
        group = {"task_group": ".".join(task.groups)} if task.groups else {}
        return present(
            name=task.name or task.task_id,
            description=task.description,
            externalUrl=task.url,
            customProperties={**task.properties, **group},
            type={"string": "COMMAND"},
            flowUrn=self._flow,
            env=self._settings.dataset_env,
        )


def is_a_task(writes: Writes, job_urn: str) -> bool:
    """Whether we or DataHub's own plugin wrote this job. Other tools put jobs of their own into a DAG's flow."""
    is_ours = str(writes.metadata(job_urn, "dataJobInfo").get("runId")).startswith(RUN_PREFIX)
    return is_ours or "trigger_rule" in writes.value(job_urn, "dataJobInfo").get("customProperties", {})


def recorded_tasks(flow_info: Json) -> set[str] | None:
    """The task ids that the scheduler last wrote, if it has."""
    return _listed(_TASK_IDS, flow_info)


def recorded_triggers(flow_info: Json) -> set[Trigger]:
    """The edges to other DAGs that the scheduler last wrote. They are stored there, and this is how they are found."""
    parts = (text.split(">") for text in _listed(_TRIGGERS, flow_info) or ())
    return {(one[0], one[1], one[2]) for one in parts if len(one) == 3}


def triggers_of(report: Report, flow_info: Json) -> set[Trigger]:
    """What the report knows, and otherwise what was recorded."""
    recorded = recorded_triggers(flow_info)
    if not report.whole_dag:
        return recorded
    unknown = {task.task_id for task in report.tasks if task.triggered is None}
    stated = {(task.task_id, *target) for task in report.tasks for target in task.triggered or ()}
    return stated | {trigger for trigger in recorded if trigger[0] in unknown}


def _listed(name: str, flow_info: Json) -> set[str] | None:
    properties = flow_info.get("customProperties", {})
    lists = [text for key, text in properties.items() if _is_line_of(name, key)]
    return set(" ".join(lists).split()) if lists else None


def _is_line_of(name: str, key: str) -> bool:
    stem, _, number = key.rpartition("_")
    return key == name or (stem == name and number.isdecimal())


def _listing(name: str, words: set[str]) -> dict[str, str]:
    lines = textwrap.wrap(" ".join(sorted(words)), _CHARACTERS_EACH, break_on_hyphens=False) or [""]
    return {f"{name}_{number}" if number > 1 else name: line for number, line in enumerate(lines, 1)}
