"""Reports from Airflow's objects. A task and the scheduler must describe the same DAG in the same words."""

import os
import time
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from typing import Any

from msgspec import structs

from airflow_provider_metahub._compat.task_runs import Pages, dag_run_of, due_time, word
from airflow_provider_metahub.lineage.proposals.runs import RESULTS
from airflow_provider_metahub.lineage.report import Dag, Observed, Pending, Report, Run, Task
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.extraction.extractor import as_declared
from airflow_provider_metahub.plugin.extraction.iolets import declared, inlets_of
from airflow_provider_metahub.plugin.extraction.other_dags import Links, links_in
from airflow_provider_metahub.plugin.masking import error_text

_TASK_PROPERTIES = ("trigger_rule", "retries", "pool", "queue")
_TASK_DOCS = ("doc_md", "doc", "doc_rst", "doc_json", "doc_yaml")


class ReportBuilder:
    """What touches a database row is done at once; the rest of a `Pending` is safe on any thread."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pages = Pages()

    def of_attempt(self, task_instance: Any, state: str, error: Any = None, observed: Observed | None = None) -> Report:
        """From the task's own process."""
        dag, task = task_instance.task.dag, as_declared(task_instance)
        run = structs.replace(_task_run(task_instance, state, self._error(error)), on_worker=True)
        return self._begin(dag_run_of(task_instance), [run])(
            source="task", dag=self._dag(dag), tasks=(self._task(task),), observed=observed
        )

    def of_task_row(self, task_instance: Any, state: str, error: Any) -> Pending:
        """From the scheduler or the API server, for a task that died or was marked by hand."""
        finish = self._begin(dag_run_of(task_instance), [_task_run(task_instance, state, self._error(error))])
        return partial(finish, source="airflow", dag=Dag(dag_id=task_instance.dag_id))

    def of_dag_run(self, dag_run: Any, dag: Any, state: str) -> Pending:
        """The whole DAG, and at the end of the run every task's result, since no hook tells of some."""
        from sqlalchemy.orm import object_session

        ended_ms = None if state == "running" else _ms(dag_run.end_date) or _now_ms()
        runs = [
            Run(attempt=dag_run.clear_number + 1, state=state, started_ms=_ms(dag_run.start_date), ended_ms=ended_ms)
        ]
        # Given no session, Airflow would commit and close the scheduler's.
        if ended_ms and (session := object_session(dag_run)):
            rows = dag_run.get_task_instances(session=session)
            runs += [_task_run(row, word(row.state)) for row in rows if word(row.state) in RESULTS]
        finish = partial(self._begin(dag_run, runs), source="airflow")
        if dag is None:
            return partial(finish, dag=Dag(dag_id=dag_run.dag_id))
        run_id = dag_run.run_id
        return lambda: finish(dag=self._dag(dag), tasks=self._linked_tasks(dag, links_in(dag, run_id)), whole_dag=True)

    def of_file(self, dag: Any, links: Mapping[str, Links], time_ms: int) -> Report:
        """The whole DAG, as its file had it at that time."""
        described: dict[str, Any] = {"dag": self._dag(dag), "tasks": self._linked_tasks(dag, links), "whole_dag": True}
        return Report(id="sync", time_ms=time_ms, source="files", run_id="", run_time_ms=0, runs=(), **described)

    def _linked_tasks(self, dag: Any, links: Mapping[str, Links]) -> tuple[Task, ...]:
        return tuple(structs.replace(self._task(one), **links.get(one.task_id, Links())._asdict()) for one in dag.tasks)

    def _begin(self, dag_run: Any, runs: list[Run]) -> Callable[..., Report]:
        dag_id, run_id, time_ms = dag_run.dag_id, dag_run.run_id, _now_ms()
        run_time_ms, scheduled = _ms(due_time(dag_run)) or time_ms, word(dag_run.run_type) != "manual"

        def finish(**fields: Any) -> Report:
            page = partial(self._pages.run, dag_id, run_id)
            return Report(
                id=os.urandom(8).hex(),
                time_ms=time_ms,
                run_id=run_id,
                run_time_ms=run_time_ms,
                scheduled=scheduled,
                runs=tuple(structs.replace(run, url=page(run.task_id, run.map_index, run.attempt)) for run in runs),
                **fields,
            )

        return finish

    def _error(self, error: Any) -> str | None:
        return error_text(error, with_message=self._settings.capture_errors == "message") if error else None

    def _dag(self, dag: Any) -> Dag:
        return Dag(
            dag_id=dag.dag_id,
            name=dag.dag_display_name,
            description="\n\n".join(text.strip() for text in (dag.description, dag.doc_md) if text) or None,
            url=self._pages.dag(dag.dag_id),
            owners=_owners(dag.owner),
            tags=tuple(sorted(dag.tags or ())),
            properties={"file": os.path.basename(dag.fileloc), "catchup": str(bool(dag.catchup)).lower()},
        )

    def _task(self, task: Any) -> Task:
        with_assets = self._settings.capture_airflow_assets
        properties = {name: word(value) for name in _TASK_PROPERTIES if (value := getattr(task, name)) is not None}
        return Task(
            task_id=task.task_id,
            name=task.task_display_name,
            description=next((text.strip() for name in _TASK_DOCS if (text := getattr(task, name, None))), None),
            url=self._pages.task(task.dag_id, task.task_id, grid=self._settings.datajob_url_link == "grid"),
            owners=_owners(task.owner),
            groups=_groups(task.task_group),
            upstream=tuple(sorted(task.upstream_task_ids)),
            inlets=declared(inlets_of(task), with_assets=with_assets),
            outlets=declared(task.outlets, with_assets=with_assets),
            properties={"operator": task.operator_name, **properties},
        )


def _task_run(task_instance: Any, state: str, error: str | None = None) -> Run:
    started_ms = _ms(task_instance.start_date) if task_instance.try_number else None
    ended_ms = _ms(task_instance.end_date)
    return Run(
        task_id=task_instance.task_id,
        map_index=-1 if task_instance.map_index is None else task_instance.map_index,
        attempt=task_instance.try_number,
        state=state,
        started_ms=started_ms,
        ended_ms=None if state == "running" else ended_ms if ended_ms and ended_ms >= (started_ms or 0) else _now_ms(),
        on_worker=bool(task_instance.hostname),
        error=error,
    )


def _groups(group: Any) -> tuple[str, ...]:
    if group is None or not group.group_id:
        return ()
    return (*_groups(group.parent_group), group.group_id.rpartition(".")[2])


def _owners(text: str | None) -> tuple[str, ...]:
    return tuple(sorted({name for part in (text or "").split(",") if (name := part.strip())}))


def _ms(moment: datetime | None) -> int | None:
    return None if moment is None else int(moment.timestamp() * 1000)


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
