"""The tasks of other DAGs that an `ExternalTaskSensor` waits for, and that a `TriggerDagRunOperator` starts.

A task knows only the ids in its arguments. The scheduler can also look up where a DAG or a group begins and ends.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from airflow_provider_metahub._compat.task_runs import rendered_fields, stored_dag
from airflow_provider_metahub.lineage.guards import contained, within
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask

MAX_TASKS = 100
_SENSOR, _TRIGGER = ("external_dag_id", "external_task_ids", "external_task_group_id"), ("trigger_dag_id",)
_LOOKUP_SECONDS = 20

Tasks = tuple[tuple[str, str], ...]


class Links(NamedTuple):
    """As in a report's `Task`."""

    awaited: Tasks | None = ()
    triggered: Tasks | None = ()


def extract(task: EndedTask) -> Observed:
    fields = {name: getattr(task.task_instance.task, name) for name in link_fields(task.task_instance.task)}
    if dag_id := fields.get("trigger_dag_id"):
        return Observed(notes=(f"triggered DAG {dag_id}",))
    if not (dag_id := fields.get("external_dag_id")):
        return Observed()
    if jobs := tuple(task.settings.job_urn(dag_id, task_id) for task_id in fields["external_task_ids"] or ()):
        return Observed(inlets=jobs, sources=("the operator's arguments",))
    return Observed(notes=(f"waited for DAG {dag_id}",))


def links_in(dag: Any, run_id: str) -> dict[str, Links]:
    """By task id, for the tasks that have any. It reads Airflow's database, on a thread with a session of its own."""
    tasks = [task for task in dag.tasks if link_fields(task)]
    with contained("finding the DAGs that a DAG waits for or triggers"):
        find = cache(stored_dag)
        return (
            within(_LOOKUP_SECONDS, "it", lambda: {one.task_id: _links(one, run_id, find) for one in tasks})
            if tasks
            else {}
        )
    return {task.task_id: Links(None, None) for task in tasks}


def link_fields(task: Any) -> tuple[str, ...]:
    """The scheduler has an operator's templated fields, and not its class."""
    own = set(getattr(task, "template_fields", None) or ())
    return next((fields for fields in (_SENSOR, _TRIGGER) if own.issuperset(fields)), ())


def _links(task: Any, run_id: str, find: Callable[[str], Any]) -> Links:
    names = link_fields(task)
    arguments: list[Mapping[str, Any]] = [{name: getattr(task, name, None) for name in names}]
    if hasattr(task, "partial_kwargs") or "{" in repr(list(arguments[0].values())):
        arguments = rendered_fields(task.dag_id, task.task_id, run_id)
    return links_of(task, arguments, find)


def links_of(task: Any, arguments: list[Mapping[str, Any]], find: Callable[[str], Any]) -> Links:
    """`arguments` are the rendered fields of each index. `find` gives a DAG by its id, or None."""
    names = link_fields(task)
    parts = [(_awaited if names is _SENSOR else _triggered)(one, find) for one in arguments]
    tasks = {one for part in parts for one in part or () if one[0] != task.dag_id}
    found = tuple(sorted(tasks)[:MAX_TASKS]) if parts and None not in parts else None
    return Links(awaited=found) if names is _SENSOR else Links(triggered=found)


def _awaited(arguments: Mapping[str, Any], find: Callable[[str], Any]) -> Tasks | None:
    dag_id, group_id = arguments["external_dag_id"], arguments.get("external_task_group_id")
    if task_ids := arguments.get("external_task_ids"):
        return tuple((dag_id, task_id) for task_id in task_ids) if isinstance(task_ids, list | tuple) else None
    if (dag := find(dag_id)) is None:
        return None
    tasks = [task for task in dag.tasks if not group_id or _is_in(task.task_group, group_id)]
    ids = {task.task_id for task in tasks}
    return tuple((dag_id, task.task_id) for task in tasks if ids.isdisjoint(task.downstream_task_ids))


def _triggered(arguments: Mapping[str, Any], find: Callable[[str], Any]) -> Tasks | None:
    dag = find(arguments["trigger_dag_id"])
    return (
        None if dag is None else tuple((dag.dag_id, task.task_id) for task in dag.tasks if not task.upstream_task_ids)
    )


def _is_in(group: Any, group_id: str) -> bool:
    return group is not None and (group.group_id == group_id or _is_in(group.parent_group, group_id))
