"""What one attempt read and wrote, from every source that Airflow offers."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from airflow.providers.common.compat.lineage.hook import get_hook_lineage_collector
from msgspec import structs

from airflow_provider_metahub._compat.assets import uris_read_through, uris_written_through
from airflow_provider_metahub.lineage.guards import contained, within
from airflow_provider_metahub.lineage.masking import bare_uri
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.extraction.bigquery import moved_by_job
from airflow_provider_metahub.plugin.extraction.iolets import inlets_of, resolved
from airflow_provider_metahub.plugin.extraction.openlineage import from_facets
from airflow_provider_metahub.plugin.extraction.sql import scripts_of

_OBSERVING_SECONDS = 10


class Observer:
    def __init__(self, settings: Settings, task_instance: Any) -> None:
        self._settings = settings
        self._task_instance = task_instance
        self._before: Counter[tuple[str, int, str]] = Counter()

    def mark_start(self) -> None:
        """`dag.test()` runs every task in one process, where what hooks report adds up."""
        if self._settings.enable_extractors:
            for key, entry in _hook_entries():
                self._before[key] += entry.count

    def observe(self, *, succeeded: bool, context: Any) -> Observed:
        observed = within(_OBSERVING_SECONDS, "reading it from Airflow", partial(self._gather, succeeded, context))
        if self._settings.openlineage_facets and succeeded:
            with contained("reading the operator's OpenLineage facets"):
                ask = partial(from_facets, self._task_instance)
                return _joined(observed, within(self._settings.timeout_seconds, "the operator", ask))
        return observed

    def _gather(self, succeeded: bool, context: Any) -> Observed:
        task_instance = self._task_instance
        operator = task_instance.task
        resolve = partial(resolved, task_instance=task_instance, with_assets=self._settings.capture_airflow_assets)
        # 2.11 takes text among the inlets for task ids, and removes it from the running operator.
        as_declared = operator.dag.task_dict.get(operator.task_id, operator)
        inlets = [*inlets_of(operator), *(item for item in as_declared.inlets if isinstance(item, str))]
        written = partial(uris_written_through, task_instance=task_instance, context=context)
        observed = Observed(
            inlets=tuple(resolve(inlets, behind=uris_read_through)),
            outlets=tuple(resolve(operator.outlets if succeeded else (), behind=written)),
        )
        if not self._settings.enable_extractors:
            return observed
        reported: dict[str, list[Any]] = {"inputs": [], "outputs": [], "extra": []}
        for key, entry in _hook_entries():
            if entry.count > self._before[key]:
                reported[key[0]].append(entry)
        from_hooks = Observed(inlets=_uris(reported["inputs"]), outlets=_uris(reported["outputs"]))
        observed = _joined(_joined(observed, from_hooks), moved_by_job(operator))
        return structs.replace(observed, scripts=scripts_of(operator, reported["extra"], self._settings))


def _hook_entries() -> Iterator[tuple[tuple[str, int, str], Any]]:
    collector = get_hook_lineage_collector()
    if not collector.has_collected:
        return
    collected = collector.collected_assets
    for kind in ("inputs", "outputs"):
        yield from (((kind, id(entry.context), entry.asset.uri), entry) for entry in getattr(collected, kind))
    for entry in collected.extra:
        # A statement that a driver composes holds its values, and is no text.
        if entry.key == "sql_job" and isinstance(sql := entry.value.get("sql"), str):
            yield ("extra", id(entry.context), sql), entry


def _uris(entries: list[Any]) -> tuple[str, ...]:
    """A local file that a hook uploads or downloads is the task's scratch space, and no dataset."""
    return tuple(
        bare_uri(entry.asset.uri)
        for entry in entries
        if not entry.asset.uri.startswith("file:") or type(entry.context).__name__ == "ObjectStoragePath"
    )


def _joined(first: Observed, second: Observed) -> Observed:
    return Observed(**{name: getattr(first, name) + getattr(second, name) for name in Observed.__struct_fields__})
