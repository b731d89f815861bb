"""The plans of the DAG files against one catalog. A sync carries them out; a dry run and a diff only look at them."""

from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.proposals.evidence import Prediction
from airflow_provider_metahub.lineage.proposals.plan import Plan
from airflow_provider_metahub.lineage.proposals.script_lineage import ScriptReader
from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.lineage.safety import Safety
from airflow_provider_metahub.lineage.sending.catalog_writer import CatalogWriter
from airflow_provider_metahub.lineage.sending.catalogs import Runtime
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.lineage.sync.databases import Databases
from airflow_provider_metahub.lineage.sync.parsed_tasks import Tools
from airflow_provider_metahub.lineage.sync.predictor import Predictor, in_chunks
from airflow_provider_metahub.lineage.sync.stated import Files, Progress
from airflow_provider_metahub.transport import Deadline, MetahubClient

RECORDS_PER_REQUEST = 400


class Planner:
    def __init__(
        self, settings: Settings, runtime: Runtime, conn_id: str, client: MetahubClient, writer: CatalogWriter
    ) -> None:
        self.settings, self.conn_id, self.client, self.writer = settings, conn_id, client, writer
        self._namer = DatasetNamer(settings, cache(runtime.locate))
        self.reader = ScriptReader(self._namer, runtime.hide)
        self._safety = Safety(settings, self.reader, runtime.hide)

    def plans(self, files: Files, doing: str, progress: Progress, time_ms: int) -> Iterator[list[Plan]]:
        """In chunks that can share their requests. What the catalog got after `time_ms` is taken to be newer."""
        # All SQL is parsed before it gets there, so there is nothing to wait for.
        tools = Tools(
            self.settings,
            self._namer,
            self.reader,
            Databases(self.reader),
            lambda observed: self._safety.observed(observed, Deadline(0)),
        )
        with_edges = files.dags if self.settings.enable_datajob_lineage else []
        predictions, done = Predictor(tools, self.client).predict(with_edges, progress), 0
        for chunk in in_chunks(files.dags, lambda file: len(file.tasks)):
            progress(doing, done, len(files.dags))
            reports = [replace(file.report, time_ms=time_ms) for file in chunk]
            yield [self.plan(report, predictions.get(report.dag.dag_id)) for report in reports]
            done += len(chunk)

    def plan(self, report: Report, predictions: dict[str, Prediction] | None = None) -> Plan:
        safe = self._safety.made_safe(report, Deadline(0))
        return Plan(safe, self.settings, self._namer, self.reader, predictions)
