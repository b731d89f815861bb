"""What one attempt read and wrote, from every source of lineage that the settings allow."""

from collections import Counter
from typing import Any

from airflow_provider_metahub.lineage.guards import within
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.extraction import bigquery, hooks, iolets, openlineage, sql
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask, Extractor

_EXTRACTING_SECONDS = 10


class Collector:
    def __init__(self, settings: Settings, task_instance: Any) -> None:
        self._settings = settings
        self._task_instance = task_instance
        self._before: Counter[hooks.Key] = Counter()
        self._seconds: float = _EXTRACTING_SECONDS
        self._extractors: list[Extractor] = [iolets.extract]
        if settings.enable_extractors:
            self._extractors += [hooks.extract, bigquery.extract, sql.extract]
        if settings.openlineage_facets:
            self._extractors.append(openlineage.extract)
            self._seconds += settings.timeout_seconds

    def mark_start(self) -> None:
        if self._settings.enable_extractors:
            self._before = hooks.counts()

    def collect(self, *, succeeded: bool, context: Any) -> Observed:
        def extract() -> Observed:
            from_hooks = hooks.reported_since(self._before) if self._settings.enable_extractors else {}
            task = EndedTask(self._task_instance, self._settings, succeeded, context, from_hooks)
            return sum((extractor(task) for extractor in self._extractors), Observed())

        return within(self._seconds, "reading it from Airflow", extract)
