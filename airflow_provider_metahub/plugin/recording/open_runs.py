"""Finds the DAG runs that ended with no hook call, as when a person marks one on Airflow 2.11."""

from typing import Any

from airflow_provider_metahub._compat.task_runs import word
from airflow_provider_metahub.lineage.report import Pending
from airflow_provider_metahub.plugin.recording.build_reports import ReportBuilder

_IDS_PER_QUERY = 500


class OpenRuns:
    """The runs that this scheduler saw start and has not seen end. Reporting an end twice changes nothing."""

    def __init__(self, reports: ReportBuilder) -> None:
        self._reports = reports
        self._dags: dict[int, Any] = {}

    def note(self, dag_run: Any, state: str) -> None:
        if state == "running":
            self._dags[dag_run.id] = dag_run.dag
        else:
            self._dags.pop(dag_run.id, None)

    def ended_unseen(self) -> list[Pending]:
        """Call it from a thread of our own, which then has a database session of its own."""
        from airflow.models.dagrun import DagRun
        from airflow.utils.session import create_session

        ids, found = list(self._dags), []
        for start in range(0, len(ids), _IDS_PER_QUERY):
            page = ids[start : start + _IDS_PER_QUERY]
            with create_session() as session:
                states = dict(session.query(DagRun.id, DagRun.state).filter(DagRun.id.in_(page)).all())
                for run_id in page:
                    state = word(states.get(run_id))
                    if state in ("queued", "running") or (dag := self._dags.pop(run_id, None)) is None:
                        continue
                    if dag_run := session.get(DagRun, run_id):
                        found.append(self._reports.of_dag_run(dag_run, dag, state))
        return found
