"""What one attempt read and wrote, from every source of lineage that the settings allow."""

import logging
from collections import Counter
from concurrent.futures import wait
from typing import Any

from airflow_provider_metahub.lineage.guards import begin, contained
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.extraction import bigquery, hooks, iolets, openlineage, sql
from airflow_provider_metahub.plugin.extraction.definition import definition_of
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask, Extractor, Reported, as_declared
from airflow_provider_metahub.transport import Deadline

log = logging.getLogger(__name__)


class Collector:
    def __init__(self, settings: Settings, task_instance: Any) -> None:
        self._settings = settings
        self._task_instance = task_instance
        self._before: Counter[hooks.Key] = Counter()
        self._definition: str | None = None
        # The cheapest and surest come first, so that they are done when time runs out.
        self._extractors: list[Extractor] = [iolets.extract]
        if settings.enable_extractors:
            self._extractors += [hooks.extract, bigquery.extract, sql.extract]
        if settings.openlineage_facets:
            self._extractors.append(openlineage.extract)

    def mark_start(self) -> None:
        self._note_definition()
        if self._settings.enable_extractors:
            self._before = hooks.counts()

    def collect(self, deadline: Deadline, *, succeeded: bool, context: Any) -> Observed:
        """A source that fails or is late costs the others nothing."""
        found: dict[Extractor, Observed] = {}

        def extract() -> None:
            from_hooks = Reported(is_cut_off=True)
            with contained("reading what hooks reported"):
                from_hooks = hooks.reported_since(self._before) if self._settings.enable_extractors else Reported()
            task = EndedTask(self._task_instance, self._settings, succeeded, context, from_hooks)
            for extractor in self._extractors:
                with contained("finding what the task read and wrote"):
                    found[extractor] = extractor(task)

        self._note_definition()
        if wait([begin(extract)], deadline.remaining).not_done:
            log.warning("Some of the task's lineage is left out, since finding it took too long")
        done = found.copy()
        if iolets.extract not in done:
            done[iolets.extract] = iolets.unrendered(as_declared(self._task_instance), self._settings)
        parts = (done.get(extractor, Observed(is_cut_off=True)) for extractor in self._extractors)
        return sum(parts, Observed(definition=self._definition))

    def _note_definition(self) -> None:
        """Before the task runs if possible, since it may change the values that its code names."""
        if self._definition is None:
            with contained("reading the task's definition"):
                self._definition = definition_of(as_declared(self._task_instance))
