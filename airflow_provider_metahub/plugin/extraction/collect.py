"""What one attempt read and wrote, from every source of lineage that the settings allow."""

from concurrent.futures import wait
from functools import partial
from typing import Any

from airflow_provider_metahub._compat.task_runs import dag_run_of
from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.lineage.guards import begin, contained
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.extraction import (
    bigquery,
    custom,
    dbt,
    iolets,
    openlineage,
    other_dags,
    recorded,
    sql,
    transfers,
)
from airflow_provider_metahub.plugin.extraction.capture import Capture
from airflow_provider_metahub.plugin.extraction.definition import Definition, definition_of
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask, Extractor, as_declared
from airflow_provider_metahub.transport import Deadline

_MISSED = Observed(is_cut_off=True, gaps=("a source of lineage failed or took too long",))


class Collector:
    def __init__(self, settings: Settings, task_instance: Any) -> None:
        self._settings = settings
        self._task_instance = task_instance
        self._capture = Capture(settings, task_instance)
        self._definition: Definition | None = None
        self._defined = Observed()

    def mark_start(self) -> None:
        self._note_definition()
        self._capture.begin(self._definition.words if self._definition else frozenset())

    def abandon(self) -> None:
        self._capture.end()

    def collect(self, deadline: Deadline, state: str, context: Any) -> Observed:
        """A source that fails or is late costs the others nothing."""
        self._note_definition()
        task = EndedTask(self._task_instance, self._settings, state, context, journal.current or journal.begin())
        extractors, found = self._extractors(deadline), dict[Extractor, Observed]()

        def extract() -> None:
            for extractor in extractors:
                with contained("finding what the task read and wrote"):
                    found[extractor] = extractor(task)

        wait([begin(extract)], deadline.remaining)
        done = found.copy()
        if iolets.extract not in done:
            done[iolets.extract] = iolets.unrendered(as_declared(self._task_instance), self._settings)
        if journal.current is task.journal:
            journal.end()
        parts = (done.get(extractor, _MISSED) for extractor in extractors)
        return sum(parts, self._defined)

    def _extractors(self, deadline: Deadline) -> list[Extractor]:
        """The cheapest and surest come first, so that they are done when time runs out."""
        # The first three may still add to the journal, which the others read.
        extractors: list[Extractor] = [iolets.extract, other_dags.extract, partial(custom.extract, deadline)]
        extractors += [lambda _: self._capture.end(), recorded.extract, dbt.extract]
        if self._settings.enable_extractors:
            extractors += [bigquery.extract, transfers.extract]
        extractors.append(sql.extract)
        return [*extractors, openlineage.extract] if self._settings.openlineage_facets else extractors

    def _note_definition(self) -> None:
        """Before the task runs if possible, since it may change the values that its code names."""
        if self._definition is None:
            with contained("reading the task's definition"):
                found = self._definition = definition_of(as_declared(self._task_instance))
                follows_conf = found.follows(dag_run_of(self._task_instance).conf)
                self._defined = Observed(definition=found.digest, code=found.code, follows_conf=follows_conf)
