"""What Airflow's hooks report of their own reads and writes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from airflow.providers.common.compat.lineage.hook import get_hook_lineage_collector
from airflow.providers.common.compat.sdk import conf

from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask, Reported

Key = tuple[str, int, str]


def extract(task: EndedTask) -> Observed:
    return Observed(inlets=_uris(task.from_hooks.inputs), outlets=_uris(task.from_hooks.outputs))


def counts() -> Counter[Key]:
    found: Counter[Key] = Counter()
    for key, entry in _entries():
        found[key] += entry.count
    return found


def reported_since(before: Counter[Key]) -> Reported:
    """`dag.test()` runs every task in one process, where what hooks report adds up."""
    new = [(key[0], entry) for key, entry in _entries() if entry.count > before[key]]
    inputs, outputs, sql = ([entry for its, entry in new if its == kind] for kind in ("inputs", "outputs", "sql"))
    return Reported(inputs, outputs, sql, _is_full())


def _is_full() -> bool:
    if not (collector := get_hook_lineage_collector()).has_collected:
        return False
    collected = collector.collected_assets
    assets: int = conf.getint("lineage", "max_assets_per_collector", fallback=100)
    extras: int = conf.getint("lineage", "max_extras_per_collector", fallback=200)
    return max(len(collected.inputs), len(collected.outputs)) >= assets or len(collected.extra) >= extras


def _entries() -> Iterator[tuple[Key, Any]]:
    collector = get_hook_lineage_collector()
    if not collector.has_collected:
        return
    collected = collector.collected_assets
    for kind, entries in (("inputs", collected.inputs), ("outputs", collected.outputs)):
        yield from (((kind, id(entry.context), entry.asset.uri), entry) for entry in entries)
    for entry in collected.extra:
        # A statement that a driver composes holds its values, and is no text.
        if entry.key == "sql_job" and isinstance(sql := entry.value.get("sql"), str):
            yield ("sql", id(entry.context), sql), entry


def _uris(entries: Sequence[Any]) -> tuple[str, ...]:
    """A local file that a hook uploads or downloads is the task's scratch space, and no dataset."""
    return tuple(
        entry.asset.uri
        for entry in entries
        if not entry.asset.uri.startswith("file:") or type(entry.context).__name__ == "ObjectStoragePath"
    )
