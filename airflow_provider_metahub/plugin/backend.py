"""The `[lineage] backend` of Airflow 2.11."""

from typing import Any

from airflow_provider_metahub._compat.lineage_backend import LineageBackend
from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.lineage.guards import contained


class MetahubLineageBackend(LineageBackend):
    """Records tasks that succeed, which is all that Airflow tells a backend, and needs no listener.

    With `[metahub] enabled`, the listener records everything and this does nothing.
    """

    def __init__(self) -> None:
        # It hears of no task's start, so `record` and its kin have to find a journal already.
        if journal.current is None:
            journal.begin()

    def send_lineage(self, operator: Any, inlets: Any = None, outlets: Any = None, context: Any = None) -> None:
        with contained("recording lineage"):
            # Airflow makes the backend before its own models exist.
            from airflow_provider_metahub.plugin.recording.build_reports import ReportBuilder
            from airflow_provider_metahub.plugin.recording.task_attempt import TaskAttempt
            from airflow_provider_metahub.plugin.runtime import read_settings

            settings = read_settings()
            if not settings.enabled and settings.dag_filter_str.allowed(operator.dag_id):
                TaskAttempt(settings, ReportBuilder(settings), context["ti"]).end("success", context=context)
                journal.begin()
