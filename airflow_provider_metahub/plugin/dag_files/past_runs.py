"""The runs that Airflow's database still has, as the scheduler would have reported them."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from airflow_provider_metahub._compat.task_runs import word
from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.lineage.sync.stated import Files
from airflow_provider_metahub.plugin.recording.build_reports import ReportBuilder


def past_runs(settings: Settings, files: Files, days: int) -> Iterator[Report]:
    """Those that ended within so many days, each with the last attempt of the tasks that its DAG still has."""
    from airflow.models.dagrun import DagRun
    from airflow.utils.session import create_session
    from sqlalchemy.exc import SQLAlchemyError

    builder, since = ReportBuilder(settings), datetime.now(UTC) - timedelta(days=days)
    for file in files.dags:
        try:
            with create_session() as session:
                ended = DagRun.state.in_(("success", "failed")), DagRun.end_date >= since
                runs = session.query(DagRun).filter(DagRun.dag_id == file.report.dag.dag_id, *ended).order_by(DagRun.id)
                pending = [builder.of_dag_run(run, None, word(run.state)) for run in runs.all()]
        except SQLAlchemyError as error:
            raise UnavailableError(
                f"past runs cannot be read from Airflow's database ({type(error).__name__})"
            ) from None
        for report in (finish() for finish in pending):
            yield replace(
                report, runs=tuple(run for run in report.runs if not run.task_id or run.task_id in file.tasks)
            )
