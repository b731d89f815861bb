"""Airflow's hooks. Each passes on to a dispatcher that is loaded on first use, and none lets a failure out."""

import sys
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import hookimpl

from airflow_provider_metahub.lineage.guards import contained

if TYPE_CHECKING:
    from airflow_provider_metahub.plugin.recording.dispatch import Dispatcher


class Listener:
    """No hook takes the `session` that 2.11 offers, so one signature serves both lines."""

    def __init__(self) -> None:
        self._loaded: Dispatcher | None = None
        self._has_started = False

    @hookimpl
    def on_starting(self, component: Any) -> None:
        # A job has no type yet when it calls this, and the scheduler's forks inherit its command line.
        is_first, self._has_started = not self._has_started, True
        if is_first and type(component).__name__ == "Job" and sys.argv[1:2] == ["scheduler"]:
            with contained("starting lineage in the scheduler"):
                self._dispatcher().scheduler_started()

    @hookimpl
    def before_stopping(self, component: Any) -> None:
        if self._loaded:
            with contained("sending the last lineage"):
                self._loaded.stopping()

    @hookimpl
    def on_task_instance_running(self, previous_state: Any, task_instance: Any) -> None:
        with contained("recording the start of a task"):
            self._dispatcher().task_started(task_instance)

    @hookimpl
    def on_task_instance_success(self, previous_state: Any, task_instance: Any) -> None:
        self._task_ended(task_instance, "success")

    @hookimpl
    def on_task_instance_skipped(self, previous_state: Any, task_instance: Any) -> None:
        self._task_ended(task_instance, "skipped")

    @hookimpl
    def on_task_instance_failed(self, previous_state: Any, task_instance: Any, error: Any) -> None:
        self._task_ended(task_instance, "up_for_retry" if task_instance.state == "up_for_retry" else "failed", error)

    @hookimpl
    def on_dag_run_running(self, dag_run: Any, msg: str) -> None:
        self._dag_run_changed(dag_run, "running")

    @hookimpl
    def on_dag_run_success(self, dag_run: Any, msg: str) -> None:
        self._dag_run_changed(dag_run, "success")

    @hookimpl
    def on_dag_run_failed(self, dag_run: Any, msg: str) -> None:
        self._dag_run_changed(dag_run, "failed")

    def preload(self) -> None:
        with contained("preloading lineage"):
            self._dispatcher().preload()

    def _task_ended(self, task_instance: Any, state: str, error: Any = None) -> None:
        with contained("recording the end of a task"):
            self._dispatcher().task_ended(task_instance, state, error)

    def _dag_run_changed(self, dag_run: Any, state: str) -> None:
        with contained("recording a DAG run"):
            self._dispatcher().dag_run_changed(dag_run, state)

    def _dispatcher(self) -> "Dispatcher":
        """No property, since Airflow reads every attribute of a listener when it registers it."""
        from airflow_provider_metahub.plugin.recording.dispatch import Dispatcher

        self._loaded = self._loaded or Dispatcher()
        return self._loaded
