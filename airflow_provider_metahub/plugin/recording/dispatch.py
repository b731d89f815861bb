"""Decides, for each of Airflow's events, who reports it and how."""

from __future__ import annotations

import atexit
import logging
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import conf

from airflow_provider_metahub._compat.task_runs import IS_AIRFLOW_2, is_database_row, word
from airflow_provider_metahub._forks import on_fork
from airflow_provider_metahub.lineage.proposals.runs import RESULTS
from airflow_provider_metahub.plugin.recording.build_reports import ReportBuilder
from airflow_provider_metahub.plugin.recording.task_attempt import TaskAttempt
from airflow_provider_metahub.plugin.runtime import (
    AirflowRuntime,
    official_plugin_is_active,
    outbox_folder,
    read_settings,
)

# A task in a process of its own imports nothing that only the scheduler needs.
if TYPE_CHECKING:
    from airflow_provider_metahub.lineage.report import Pending
    from airflow_provider_metahub.lineage.sending.background import BackgroundSender
    from airflow_provider_metahub.plugin.recording.open_runs import OpenRuns

log = logging.getLogger(__name__)

# The scheduler commits a state after calling its hook, so a report that is on the disk by then outlives any kill.
_DISK_SECONDS = 0.05


class Dispatcher:
    """A task reports itself and waits. Anywhere else, plain values are copied and threads do the rest."""

    def __init__(self) -> None:
        self._settings = read_settings()
        self._reports = ReportBuilder(self._settings)
        self._attempt: TaskAttempt | None = None
        self._background: BackgroundSender | None = None
        self._open_runs: OpenRuns | None = None
        on_fork(self._leave_parent)
        if official_plugin_is_active():
            log.warning(
                "Both Metahub and the official DataHub plugin record lineage, and will overwrite each other. "
                "Uninstall acryl-datahub-airflow-plugin, or set [datahub] enabled = false."
            )

    def preload(self) -> None:
        from airflow_provider_metahub.plugin.recording.preload import preload_task_path

        preload_task_path(self._settings, with_sql=self._settings.enable_extractors)

    def scheduler_started(self) -> None:
        from airflow_provider_metahub.plugin.recording.open_runs import OpenRuns
        from airflow_provider_metahub.plugin.recording.preload import preload_connections, preload_task_path

        forks_tasks = "LocalExecutor" in conf.get("core", "executor")
        preload_task_path(self._settings, with_sql=forks_tasks and self._settings.enable_extractors)
        preload_connections(self._settings)
        self._open_runs = OpenRuns(self._reports)
        self._start_background()

    def stopping(self) -> None:
        # 2.11 calls no hook for a task that skips itself or is marked by hand, but leaves the state behind.
        if IS_AIRFLOW_2 and (attempt := self._attempt) and (state := word(attempt.task_instance.state)) in RESULTS:
            self._attempt = None
            attempt.end(state, ran=state == "skipped")
        self._stop_background()

    def task_started(self, task_instance: Any) -> None:
        if self._wants(task_instance):
            self._attempt = TaskAttempt(self._settings, self._reports, task_instance)
            self._attempt.start()

    def task_ended(self, task_instance: Any, state: str, error: Any = None) -> None:
        if not self._wants(task_instance):
            return
        if self._attempt and self._attempt.task_instance is task_instance:
            attempt, self._attempt = self._attempt, None
            attempt.end(state, error)
        elif not is_database_row(task_instance):
            TaskAttempt(self._settings, self._reports, task_instance).end(state, error, ran=False)
        elif self._settings.capture_executions:
            self._submit(self._reports.of_task_row(task_instance, state, error))

    def dag_run_changed(self, dag_run: Any, state: str) -> None:
        if not self._wants(dag_run):
            return
        if self._open_runs:
            self._open_runs.note(dag_run, state)
        self._submit(self._reports.of_dag_run(dag_run, dag_run.dag, state))

    def _wants(self, run: Any) -> bool:
        return self._settings.dag_filter_str.allowed(run.dag_id)

    def _submit(self, pending: Pending) -> None:
        self._start_background().submit(pending, _DISK_SECONDS if outbox_folder(self._settings) else 0)
        if IS_AIRFLOW_2 and not self._open_runs:
            # Outside its scheduler, 2.11 calls from short-lived forks, which end without any notice.
            self._stop_background()

    def _start_background(self) -> BackgroundSender:
        from airflow_provider_metahub.lineage.sending.background import BackgroundSender

        if not self._background:
            overlooked = self._open_runs.ended_unseen if self._open_runs else None
            self._background = BackgroundSender(self._settings, AirflowRuntime(self._settings), overlooked)
            atexit.register(self.stopping)
        return self._background

    def _stop_background(self) -> None:
        background, self._background = self._background, None
        if background:
            background.stop(self._settings.timeout_seconds)

    def _leave_parent(self) -> None:
        self._background = self._open_runs = None
