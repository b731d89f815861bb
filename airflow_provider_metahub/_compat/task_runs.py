"""Task instances, DAG runs and their pages, as listeners get them on Airflow 3 and on 2.11."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

import airflow
from airflow.providers.common.compat.sdk import conf
from airflow.providers.common.compat.version_compat import AIRFLOW_V_3_0_PLUS

from airflow_provider_metahub.errors import ConfigError

IS_AIRFLOW_2: bool = not AIRFLOW_V_3_0_PLUS


def require_known_secrets() -> None:
    """These releases do not tell a task which values of a stored connection are secret, so SQL could not be masked."""
    if airflow.__version__.startswith(("3.0.", "3.1.0")):
        raise ConfigError(
            f"automatic lineage could send passwords inside SQL on Airflow {airflow.__version__}, and so records "
            "nothing there; upgrade to 3.1.8 or later"
        )


def is_database_row(task_instance: Any) -> bool:
    """On Airflow 3, only a task's own process has anything else."""
    return hasattr(task_instance, "_sa_instance_state")


def dag_run_of(task_instance: Any) -> Any:
    if is_database_row(task_instance):
        return task_instance.dag_run
    return task_instance._ti_context_from_server.dag_run


def due_time(dag_run: Any) -> datetime:
    """When a run was due, which clearing it does not change."""
    if not IS_AIRFLOW_2:
        due: datetime = dag_run.run_after
    elif word(dag_run.run_type) in ("scheduled", "backfill"):
        due = dag_run.data_interval_end or dag_run.execution_date
    else:
        due = dag_run.execution_date
    return due


def run_start(dag_run: Any) -> datetime:
    """A run that was triggered began then, even if it had to queue. A scheduled one may have been due long ago."""
    # `airflow tasks test` makes a run that never starts.
    started: datetime = dag_run.start_date or datetime.now(UTC)
    if dag_run.run_type in ("scheduled", "backfill"):
        return started
    # Airflow 3 tells tasks only the first, and 2.11 has only the second.
    return min(started, getattr(dag_run, "run_after", None) or dag_run.queued_at or started)


def is_resumed(task_instance: Any) -> bool:
    """Whether this attempt ran before, and deferred or was rescheduled. On 2.11 this may read the database."""
    if not IS_AIRFLOW_2:
        context = task_instance._ti_context_from_server
        return bool(context.next_method or context.task_reschedule_count)
    if task_instance.next_method or not getattr(task_instance.task, "reschedule", False):
        return bool(task_instance.next_method)
    from airflow.models.taskreschedule import TaskReschedule
    from airflow.utils.session import create_session

    with create_session() as session:
        return session.scalar(TaskReschedule.stmt_for_task_instance(task_instance).limit(1)) is not None


def stored_dag(dag_id: str) -> Any | None:
    """As the scheduler has it. Like the next function, this commits and closes its thread's database session."""
    from airflow.models.serialized_dag import SerializedDagModel

    return SerializedDagModel.get_dag(dag_id)


def rendered_fields(dag_id: str, task_id: str, run_id: str) -> list[Any]:
    """Those of each index of a task that has begun."""
    from airflow.models.renderedtifields import RenderedTaskInstanceFields as Fields
    from airflow.utils.session import create_session

    with create_session() as session:
        rows = session.query(Fields.rendered_fields).filter_by(dag_id=dag_id, task_id=task_id, run_id=run_id)
        return [fields for (fields,) in rows]


def word(value: Any) -> str:
    """A state or another choice, which Airflow gives as an enum in some places and as text in others."""
    return str(getattr(value, "value", value))


class Pages:
    """The addresses of Airflow's own web pages."""

    def __init__(self) -> None:
        base = conf.get("webserver" if IS_AIRFLOW_2 else "api", "base_url", fallback=None)
        self._dags = f"{(base or 'http://localhost:8080').rstrip('/')}/dags"

    def dag(self, dag_id: str) -> str:
        return f"{self._dags}/{quote(dag_id)}{'/grid' if IS_AIRFLOW_2 else ''}"

    def task(self, dag_id: str, task_id: str, *, grid: bool) -> str:
        if IS_AIRFLOW_2 or grid:
            return f"{self.dag(dag_id)}?task_id={quote(task_id)}"
        return f"{self.dag(dag_id)}/tasks/{quote(task_id)}"

    def run(self, dag_id: str, run_id: str, task_id: str | None, map_index: int, attempt: int) -> str:
        if IS_AIRFLOW_2:
            task = {"task_id": task_id, "tab": "logs"} if task_id else {}
            index = {"map_index": map_index} if map_index >= 0 else {}
            return f"{self.dag(dag_id)}?{urlencode({'dag_run_id': run_id, **task, **index})}"
        page = f"{self.dag(dag_id)}/runs/{quote(run_id)}"
        if task_id is None:
            return page
        mapped = f"/mapped/{map_index}" if map_index >= 0 else ""
        return f"{page}/tasks/{quote(task_id)}{mapped}{f'?try_number={attempt}' if attempt else ''}"
