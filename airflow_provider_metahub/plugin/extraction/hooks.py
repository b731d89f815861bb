"""What Airflow's hooks report of their own reads and writes."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from airflow.providers.common.compat.lineage.hook import get_hook_lineage_collector

from airflow_provider_metahub.lineage.masking import bare_uri
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask

Key = tuple[str, int, str]


def extract(task: EndedTask) -> Observed:
    return Observed(inlets=_uris(task.from_hooks["inputs"]), outlets=_uris(task.from_hooks["outputs"]))


def counts() -> Counter[Key]:
    found: Counter[Key] = Counter()
    for key, entry in _entries():
        found[key] += entry.count
    return found


def reported_since(before: Counter[Key]) -> dict[str, list[Any]]:
    """`dag.test()` runs every task in one process, where what hooks report adds up."""
    new = [(key[0], entry) for key, entry in _entries() if entry.count > before[key]]
    return {kind: [entry for its_kind, entry in new if its_kind == kind] for kind in ("inputs", "outputs", "sql")}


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


def _uris(entries: list[Any]) -> tuple[str, ...]:
    """A local file that a hook uploads or downloads is the task's scratch space, and no dataset."""
    return tuple(
        bare_uri(entry.asset.uri)
        for entry in entries
        if not entry.asset.uri.startswith("file:") or type(entry.context).__name__ == "ObjectStoragePath"
    )
