"""Airflow's hooks. Each passes on to a dispatcher that is loaded on first use, and none lets a failure out."""

import sys
from typing import Any

from airflow.providers.common.compat.sdk import hookimpl

from airflow_provider_metahub.lineage.guards import contained


class Listener:
    """No hook takes the `session` that 2.11 offers, so one signature serves both lines."""

    def __init__(self) -> None:
        self._dispatcher: Any = None
        self._has_started = False

    @hookimpl
    def on_starting(self, component: Any) -> None:
        # A job has no type yet when it calls this, and the scheduler's forks inherit its command line.
        is_first, self._has_started = not self._has_started, True
        if is_first and type(component).__name__ == "Job" and sys.argv[1:2] == ["scheduler"]:
            self._record("scheduler_started")

    @hookimpl
    def before_stopping(self, component: Any) -> None:
        if self._dispatcher:
            self._record("stopping")

    @hookimpl
    def on_task_instance_running(self, previous_state: Any, task_instance: Any) -> None:
        self._record("task_started", task_instance)

    @hookimpl
    def on_task_instance_success(self, previous_state: Any, task_instance: Any) -> None:
        self._record("task_ended", task_instance, "success")

    @hookimpl
    def on_task_instance_skipped(self, previous_state: Any, task_instance: Any) -> None:
        self._record("task_ended", task_instance, "skipped")

    @hookimpl
    def on_task_instance_failed(self, previous_state: Any, task_instance: Any, error: Any) -> None:
        state = "up_for_retry" if task_instance.state == "up_for_retry" else "failed"
        self._record("task_ended", task_instance, state, error)

    @hookimpl
    def on_dag_run_running(self, dag_run: Any, msg: str) -> None:
        self._record("dag_run_changed", dag_run)

    @hookimpl
    def on_dag_run_success(self, dag_run: Any, msg: str) -> None:
        self._record("dag_run_changed", dag_run, "success")

    @hookimpl
    def on_dag_run_failed(self, dag_run: Any, msg: str) -> None:
        self._record("dag_run_changed", dag_run, "failed")

    def preload(self) -> None:
        self._record("preload")

    def _record(self, event: str, *arguments: Any) -> None:
        with contained(f"recording lineage ({event.replace('_', ' ')})"):
            if self._dispatcher is None:
                from airflow_provider_metahub.plugin.recording.dispatch import Dispatcher

                self._dispatcher = Dispatcher()
            getattr(self._dispatcher, event)(*arguments)
